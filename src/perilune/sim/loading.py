"""From what a user names (a preset, a file or `gym:ID`) to a checked scenario."""

import os
import re
from pathlib import Path
from typing import Any

from perilune.core.errors import InputError, suggest
from perilune.core.settings import check
from perilune.core.tables import Tables, read_toml
from perilune.sim import catalogue
from perilune.sim.catalogue import GYM_PREFIX
from perilune.sim.compiled_scenario import CompiledScenario
from perilune.sim.defaults import completed
from perilune.sim.definition import Definition
from perilune.sim.dry_run import blaming
from perilune.sim.gym_scenario import GymScenario, GymSettings
from perilune.sim.records import hints
from perilune.sim.scenario import Scenario

RUN_KEYS = ("learner", "seed", "format", "name")  # in a file, but not the mission's own
DEFINITION = re.compile(r"(?!gym:)[\w.]+:\w+")  # module:name, a user's own mission


def is_mission(named: str | os.PathLike[str]) -> bool:
    text = os.fspath(named)
    return text in catalogue.presets() or _is_kind(text) or text.lower().endswith(".toml")


def _is_kind(text: str) -> bool:
    """Whether it names an outside simulator, which needs no file."""
    return text.startswith(GYM_PREFIX) or bool(DEFINITION.fullmatch(text))


def read_mission(named: str | os.PathLike[str] | Definition) -> tuple[str, Tables]:
    """A short name for what the user named, and its tables, not yet checked."""
    if isinstance(named, Definition):
        return "Definition", {"mission": named}
    text = os.fspath(named)
    if preset := catalogue.presets().get(text):
        return text, read_toml(preset)
    if _is_kind(text):
        return text.rpartition(":")[2], {"mission": text}
    path = Path(text).expanduser()
    if path.suffix == ".py":
        raise InputError(
            f"{text}: name a mission of your own as {path.stem}:NAME, from the file's folder. "
            "NAME is that of its Definition."
        )
    if is_mission(text) or path.is_file():
        return path.stem, read_toml(path)
    hint = suggest(text, catalogue.presets())
    raise InputError(f"'{text}' is no preset, TOML file, module:name or {GYM_PREFIX}ID. {hint}")


def check_scenario(tables: Tables, source: str) -> Scenario:
    """Checks the `mission` key, which may hold a `Definition`, and the mission's own tables."""
    definition: Definition
    kind, known = tables.get("mission"), catalogue.missions()
    if kind is None:
        raise InputError(f"{source}: the key 'mission' is missing, as in mission = \"{known[0]}\".")
    if isinstance(kind, Definition):
        definition, kind = kind, source
    elif not (isinstance(kind, str) and (kind in known or _is_kind(kind))):
        raise InputError(f"{source}: unknown mission {kind!r}. {suggest(str(kind), known)}")
    elif kind.startswith(GYM_PREFIX):
        return GymScenario(kind, _settings(GymSettings, tables, source), source)
    else:
        definition = catalogue.definition(kind, tables)
    with blaming(source, theirs=not catalogue.is_ours(kind)):
        model = completed(definition).settings
    return CompiledScenario(kind, _settings(model, tables, source), source, definition)


def _settings(model: Any, tables: Tables, source: str) -> Any:
    own = {key: value for key, value in tables.items() if key not in ("mission", *RUN_KEYS)}
    if "camera" in own.keys() - model.model_fields.keys():
        raise InputError(
            f"{source}: the mission {tables['mission']!r} has no camera, so it gives no frames."
        )
    for key in sorted(own.keys() - model.model_fields.keys()):
        hint = suggest(key, [*model.model_fields, *RUN_KEYS])
        if not isinstance(own[key], dict):
            hint = f"A setting goes by its table and its name, as in 'learner.width'. {hint}"
        raise InputError(f"{source}: unknown setting '{key}'. {hint}")
    return check(model, own, source)


def without_removed_params(tables: Tables, source: str) -> Tables:
    """A run's settings, less those that its user's mission has lost since."""
    if not DEFINITION.fullmatch(kind := str(tables.get("mission"))):
        return tables
    definition = catalogue.definition(kind, tables)
    if definition.settings:
        return tables
    known = {"params": [*hints(definition.params)], "dispersions": [*definition.dispersions]}
    known["dispersions"] += ["enabled"] * bool(definition.dispersions)
    tables = dict(tables)
    for table, names in known.items():
        stored = tables.pop(table, {})
        lost, new = sorted(stored.keys() - names), sorted(names - stored.keys())
        if lost and new:  # a renamed one would fly at its default, and not as it was trained
            raise InputError(
                f"{source}: the mission has lost {table}.{lost[0]}, and gained {table}.{new[0]}. "
                "If that is the same setting, give it its old name back. "
                "If not, delete the old one's line from this file."
            )
        tables |= {table: {name: stored[name] for name in names if name in stored}} if names else {}
    return tables
