"""A drag coefficient against Mach number, from a CSV file."""

import os
import re

import numpy as np

from perilune.core.errors import InputError
from perilune.core.input_files import FilePath
from perilune.formats.headings import Quantity, spellings
from perilune.formats.numerals import is_number
from perilune.formats.table_file import Table, fault, numbers, read_table, say_once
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
BRAKES = Quantity(
    (
        *("deployment", "extension", "opening", "deflection"),
        *("brake", "brakes", "airbrake", "airbrakes", "flap", "flaps"),
    )
)
ANGLE = Quantity(("alpha", "angle of attack", "aoa"))
TIME, ALTITUDE, THRUST = Quantity(("time",)), Quantity(("altitude",)), Quantity(("thrust",))
DESCENT = re.compile(r"\W+Event (APOGEE|RECOVERY_DEVICE_DEPLOYMENT|TUMBLE) ")  # in OpenRocket
MAX_MACH = 50.0  # above any entry into an atmosphere; a larger figure is a speed
MAX_COEFFICIENT = 10.0  # for most of a table; a larger figure is a force
CLOSE = 1.25  # the largest ratio of readings at one Mach number that are of one curve
STEADY = 0.9  # the share of a boost's rows that are faster than the last, and of a coast's slower

Rows = Array  # indices into a table's columns


def read_drag(path: str | os.PathLike[str]) -> tuple[Array, Array]:
    """Mach numbers in rising order, each once, and the mean coefficient at each.

    It is the drag of the vehicle as it coasts upwards, nose first and with its air brakes shut.
    """
    file = FilePath.read(path)
    table = read_table(file, (MACH, COEFFICIENT))
    rows, reasons = _rows_of_one_curve(file, table)
    machs, coefficients = (column[rows] for column in table.columns)
    for row in np.flatnonzero((machs < 0) | (machs > MAX_MACH))[:1]:
        reason = f"a Mach number lies between 0 and {MAX_MACH:g}, and this is {machs[row]:g}."
        raise fault(file, table.lines[rows[row]], reason)
    for row in np.flatnonzero(coefficients < 0)[:1]:
        raise fault(file, table.lines[rows[row]], "a drag coefficient cannot be negative.")
    distinct, first, group = np.unique(machs, return_index=True, return_inverse=True)
    pairs = coefficients, coefficients[first][group]
    apart = np.flatnonzero(np.maximum(*pairs) > CLOSE * np.minimum(*pairs))
    if len(set(group[apart])) > len(distinct) / 3:
        row = apart[0]
        reason = f"Mach {machs[row]:g} has a drag of both {pairs[1][row]:g} and {pairs[0][row]:g}."
        raise fault(file, table.lines[rows[row]], f"{reason} Keep the rows of one curve.")
    means = np.bincount(group, coefficients) / np.bincount(group)
    if not 0 < (usual := np.median(means)) <= MAX_COEFFICIENT:
        reason = f"a vehicle's drag coefficient is above 0 and at most {MAX_COEFFICIENT:g}"
        raise InputError(f"{file}: {reason}, and these are around {usual:g}.")
    if reasons:
        used = f"{len(rows):,} of {len(table.lines):,} rows"
        say_once(file, f"used the {used} {' and '.join(dict.fromkeys(reasons))}.")
    return distinct, means


def _rows_of_one_curve(file: FilePath, table: Table) -> tuple[Rows, list[str]]:
    """Those of a coast with the brakes shut, and each way in which they were chosen."""
    machs, coefficients = table.columns
    # Another drag, such as 'Cd with brakes', is no setting.
    others = {name: cells for name, cells in table.others().items() if not COEFFICIENT.rank(name)}
    rows, reasons = np.arange(len(table.lines)), []

    def column(quantity: Quantity) -> Array | None:
        """Its values in every row, if the table has it. They are NaN where it has no number."""
        if not (best := quantity.column(list(others))):
            return None
        cells = list(others.values())[best[1]]
        given = [row for row, cell in enumerate(cells) if is_number(cell)]
        lines, texts = [table.lines[row] for row in given], [cells[row] for row in given]
        values = np.full(len(cells), np.nan)
        values[given] = numbers(file, lines, [texts])[0]
        return values if given else None

    def keep(wanted: Array, reason: str) -> None:
        nonlocal rows
        if wanted.any() and not wanted.all():
            rows = rows[wanted]
            reasons.append(reason)

    is_flight = TIME.column(list(others)) is not None
    if is_flight and (altitudes := column(ALTITUDE)) is not None:
        keep(rows <= np.nanargmax(altitudes), "up to apogee")
    descent = (number for number, line in table.source.items() if DESCENT.match(line))
    keep(np.array(table.lines)[rows] < next(descent, np.inf), "up to apogee")
    if (thrusts := column(THRUST)) is not None:
        burns = thrusts[rows] > 0
        # In a flight, earlier coasts may be with a stage that has since gone.
        keep(rows > rows[burns].max(initial=-1) if is_flight else ~burns, "with no thrust")
    if (openings := column(BRAKES)) is not None:
        if not (openings[rows] == 0).any():
            raise InputError(f"{file}: no row has the air brakes shut, at an opening of 0.")
        keep(openings[rows] == 0, "with the air brakes shut")
    if not is_flight:
        if (angles := column(ANGLE)) is not None:
            least = abs(angles[rows]) == np.fmin.reduce(abs(angles[rows]))
            if machs[rows].max() in machs[rows[least]] or _splits(table, rows, angles):
                keep(least, "at the least angle of attack")
        for heading, cells in others.items():
            if _splits(table, rows, np.array(cells, object)):
                raise InputError(
                    f"{file}: the drag depends on {heading!r} as well as on the Mach number. Keep "
                    "the rows of one value, or head it 'deployment' if 0 means air brakes shut."
                )
    keep(_before_parachute(machs[rows], coefficients[rows]), "before the parachute")
    keep(_after_boost(machs[rows]), "from the top speed on")
    return rows, reasons


def _splits(table: Table, rows: Rows, settings: Array) -> bool:
    """Whether the rows that share the first row's setting make one curve, and others another."""
    machs, coefficients = (column[rows] for column in table.columns)
    same = settings[rows] == settings[rows[0]]
    curve_machs, first = np.unique(machs[same], return_index=True)
    if len(curve_machs) < min(2, len(set(machs))):
        return False
    rivals = ~same & (machs >= curve_machs[0]) & (machs <= curve_machs[-1])
    expected = np.interp(machs, curve_machs, coefficients[same][first])
    tolerance = np.where(np.isin(machs, curve_machs), 0.01, 0.1)  # a curve bends between its points
    apart = rivals & (np.abs(coefficients - expected) > tolerance * expected)
    return bool(apart.sum() > max(rivals.sum(), same.sum()) / 3)


def _before_parachute(machs: Array, coefficients: Array) -> Array:
    """A simulated flight slows down, and then has over twice the drag that it had at speed."""
    fast = machs >= min(machs.max() / 2, 0.5)
    braked = (coefficients > 2 * coefficients[fast].max(initial=0)) & ~fast
    return np.cumsum(braked & (np.arange(len(machs)) > machs.argmax())) == 0


def _after_boost(machs: Array) -> Array:
    """A flight passes each Mach number twice: briefly under power, and then as it coasts."""
    boost, coast = np.split(machs, [machs.argmax()])
    is_flight = (
        len(coast) > len(boost) > 2
        and np.mean(np.diff(boost) >= 0) > STEADY
        and np.mean(np.diff(coast) <= 0) > STEADY
        and coast.min() < boost.max() / 2
    )
    return np.arange(len(machs)) >= len(boost) * is_flight
