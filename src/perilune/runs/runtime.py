"""How a process uses the machine: its memory, its log, BLAS and JAX."""

import contextlib
import ctypes
import functools
import gc
import logging
import os
import platform
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from perilune.core.errors import InputError
from perilune.core.notices import log

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
KEPT_BYTES, LARGEST_REUSED_BYTES = 256 << 20, 32 << 20

_process = types.SimpleNamespace(is_ours=False, trains_once=False)


def own_process(notices: logging.Handler, *, trains_once: bool = False) -> None:
    """Set up the command line's process, or a worker's. A user's own program is left alone."""
    _process.is_ours, _process.trains_once = True, trains_once
    log.handlers, log.propagate = [notices], False
    log.setLevel(logging.INFO)
    # Importing Numba and JAX makes a million objects that live to the end. Searching them for
    # garbage would take a sixth of a short run.
    gc.set_threshold(1_000_000)
    # Otherwise glibc hands each round's arrays back to the kernel, and faults them in again.
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_TRIM_THRESHOLD, KEPT_BYTES)
        mallopt(_M_MMAP_THRESHOLD, LARGEST_REUSED_BYTES)
    _take_gpu_memory_as_needed()  # a user's pilot or environment may use JAX too


def _take_gpu_memory_as_needed() -> None:
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def one_blas_thread() -> contextlib.AbstractContextManager[object]:
    """BLAS's own threads only get in the way of products as small as ours."""
    return _thread_pools().limit(limits=1, user_api="blas")


@functools.cache  # finding them takes a while
def _thread_pools() -> Any:
    import threadpoolctl

    return threadpoolctl.ThreadpoolController()


def tune_jax() -> None:
    """Import JAX and set it up as the command line does. Call it before JAX has computed anything.

    Compiled programs are kept on disk, each call runs at once on the thread that makes it, and a
    GPU's memory is taken as needed. Settings that the environment already makes are left alone.
    """
    import jax
    import platformdirs

    def choose(name: str, value: object) -> None:
        if name.upper() not in os.environ:
            jax.config.update(name, value)

    _take_gpu_memory_as_needed()
    choose("jax_persistent_cache_min_compile_time_secs", 0)
    choose("jax_cpu_enable_async_dispatch", False)
    cache = platformdirs.user_cache_path("perilune") / "jax"
    with contextlib.suppress(OSError):  # with nowhere to keep them, programs compile on each start
        cache.mkdir(parents=True, exist_ok=True)
    if os.access(cache, os.W_OK):
        choose("jax_compilation_cache_dir", str(cache))
    if jax.config.values["jax_compilation_cache_dir"] == str(cache):
        _drop_damaged_entries(cache)


@functools.cache  # once for each process
def _drop_damaged_entries(cache: Path) -> None:
    """JAX writes an entry in place. One that a kill cut short it would warn of, and never mend."""
    from jax._src import compilation_cache

    read = compilation_cache.get_executable_and_time

    def read_or_drop(key: str, *arguments: Any, **options: Any) -> Any:
        try:
            return read(key, *arguments, **options)
        except Exception:  # of zlib, Zstandard or XLA
            (cache / f"{key}-cache").unlink(missing_ok=True)
            return None, None  # a miss, so it is compiled and written again

    compilation_cache.get_executable_and_time = read_or_drop  # type: ignore[assignment]


def start_jax(device: str, gains_from_gpu: bool) -> contextlib.AbstractContextManager[object]:
    """Has JAX compute on the "cpu" or the "gpu"; or, for "auto", on whichever is quicker."""
    import jax

    if _process.is_ours:
        tune_jax()
    wants_gpu = device == "gpu" or (device == "auto" and gains_from_gpu)
    if not wants_gpu and _process.trains_once:  # so it need not wake a GPU's driver
        jax.config.update("jax_platforms", "cpu")
    with _faults_of_plugins() as faults:
        cpu = jax.devices("cpu")[0]  # the first call starts every platform
    if wants_gpu:
        with contextlib.suppress(RuntimeError):
            return jax.default_device(jax.devices("gpu")[0])
        cure = 'For an NVIDIA card, run in the perilune folder: pip install ".[cuda]"'
        if faults:
            cure = f"It needs an NVIDIA card and a driver for CUDA 13, and says: {faults[0]}"
        if device == "gpu":
            raise InputError(f'learner.device is "gpu", but JAX finds none. {cure}')
        if faults:
            log.warning("Training on the CPU, since JAX finds no GPU. %s", cure)
    return jax.default_device(cpu)


@contextlib.contextmanager
def _faults_of_plugins() -> Iterator[list[str]]:
    """With the cuda extra and no GPU, as on a cluster's head, JAX would log a traceback."""
    faults: list[str] = []

    def passes(record: logging.LogRecord) -> bool:
        if record.exc_info:
            faults.append(" ".join(str(record.exc_info[1]).split()))
        return not record.exc_info

    bridge = logging.getLogger("jax._src.xla_bridge")
    bridge.addFilter(passes)
    try:
        yield faults
    finally:
        bridge.removeFilter(passes)
