"""The guard on every file that a user names as an output: only our own is replaced unasked."""

import mmap
import re
from collections.abc import Iterable
from pathlib import Path

from perilune.core.errors import InputError, PeriluneError

MARK = "Written by perilune"
PNG_TEXT = {"Software": MARK}

# How a file of ours starts, by its kind. A format with no place for a remark is known by its form.
_STARTS = {
    ".c": rf"/\* {MARK}",
    ".h": rf"/\* {MARK}",
    ".onnx": r"\x08.\x12\x08perilune",  # protobuf's first two fields: IR version and producer
    ".png": rf"\x89PNG.{{,999}}tEXtSoftware\0{MARK}",
    ".gif": rf"GIF89a.{{,999}}!\xfe.{MARK}",
    ".mp4": rf"....ftyp.{{,65536}}\xa9cmt.{{16}}{MARK}",
    ".html": r"<!doctype html>.*<footer>Made by Perilune ",
    ".csv": r'episode,time_s,[^\n]*,(action(_[^,\n]*)?|"action_[^"]*")\r?\n0,',
    ".json": r'\{\s+"path": "[^\n]*\s+"(rows|best)": ',  # the results of a sweep or a search
    ".toml": r"format = \d+\s+name = [^\n]*\s+mission = [^\n]*\s+seed = ",
}


def check_outputs(
    *paths: Path, overwrite: bool, kind: str | None = None, inputs: Iterable[Path] = ()
) -> None:
    """Call it before the slow work. `inputs` are refused even with `overwrite`.

    The `kind` is a suffix, for a file whose name does not tell.
    """
    inputs = list(inputs)
    for path in paths:
        try:
            if not path.exists():
                continue
            if not path.is_file():
                raise InputError(f"{path} exists, and is not a file. Choose another name.")
            if any(read.exists() and path.samefile(read) for read in inputs):
                raise InputError(f"{path} is an input of this command. Choose another name.")
            # An empty file, such as `mktemp` leaves, is nothing to lose.
            if not overwrite and path.stat().st_size and not is_ours(path, kind):
                raise InputError(
                    f"{path} exists, and perilune did not write it. "
                    "Choose another name, or replace it with --overwrite."
                )
        except OSError as error:
            raise PeriluneError(f"Cannot write {path}: {error.strerror}.") from None


def is_ours(path: Path, kind: str | None = None) -> bool:
    start = _STARTS[kind or path.suffix.lower()].encode()
    try:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            return bool(re.match(start, data, re.DOTALL))
    except (OSError, ValueError):  # it is missing, unreadable or empty
        return False
