"""Reading a motor's file."""

from __future__ import annotations

from typing import TYPE_CHECKING

from perilune.api.arguments import PathLike
from perilune.core.notices import log

if TYPE_CHECKING:
    from perilune.formats.motor import Motor


def motor(file: PathLike, *, name: str | None = None) -> Motor:
    """Read a thrust curve as a vehicle would fly it: its impulse, burn time, thrust and masses.

    Args:
        file: A RASP .eng, RockSim .rse or CSV file.
        name: Which motor, if the file holds several.
    """
    from perilune.formats.motor_file import read_motor

    found = read_motor(file, name)
    if found.mass_doubt:
        log.warning("%s %s", file, found.mass_doubt)
    return found
