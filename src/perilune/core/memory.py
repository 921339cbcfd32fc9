"""How a process of ours uses memory."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
KEPT_BYTES, LARGEST_REUSED_BYTES = 256 << 20, 32 << 20


def keep_freed_memory() -> None:
    """Otherwise glibc hands each round's arrays back to the kernel, and faults them in again."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_TRIM_THRESHOLD, KEPT_BYTES)
        mallopt(_M_MMAP_THRESHOLD, LARGEST_REUSED_BYTES)
