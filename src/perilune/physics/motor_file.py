"""A motor's thrust curve, from a RASP `.eng`, a RockSim `.rse` or a CSV file."""

import functools
import math
import os
import string
from collections.abc import Callable
from dataclasses import dataclass
from xml.parsers import expat

import numpy as np

from perilune.core.errors import InputError, suggest
from perilune.core.input_files import FilePath
from perilune.core.records import Array
from perilune.physics.headings import Quantity, spellings
from perilune.physics.numerals import is_number
from perilune.physics.table_file import COMMENT, fault, numbered_lines, numbers, read_table

KILOGRAM_FORCE_N = 9.80665
POUND_FORCE_N = 0.45359237 * KILOGRAM_FORCE_N
GRAM_KG = 1e-3
CLASS_A_N_S = 2.5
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


@dataclass(frozen=True, eq=False)
class Motor:
    """Thrust is linear between points, from ignition at 0 s to burn-out at the last.

    Times never fall, but one may repeat, which is a step in thrust. Either end may be above 0 N.
    """

    name: str
    times_s: Array
    thrusts_n: Array
    propellant_kg: float | None
    loaded_kg: float | None  # with its case

    @property
    def total_impulse_n_s(self) -> float:
        return float(np.trapezoid(self.thrusts_n, self.times_s))

    @property
    def burn_time_s(self) -> float:
        return float(self.times_s[-1])

    @property
    def peak_thrust_n(self) -> float:
        return float(self.thrusts_n.max())

    @property
    def impulse_class(self) -> str:
        """Class A ends at 2.5 N·s, and each letter doubles the last."""
        doublings = math.ceil(math.log2(self.total_impulse_n_s / CLASS_A_N_S))
        if doublings < 0:
            return f"1/{2 ** min(-doublings, 3)}A"
        return string.ascii_uppercase[doublings : doublings + 1] or "beyond Z"

    @property
    def figures(self) -> dict[str, float]:
        """Those that need a mass are left out if the file gives none."""
        impulse_n_s, propellant_kg = self.total_impulse_n_s, self.propellant_kg
        figures = {
            "total_impulse_n_s": impulse_n_s,
            "burn_time_s": self.burn_time_s,
            "peak_thrust_n": self.peak_thrust_n,
            "mean_thrust_n": impulse_n_s / self.burn_time_s,
            "propellant_kg": propellant_kg,
            "loaded_kg": self.loaded_kg,
            "specific_impulse_s": propellant_kg and impulse_n_s / propellant_kg / KILOGRAM_FORCE_N,
        }
        # Twelve digits drop the noise of sums and of changes of unit.
        return {name: float(f"{value:.12g}") for name, value in figures.items() if value}


@dataclass
class _Entry:
    """One motor as its file writes it."""

    name: str
    line: int
    masses: tuple[str, str]  # propellant and loaded; zero if unknown
    mass_unit_kg: float
    points: list[tuple[int, str, str]]  # line, time and thrust


def read_motor(path: str | os.PathLike[str], name: str | None = None) -> Motor:
    """The file's only motor, or the one with this `name`."""
    return _read_motor(file := FilePath.read(path), file.path, name)


@functools.lru_cache(maxsize=8)  # settings are checked several times a command
def _read_motor(file: FilePath, _path: object, name: str | None) -> Motor:
    if reader := _reader_of_entries(file):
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


def _reader_of_entries(file: FilePath) -> Callable[[FilePath], list[_Entry]] | None:
    """By content first, since downloads are often renamed."""
    start = file.text[:20_000].lstrip()
    if start.startswith("<"):
        return _rocksim_entries
    if file.path.suffix.lower() in (".eng", ".rasp"):
        return _rasp_entries
    rows = [fields for line in start.splitlines() if (fields := _rasp_fields(line))]
    is_rasp = len(rows) > 1 and _rasp_header(rows[0]) and all(map(is_number, rows[1]))
    return _rasp_entries if is_rasp and len(rows[1]) == 2 else None


def _rasp_fields(line: str) -> list[str]:
    bare = line.partition(";")[0].strip(" \t\ufeff\x1a")  # joined files keep marks at their ends
    if COMMENT.match(bare):
        return []
    fields = [field.rstrip(",") for field in bare.split()]
    return fields[0].split(",") if len(fields) == 1 else fields


def _rasp_header(fields: list[str]) -> tuple[str, tuple[str, str]] | None:
    """Name, diameter, length, delays, propellant, loaded mass, maker. Names may hold spaces."""
    for at in reversed(range(1, len(fields) - 4)):
        diameter, length, _, propellant, loaded = fields[at : at + 5]
        if all(map(is_number, (diameter, length, propellant, loaded))):
            return " ".join(fields[:at]), (propellant, loaded)
    return None


def _rasp_entries(file: FilePath) -> list[_Entry]:
    entries: list[_Entry] = []
    title = None
    for number, line in numbered_lines(file):
        if not (fields := _rasp_fields(line)):
            continue
        if len(fields) == 2 and (is_number(fields[0]) or (entries and is_number(fields[1]))):
            if title:
                raise title
            entries = entries or [_Entry(file.path.stem, number, ("0", "0"), 1.0, [])]
            entries[-1].points.append((number, fields[0], fields[1]))
        elif header := _rasp_header(fields):
            entries.append(_Entry(header[0], number, header[1], 1.0, []))
            title = None
        elif any(map(is_number, fields)) or (entries and entries[-1].points):
            title = title or fault(
                file,
                number,
                "expected a time and a thrust, or a header: name, diameter, length, delays, "
                "propellant mass, loaded mass, maker.",
            )
            if is_number(fields[0]) and entries:
                raise title
    return entries


def _rocksim_entries(file: FilePath) -> list[_Entry]:
    entries: list[_Entry] = []
    parser = expat.ParserCreate()

    def start(tag: str, attributes: dict[str, str]) -> None:
        given = {key.lower(): value.strip() for key, value in attributes.items()}
        line = parser.CurrentLineNumber
        if tag.lower() == "engine":
            masses = given.get("propwt") or "0", given.get("initwt") or "0"
            entries.append(_Entry(given.get("code") or file.path.stem, line, masses, GRAM_KG, []))
        elif tag.lower() == "eng-data" and entries:
            entries[-1].points.append((line, given.get("t", ""), given.get("f", "")))

    def entity(*_: object) -> None:
        raise fault(file, parser.CurrentLineNumber, "a motor file may not declare entities.")

    parser.StartElementHandler, parser.EntityDeclHandler = start, entity
    try:
        parser.Parse(file.text.lstrip(), True)
    except expat.ExpatError as error:
        raise fault(
            file, error.lineno, f"not valid XML: {expat.ErrorString(error.code)}."
        ) from None
    return entries


def _chosen(file: FilePath, entries: list[_Entry], name: str | None) -> _Entry:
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


def _from_entry(file: FilePath, entry: _Entry) -> Motor:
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
