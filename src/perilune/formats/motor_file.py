"""A motor's thrust curve, from a RASP `.eng`, a RockSim `.rse` or a CSV file."""

import functools
import os

import numpy as np

from perilune.core.errors import InputError, suggest
from perilune.core.input_files import FilePath
from perilune.formats.headings import Quantity, spellings
from perilune.formats.motor import Motor
from perilune.formats.motor_formats import GRAM_KG, Entry, reader_of_entries
from perilune.formats.table_file import fault, numbers, read_table
from perilune.physics.atmosphere import STANDARD_GRAVITY_M_S2
from perilune.sim.records import Array

KILOGRAM_FORCE_N = STANDARD_GRAVITY_M_S2
POUND_FORCE_N = 0.45359237 * KILOGRAM_FORCE_N
MIN_EXHAUST_M_S = 5.0  # a water rocket has 20; grams taken for kilograms give about 2
MAX_UNITLESS_BURN_S = 200.0  # a longer one is more likely a logger's milliseconds
REVERSED = 10.0  # readings so many times the peak below zero are the burn, and the peak is noise

TIME = Quantity(
    (
        *("time", "elapsed", "t", "zeit", "temps", "tiempo", "tempo", "czas", "tijd"),
        *("seconds", "sec", "millis", "ms", "micros", "timestamp", "x value", "date"),
    ),
    spellings(
        ("s sec secs second seconds seg sek hhmmss", 1.0),
        ("ms msec millis millisecond milliseconds", 1e-3),
        ("us μs usec micros microsecond microseconds", 1e-6),
        ("min minutes", 60.0),
    ),
    "Known: s, ms, us, min.",
)
THRUST = Quantity(
    (
        *("thrust", "schub", "poussee", "empuje", "empuxo", "spinta", "force", "kraft"),
        *("fuerza", "forca", "forza", "f", "load", "loadcell", "newtons", "weight"),
    ),
    spellings(
        ("n newton newtons", 1.0),
        ("dan", 10.0),
        ("kn kilonewton kilonewtons", 1e3),
        ("lbf lb lbs pound pounds poundforce poundsforce", POUND_FORCE_N),
        ("ozf oz", POUND_FORCE_N / 16),
        ("kgf kg kp kilograms", KILOGRAM_FORCE_N),
        ("gf g grams", KILOGRAM_FORCE_N * GRAM_KG),
    ),
    "Known: N, daN, kN, lbf, ozf, kgf, gf.",
)


def read_motor(path: str | os.PathLike[str], name: str | None = None) -> Motor:
    """The file's only motor, or the one with this `name`."""
    return _read_motor(file := FilePath.read(path), file.path, name)


@functools.lru_cache(maxsize=8)  # settings are checked several times a command
def _read_motor(file: FilePath, _path: object, name: str | None) -> Motor:
    if reader := reader_of_entries(file):
        return _from_entry(file, _chosen(file, reader(file), name))
    table = read_table(file, (TIME, THRUST))
    lines, (times_s, thrusts_n) = table.lines, table.columns
    if (np.diff(times_s) <= 0).all():  # a log with its newest row first
        lines, times_s, thrusts_n = lines[::-1], times_s[::-1], thrusts_n[::-1]
    curve = _curve(file, lines, times_s, thrusts_n)
    motor = Motor(name or file.path.stem, *curve, None, None)
    if not table.units[0] and motor.burn_time_s > MAX_UNITLESS_BURN_S:
        raise InputError(
            f"{file}: the burn lasts {motor.burn_time_s:g}, which may be seconds or milliseconds. "
            "Put the unit in the time's heading, as in 'time (ms)'."
        )
    return motor


def _chosen(file: FilePath, entries: list[Entry], name: str | None) -> Entry:
    if not entries:
        raise InputError(f"{file}: there is no motor in this file.")
    names = [entry.name for entry in entries]
    if name is not None:
        entries = [entry for entry in entries if entry.name.casefold() == name.casefold()]
        if not entries:
            raise InputError(f"{file}: no motor is named {name!r}. {suggest(name, names)}")
    if len(entries) == 1:
        return entries[0]
    if len({entry.name.casefold() for entry in entries}) == 1:
        raise fault(file, entries[1].line, f"a second motor is named {entries[1].name!r}.")
    listed = ", ".join(names[:20]) + ", ..." * (len(names) > 20)
    raise InputError(
        f"{file} holds {len(names)} motors: {listed}. "
        "Choose one with the stage's motor_name, or with --name for `perilune motor`."
    )


def _from_entry(file: FilePath, entry: Entry) -> Motor:
    if not entry.points:
        raise fault(file, entry.line, f"the motor {entry.name!r} has no thrust curve.")
    # The masses go with the points, which show what the file's decimal mark is.
    lines, *texts = zip((entry.line, *entry.masses), *entry.points, strict=True)
    times_s, thrusts_n = numbers(file, list(lines), texts)
    propellant_kg, loaded_kg = (float(c[0]) * entry.mass_unit_kg for c in (times_s, thrusts_n))
    times_s[0] = thrusts_n[0] = 0.0  # these formats start from an implied point
    first = 1 if times_s[1] <= 0 else 0
    curve = _curve(file, list(lines[first:]), times_s[first:], thrusts_n[first:])
    motor = Motor(entry.name, *curve, propellant_kg or None, loaded_kg or None)
    if min(propellant_kg, loaded_kg) < 0 or propellant_kg > loaded_kg > 0:
        reason = f"a motor of {loaded_kg:g} kg cannot hold {propellant_kg:g} kg of propellant."
        raise fault(file, entry.line, reason)
    if motor.total_impulse_n_s < MIN_EXHAUST_M_S * propellant_kg:
        reason = (
            f"{propellant_kg:g} kg of propellant for {motor.total_impulse_n_s:g} N·s is too much."
        )
        raise fault(file, entry.line, f"{reason} Are the masses in grams?")
    return motor


def _curve(
    file: FilePath, lines: list[int], times_s: Array, thrusts_n: Array
) -> tuple[Array, Array]:
    """From ignition at the first point to burn-out, with no thrust below zero."""
    for row in np.flatnonzero(np.diff(times_s) < 0)[:1]:
        reason = f"the time goes back, from {times_s[row]:g} s to {times_s[row + 1]:g} s."
        raise fault(file, lines[row + 1], reason)
    if not (thrusts_n > 0).any():
        raise InputError(f"{file}: the thrust is never above zero.")
    for row in np.flatnonzero(thrusts_n / REVERSED < -thrusts_n.max())[1:2]:
        reason = f"the thrust is {thrusts_n[row]:g} N, and never above {thrusts_n.max():g} N."
        raise fault(file, lines[row], f"{reason} Is its sign reversed?")
    end = np.flatnonzero(thrusts_n > 0)[-1] + 2
    times_s, thrusts_n = times_s[:end] - times_s[0], np.maximum(thrusts_n[:end], 0.0)
    with np.errstate(over="ignore"):
        if not 0 < np.trapezoid(thrusts_n, times_s) < np.inf:
            raise InputError(f"{file}: a thrust curve needs two or more times, and finite impulse.")
    times_s.flags.writeable = thrusts_n.flags.writeable = False  # the cache shares them
    return times_s, thrusts_n
