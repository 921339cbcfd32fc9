"""A motor's thrust curve, from a RASP `.eng`, a RockSim `.rse` or a CSV file."""

import functools
import os
import re

import numpy as np

from perilune.core.errors import InputError, suggest
from perilune.core.input_files import FilePath
from perilune.formats.headings import Quantity, spellings
from perilune.formats.motor import Motor
from perilune.formats.motor_formats import GRAM_KG, Entry, reader_of_entries
from perilune.formats.stand_log import MAX_TARE, Burn, find_burn
from perilune.formats.table_file import DENSE_ROWS, fault, numbers, read_table, say_once
from perilune.physics.atmosphere import STANDARD_GRAVITY_M_S2
from perilune.sim.records import Array

KILOGRAM_FORCE_N = STANDARD_GRAVITY_M_S2
POUND_FORCE_N = 0.45359237 * KILOGRAM_FORCE_N
MIN_EXHAUST_M_S = 5.0  # a water rocket has 20; grams taken for kilograms give about 2
MAX_UNITLESS_BURN_S = 200.0  # a longer one is more likely a logger's milliseconds
MAX_PAUSE_S = 1.0  # in a log's burn; a motor that chuffs relights sooner
MASS_TOLERANCE = 0.05  # of the propellant, between a mass column and burning as the impulse goes
THRUSTCURVE_ORG = re.compile(r"contributor:|thrustcurve\.org", re.I)  # above its CSV's header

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
    titles = (line for number, line in table.source.items() if number < table.lines[0])
    from_zero = thrusts_n[0] > 0 and any(map(THRUSTCURVE_ORG.search, titles))
    curve = _curve(file, lines, times_s, thrusts_n, from_zero)
    motor = Motor(name or file.path.stem, *curve, None, None)
    if not table.units[0] and motor.burn_time_s > MAX_UNITLESS_BURN_S:
        raise InputError(
            f"{file}: the burn lasts {motor.burn_time_s:g}, which may be seconds or milliseconds. "
            "Put the unit in the time's heading, as in 'time (ms)'."
        )
    return motor


def _chosen(file: FilePath, entries: list[Entry], name: str | None) -> Entry:
    """Motors that share a name are NAME#1, NAME#2 and so on. A mere repeat is the same motor."""
    namesakes: dict[str, dict[object, Entry]] = {}
    for entry in entries:
        content = entry.masses, *(point[1:] for point in entry.points), *(entry.point_masses or ())
        namesakes.setdefault(entry.name.casefold(), {}).setdefault(content, entry)
    motors = {
        f"{entry.name}#{count}" if len(group) > 1 else entry.name: entry
        for group in namesakes.values()
        for count, entry in enumerate(group.values(), 1)
    }
    if not motors:
        raise InputError(f"{file}: there is no motor in this file.")
    labels = [
        label
        for label, entry in motors.items()
        if name is None or name.casefold() in (label.casefold(), entry.name.casefold())
    ]
    if not labels:
        raise InputError(f"{file}: no motor is named {name!r}. {suggest(str(name), list(motors))}")
    if len(labels) == 1:
        return motors[labels[0]]
    listed = [label + f" (line {motors[label].line})" * ("#" in label) for label in labels[:20]]
    raise InputError(
        f"{file} holds {len(labels)} motors: {', '.join(listed)}{', ...' * (len(labels) > 20)}. "
        "Choose one with the stage's motor_name, or with --name for `perilune motor`."
    )


def _from_entry(file: FilePath, entry: Entry) -> Motor:
    if not entry.points:
        raise fault(file, entry.line, f"the motor {entry.name!r} has no thrust curve.")
    # The masses go with the points, which show what the file's decimal mark is.
    lines, *texts = zip((entry.line, *entry.masses), *entry.points, strict=True)
    times_s, thrusts_n = numbers(file, lines, texts)
    propellant_kg, loaded_kg = (float(c[0]) * entry.mass_unit_kg for c in (times_s, thrusts_n))
    curve = _curve(file, list(lines[1:]), times_s[1:], thrusts_n[1:], from_zero=True)
    if entry.point_masses and any(entry.point_masses):
        masses_kg = numbers(file, lines[1:], [entry.point_masses])[0] * entry.mass_unit_kg
        if burnt_kg := _burnt_kg(file, entry, times_s[1:], thrusts_n[1:], masses_kg):
            # RockSim lists the propellant that is left, and OpenRocket the whole motor's mass.
            whole_kg = burnt_kg + masses_kg[-1] if masses_kg[-1] else 0.0
            propellant_kg, loaded_kg = burnt_kg, loaded_kg or float(whole_kg)
    motor = Motor(entry.name, *curve, propellant_kg or None, loaded_kg or None)
    if min(propellant_kg, loaded_kg) < 0 or propellant_kg > loaded_kg > 0:
        reason = f"a motor of {loaded_kg:g} kg cannot hold {propellant_kg:g} kg of propellant."
        raise fault(file, entry.line, reason)
    if motor.total_impulse_n_s < MIN_EXHAUST_M_S * propellant_kg:
        amount = f"{propellant_kg:g} kg of propellant for {motor.total_impulse_n_s:g} N·s"
        raise fault(file, entry.line, f"{amount} is too much. Are the masses in grams?")
    return motor


