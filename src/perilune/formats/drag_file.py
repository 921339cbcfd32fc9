"""A drag coefficient against Mach number, from a CSV file."""

import bisect
import os
import re

import numpy as np

from perilune.core.errors import InputError
from perilune.core.input_files import FilePath
from perilune.formats.headings import Quantity, spellings
from perilune.formats.table_file import Table, fault, numbered_lines, read_table
from perilune.sim.records import Array

_NO_UNIT = spellings(("none dimensionless unitless", 1.0))
MACH = Quantity(("mach number", "mach", "machzahl", "ma", "m"), _NO_UNIT, "It has none.")
COEFFICIENT = Quantity(
    # Brakes act, and most height is gained, while coasting: so power-off drag comes first.
    (
        *("drag coefficient", "cd power off", "power off", "cd off", "cd coast", "cd power on"),
        *("cd", "c d", "coefficient of drag", "drag coeff", "drag coef", "cx", "cw", "drag"),
    ),
    _NO_UNIT,
    "It has none.",
)
ANGLE = Quantity(("alpha", "angle of attack", "aoa", "deployment"))
TIME, ALTITUDE = Quantity(("time",)), Quantity(("altitude",))  # of a simulated flight
DESCENT = re.compile(r"# Event (APOGEE|RECOVERY_DEVICE_DEPLOYMENT|TUMBLE) ")  # OpenRocket's remarks
MAX_MACH = 50.0  # above any entry into an atmosphere; a larger figure is a speed
MAX_COEFFICIENT = 10.0  # for most of a table; a larger figure is a force


def read_drag(path: str | os.PathLike[str]) -> tuple[Array, Array]:
    """Mach numbers in rising order, each once, and the mean coefficient at each."""
    file = FilePath.read(path)
    table = read_table(file, (MACH, COEFFICIENT), ANGLE, TIME, ALTITUDE)
    rows = _rows_of_ascent(file, table)
    machs, coefficients = (column[:rows] for column in table.columns)
    for row in np.flatnonzero((machs < 0) | (machs > MAX_MACH))[:1]:
        reason = f"a Mach number lies between 0 and {MAX_MACH:g}, and this is {machs[row]:g}."
        raise fault(file, table.lines[row], reason)
    for row in np.flatnonzero(coefficients < 0)[:1]:
        raise fault(file, table.lines[row], "a drag coefficient cannot be negative.")
    distinct, group = np.unique(machs, return_inverse=True)
    # RASAero repeats its table for several angles of attack. Ours is the drag nose first,
    # and with the air brakes shut.
    angle = np.abs(table.others.get("alpha", np.zeros(rows))[:rows])
    least = np.full(len(distinct), np.inf)
    np.minimum.at(least, group, angle)
    counted = angle == least[group]
    means = np.bincount(group, coefficients * counted) / np.bincount(group, counted)
    if not 0 < (usual := np.median(means)) <= MAX_COEFFICIENT:
        reason = f"a vehicle's drag coefficient is above 0 and at most {MAX_COEFFICIENT:g}"
        raise InputError(f"{file}: {reason}, and these are around {usual:g}.")
    return distinct, means


def _rows_of_ascent(file: FilePath, table: Table) -> int:
    """A simulated flight goes on under its parachute, whose drag is not the rocket's."""
    if {"time", "altitude"} <= table.others.keys():
        return int(table.others["altitude"].argmax()) + 1
    ends = (number for number, line in numbered_lines(file) if DESCENT.match(line))
    return max(1, bisect.bisect(table.lines, next(ends, table.lines[-1])))
