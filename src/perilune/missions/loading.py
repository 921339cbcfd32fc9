"""From what a user names (a preset, a file or `gym:ID`) to a checked scenario."""

import os
from pathlib import Path

from perilune.core.errors import InputError, suggest
from perilune.core.settings import Tables, check, read_toml
from perilune.missions import catalogue
from perilune.missions.catalogue import GYM_PREFIX
from perilune.missions.gym_scenario import GymScenario, GymSettings
from perilune.missions.scenario import OwnScenario, Scenario

RUN_KEYS = ("learner", "seed", "format", "name")  # in a file, but not the mission's own


def is_mission(named: str | os.PathLike[str]) -> bool:
    text = os.fspath(named)
    return (
        text in catalogue.presets() or text.startswith(GYM_PREFIX) or text.lower().endswith(".toml")
    )


def read_mission(named: str | os.PathLike[str]) -> tuple[str, Tables]:
    """A short name for what the user named, and its tables, not yet checked."""
    text = os.fspath(named)
    if preset := catalogue.presets().get(text):
        return text, read_toml(preset)
    if text.startswith(GYM_PREFIX):
        return text.rpartition(":")[2], {"mission": text}
    path = Path(text).expanduser()
    if is_mission(text) or path.is_file():
        return path.stem, read_toml(path)
    hint = suggest(text, catalogue.presets())
    raise InputError(f"'{text}' is no preset, TOML file or {GYM_PREFIX}ID. {hint}")


def check_scenario(tables: Tables, source: str) -> Scenario:
    """Checks the `mission` key and the mission's own tables."""
    kind, known = tables.get("mission"), catalogue.missions()
    own = {key: value for key, value in tables.items() if key not in ("mission", *RUN_KEYS)}
    if kind is None:
        raise InputError(f"{source}: the key 'mission' is missing, as in mission = \"{known[0]}\".")
    outside = isinstance(kind, str) and kind.startswith(GYM_PREFIX)
    if not outside and kind not in known:
        raise InputError(f"{source}: unknown mission {kind!r}. {suggest(str(kind), known)}")
    model = GymSettings if outside else catalogue.module(kind, "config").MissionSettings
    for key in sorted(own.keys() - model.model_fields.keys()):
        hint = suggest(key, [*model.model_fields, *RUN_KEYS])
        raise InputError(f"{source}: unknown setting '{key}'. {hint}")
    settings = check(model, own, source)
    return GymScenario(kind, settings) if outside else OwnScenario(kind, settings, source)
