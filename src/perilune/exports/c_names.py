"""The names that exported C cannot take."""

import re
from collections.abc import Iterable
from pathlib import Path

from perilune.core.errors import InputError

# In a folder given with -I, a header of one of these names would hide the system's own.
_SYSTEM_HEADERS = """
    assert complex ctype errno fenv float inttypes iso646 limits locale math setjmp signal stdalign
    stdarg stdatomic stdbit stdbool stdckdint stddef stdint stdio stdlib stdnoreturn string tgmath
    threads time uchar wchar wctype
    _ansi _newlib_version alloca endian features features-time64 newlib reent stdc-predef stdint-gcc
    dirent fcntl malloc memory poll pthread sched semaphore strings termios unistd
"""  # ISO C's; those that glibc's and newlib's include; and the usual ones of POSIX
# The header is read as C and as C++, beside the macros of the standard headers.
_RESERVED_WORDS = """
    alignas alignof asm auto bool case catch char const constexpr default delete do double enum
    explicit export extern false float friend goto inline int long mutable namespace new nullptr
    operator private protected public register requires restrict short signed sizeof static struct
    switch template this throw true typedef typeid typename typeof union unsigned using virtual
    void volatile xor errno linux unix EOF INFINITY NAN NULL
"""
_OUR_ENDINGS = "act", "observe", "command", "decide", "self_test", "sensors", "memory", "commands"


def check_stem(stem: Path) -> None:
    if not re.fullmatch(r"[\w .+-]+", stem.name, re.ASCII):
        raise InputError(f"{stem}: name C files with ASCII letters, digits, '_' and '-'.")
    if (name := stem.name.lower()) in _SYSTEM_HEADERS.split():  # many disks ignore case
        raise InputError(f"{stem}.h would hide C's own <{name}.h>. Choose another --out.")


def check_members(fields: Iterable[str], functions: Iterable[str]) -> None:
    """Of a mission's on-board code: the fields of its structs, and its own functions."""
    taken = [name for name in fields if name in _RESERVED_WORDS.split() or not name.isascii()]
    taken += [name for name in functions if name in _OUR_ENDINGS or not name.isascii()]
    if taken:
        raise InputError(f"The exported C cannot use the name '{taken[0]}'. Rename it.")
