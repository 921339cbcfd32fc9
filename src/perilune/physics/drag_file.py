"""A drag coefficient against Mach number, from a CSV file."""

import os

import numpy as np

from perilune.core.input_files import FilePath
from perilune.core.records import Array
from perilune.physics.headings import Quantity, spellings
from perilune.physics.table_file import fault, read_table

_NO_UNIT = spellings(("none dimensionless unitless", 1.0))
MACH = Quantity(("mach number", "mach", "machzahl", "ma", "m"), _NO_UNIT, "It has none.")
COEFFICIENT = Quantity(
    # Brakes act, and most height is gained, while coasting: so power-off drag comes first.
    (
        *("drag coefficient", "cd power off", "power off", "cd off", "cd power on", "cd", "c d"),
        *("coefficient of drag", "drag coeff", "drag coef", "cx", "cw", "drag"),
    ),
    _NO_UNIT,
    "It has none.",
)
_ANY_ANGLE = spellings(("deg degree degrees rad radians", 1.0))  # only their order matters
ANGLE = Quantity(("angle of attack", "alpha", "aoa"), _ANY_ANGLE, "Known: deg, rad.")
MAX_MACH = 50.0  # above any entry into an atmosphere; a larger figure is a speed


def read_drag(path: str | os.PathLike[str]) -> tuple[Array, Array]:
    """Mach numbers in rising order, each once, and the mean coefficient at each."""
    file = FilePath.read(path)
    table = read_table(file, (MACH, COEFFICIENT), ANGLE)
    machs, coefficients, *angles = table.columns
    for row in np.flatnonzero((machs < 0) | (machs > MAX_MACH))[:1]:
        reason = f"a Mach number lies between 0 and {MAX_MACH:g}, and this is {machs[row]:g}."
        raise fault(file, table.lines[row], reason)
    for row in np.flatnonzero(coefficients < 0)[:1]:
        raise fault(file, table.lines[row], "a drag coefficient cannot be negative.")
    distinct, group = np.unique(machs, return_inverse=True)
    # RASAero repeats its table for several angles of attack. Ours is the drag nose first.
    angle = np.abs(angles[0]) if angles else np.zeros_like(machs)
    least = np.full(len(distinct), np.inf)
    np.minimum.at(least, group, angle)
    counted = angle == least[group]
    return distinct, np.bincount(group, coefficients * counted) / np.bincount(group, counted)