def _burnt_kg(
    file: FilePath, entry: Entry, times_s: Array, thrusts_n: Array, masses_kg: Array
) -> float:
    """What a column of masses loses from ignition on, which may be before its first point."""
    thrusts_n = np.maximum(thrusts_n, 0)
    means_n = (thrusts_n + np.r_[0, thrusts_n[:-1]]) / 2
    impulses_n_s = np.cumsum(np.diff(times_s, prepend=min(times_s[0], 0)) * means_n)
    shares_left, left_kg = 1 - impulses_n_s / impulses_n_s[-1], masses_kg - masses_kg[-1]
    if left_kg[0] <= 0 or shares_left[0] <= 0:
        return 0.0
    burnt_kg = float(left_kg[0] / shares_left[0])
    if (apart_kg := np.abs(left_kg - burnt_kg * shares_left).max()) > MASS_TOLERANCE * burnt_kg:
        say_once(
            file,
            f"the {burnt_kg:g} kg that {entry.name}'s mass column loses is flown as burning in "
            f"proportion to impulse, which is up to {apart_kg:.2g} kg from the column in mid-burn.",
        )
    return burnt_kg


def _curve(
    file: FilePath, lines: list[int], times_s: Array, thrusts_n: Array, from_zero: bool
) -> tuple[Array, Array]:
    """From ignition to burn-out, with no thrust below zero. `from_zero` implies 0 N at 0 s."""
    for row in np.flatnonzero(np.diff(times_s) < 0)[:1]:
        reason = f"the time goes back, from {times_s[row]:g} s to {times_s[row + 1]:g} s."
        raise fault(file, lines[row + 1], reason)
    is_published = from_zero and len(lines) < DENSE_ROWS  # a few chosen points are no log
    with np.errstate(all="ignore"):  # absurd numbers end in the last check
        if not is_published and (burn := find_burn(times_s, thrusts_n)):
            _check_and_say(file, burn, times_s)
            times_s, thrusts_n = burn.times_s, burn.thrusts_n
        else:
            _check_sign(file, lines, thrusts_n)
            if from_zero and times_s[0] > 0:
                times_s, thrusts_n = np.r_[0, times_s], np.r_[0, thrusts_n]
        end = np.flatnonzero(thrusts_n > 0).max(initial=0) + 2
        times_s, thrusts_n = times_s[:end] - times_s[0], np.maximum(thrusts_n[:end], 0.0)
        if not 0 < np.trapezoid(thrusts_n, times_s) < np.inf:
            raise InputError(f"{file}: a thrust curve needs two or more times, and finite impulse.")
    times_s.flags.writeable = thrusts_n.flags.writeable = False  # the cache shares them
    return times_s, thrusts_n


def _check_sign(file: FilePath, lines: list[int], thrusts_n: Array) -> None:
    if (peak_n := thrusts_n.max()) <= 0:
        raise InputError(f"{file}: the thrust is never above zero. Is its sign reversed?")
    for row in np.flatnonzero(thrusts_n < -peak_n)[1:2]:  # one alone is a glitch
        reason = f"the thrust is {thrusts_n[row]:g} N, and never above {peak_n:g} N."
        raise fault(file, lines[row], f"{reason} Is its sign reversed?")


def _check_and_say(file: FilePath, burn: Burn, log_times_s: Array) -> None:
    before_n, after_n = burn.tares_n
    if before_n > MAX_TARE * burn.thrusts_n.max():
        raise InputError(
            f"{file}: the readings start and end near {before_n:.4g} N, which may be a tare or "
            "thrust. Take a tare off in the file, or start and end a burn with a row of 0 N."
        )
    on = np.flatnonzero(burn.thrusts_n > 0)
    stops_s, relights_s = burn.times_s[on[:-1] + 1], burn.times_s[on[1:] - 1]
    for row in np.flatnonzero(relights_s - stops_s > MAX_PAUSE_S)[:1]:
        raise InputError(
            f"{file}: the log holds more than one burn or load, with none from {stops_s[row]:g} s "
            f"to {relights_s[row]:g} s. Cut it to one; or, for a motor that relights, cut off "
            "the idle rows at both ends and take off the tare."
        )
    start_s, end_s = burn.times_s[[0, -1]]
    say_once(
        file,
        f"the burn is from {start_s:.3f} s to {end_s:.3f} s. Cut {start_s - log_times_s[0]:.4g} s "
        f"of idle readings before it and {log_times_s[-1] - end_s:.4g} s after it, and took off a "
        f"tare of {before_n:.4g} N at ignition and {after_n:.4g} N at burn-out.",
    )
