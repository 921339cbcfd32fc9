"""All that perilune knows of its older formats. Each file of a run says which one it is in.

Format 1 (0.1.0 to 0.3.0) kept the slots of a checkpoint as bytes, and no names of a policy's
inputs but in the settings of a user's own mission. Ours give their inputs in its order still. It
also took some motor and drag files that are now refused. Those are read here as they were then.
"""

import contextlib
import re
from pathlib import Path
from typing import Any

import numpy as np

from perilune.core.errors import InputError
from perilune.core.input_files import FilePath
from perilune.core.tables import Tables, flattened, read_toml, stack
from perilune.sim.loading import DEFINITION
from perilune.sim.records import Array

FORMAT = 2

Arrays = dict[str, Array]


def is_old(version: object, source: object) -> bool:
    if isinstance(version, int) and version > FORMAT:
        raise InputError(
            f"{source}: written in format {version} by a newer perilune; "
            f"this one reads format {FORMAT}. Upgrade perilune."
        )
    return version == 1


def settings(tables: Tables, source: object) -> Tables:
    """Of a `config.toml` or a checkpoint."""
    if not is_old(tables.get("format"), source):
        return tables
    gone = ("observed", "actions") if _is_own(tables) else ()
    tables = {key: value for key, value in tables.items() if key not in gone} | {"format": FORMAT}
    if tables.get("mission") == "rocket":
        with contextlib.suppress(InputError, KeyError, TypeError):  # the settings' check says why
            vehicle = tables["vehicle"]
            stages = [_stage(keys) if "motor" in keys else keys for keys in vehicle["stages"]]
            drag = {"drag": _drag(vehicle["drag"])} if isinstance(vehicle["drag"], str) else {}
            return tables | {"vehicle": vehicle | {"stages": stages} | drag}
    return tables


def search_settings(saved: Tables, now: Tables, source: object) -> Tables:
    """Settings have come and gone since, so only those that both have can differ."""
    if not is_old(saved.get("format"), source):
        return saved
    old = flattened(saved)
    return stack(now, {key: old[key] for key in flattened(now).keys() & old.keys() - {"format"}})


def names(path: Path) -> dict[str, Any]:
    """For a policy or a checkpoint that holds none, from the `config.toml` beside it."""
    config = read_toml(path) if path.is_file() else {}
    if not _is_own(config):
        return {}
    return {"inputs": config.get("observed", ()), "actions": config.get("actions", ())}


def stored(content: str, arrays: Arrays, notes: Tables) -> tuple[Arrays, Tables]:
    """A policy or a checkpoint of format 1."""
    if content != "checkpoint":
        return arrays, notes
    if "simulator.records" in arrays:  # nothing says what they mean, so the episodes start anew
        arrays = {name: arrays[name] for name in arrays if not name.startswith("simulator.")}
    position = notes["position"] | {"top_success": notes["position"]["best_success"]}
    return arrays, notes | {"position": position}


def _is_own(tables: Tables) -> bool:
    return bool(DEFINITION.fullmatch(str(tables.get("mission"))))


def _stage(keys: Tables) -> Tables:
    from perilune.formats.motor_file import THRUST, TIME, read_motor

    file = FilePath.read(keys["motor"])
    try:
        motor = read_motor(file, keys.get("motor_name"))
    except InputError:
        if file.is_edited_copy:
            raise
        if (bare := re.sub(r"""(?i)\sm=["'][^"']*["']""", "", file.text)) != file.text:
            return _stage(keys | {"motor": _file(file.path.name, bare)})  # RockSim's mass column
        times_s, thrusts_n = _columns(file, (TIME, THRUST))
        burning = np.flatnonzero(thrusts_n > thrusts_n.max() / 20)
        burn = slice(max(burning[0] - 1, 0), burning[-1] + 2)
        return keys | {"motor": _curve(times_s[burn], thrusts_n[burn].clip(0))}
    given_kg = keys.get("propellant_kg")
    if motor.mass_doubt:
        return keys | {"propellant_kg": given_kg or motor.propellant_kg}
    if given_kg and motor.loaded_kg and given_kg > motor.loaded_kg:
        case_kg = max(motor.loaded_kg - (motor.propellant_kg or given_kg), 0)
        curve = _curve(motor.times_s, motor.thrusts_n)
        return keys | {
            "motor": curve,
            "motor_name": None,
            "dry_mass_kg": keys["dry_mass_kg"] + case_kg,
        }
    return keys


def _drag(named: str) -> str | FilePath:
    from perilune.formats.drag_file import COEFFICIENT, MACH, read_drag

    file = FilePath.read(named)
    try:
        read_drag(file)
        return named
    except InputError:
        if file.is_edited_copy:
            raise
    machs, coefficients = _columns(file, (MACH, COEFFICIENT))
    machs, group = np.unique(machs, return_inverse=True)
    return _table("mach,cd", machs, np.bincount(group, coefficients) / np.bincount(group))


def _columns(file: FilePath, pair: Any) -> Array:
    """Rising by the first. 1.200 was 1.2, and a row with no reading was passed over."""
    from perilune.formats.table_file import read_table

    lines = re.sub(r"(?<![\d.])(\d+\.\d{3})(?![\d.,])", r"\g<1>0", file.text).splitlines()
    while True:
        try:
            columns = np.array(read_table(_file(file.path.name, "\n".join(lines)), pair).columns)
            return columns[:, :: 1 if columns[0, -1] > columns[0, 0] else -1]
        except InputError as error:
            if not (gap := re.search(r"line (\d+): a number is missing", str(error))):
                raise
            lines[int(gap[1]) - 1] = ""


def _curve(times_s: Array, thrusts_n: Array) -> FilePath:
    """Between two rows of 0 N, so that none of it is taken for a tare."""
    return _table("time (s),thrust (N)", np.pad(times_s, 1, "edge"), np.pad(thrusts_n, 1))


def _table(header: str, *columns: Array) -> FilePath:
    rows = (f"{first:.9e},{second:.9e}" for first, second in zip(*columns, strict=True))
    return _file("migrated.csv", "\n".join([header, *rows]))


def _file(name: str, text: str) -> FilePath:
    return FilePath(Path(name), text.encode())
