"""Taking a policy out of perilune."""

import os
from pathlib import Path
from typing import Literal

from perilune.api.arguments import PathLike, as_path
from perilune.core.errors import InputError, suggest

FORMATS = {".onnx": "onnx", ".c": "c", ".h": "c"}  # by the ending of a file's name


def export(
    run: PathLike,
    out: PathLike | None = None,
    *,
    format: Literal["onnx", "c"] | None = None,
    overwrite: bool = False,
) -> list[Path]:
    """Write a run's policy as C for a flight computer, or as an ONNX model.

    Returns the files.

    Args:
        run: The run's folder.
        out: The ONNX file, or the name of the .c and the .h file; otherwise policy.
        format: Unless given: onnx if `out` ends in .onnx, and otherwise c.
        overwrite: Replace a file that perilune did not write.
    """
    from perilune.runs.run import Run

    path = as_path(out or ".")
    is_folder = path.name in ("", "..") or os.fspath(out or "").endswith(("/", os.sep))
    implied = None if is_folder else FORMATS.get(path.suffix.lower())
    chosen = format or implied or "c"
    if chosen not in FORMATS.values():
        raise InputError(f"Unknown format '{chosen}'. {suggest(chosen, ['onnx', 'c'])}")
    if implied not in (None, chosen):
        raise InputError(f"{path} is no name for the format '{chosen}'.")
    opened = Run(run)
    from perilune.exports import write_c, write_onnx

    if chosen == "onnx":
        return write_onnx(opened, path / "policy.onnx" if is_folder else path, overwrite)
    return write_c(
        opened,
        path / "policy" if is_folder else path.with_suffix("") if implied else path,
        overwrite,
    )
