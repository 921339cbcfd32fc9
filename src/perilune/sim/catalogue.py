"""Finds the missions and their presets. Importing perilune reads no more than their names."""

from __future__ import annotations

import functools
import importlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gymnasium

from perilune.core.errors import InputError, blame

if TYPE_CHECKING:
    from perilune.core.tables import Tables
    from perilune.sim.definition import Definition

GYM_PREFIX = "gym:"


@functools.cache
def presets() -> dict[str, Path]:
    """Each preset's name and file."""
    files = Path(__file__).parents[1].glob("missions/*/presets/*.toml")
    return dict(sorted((file.stem, file) for file in files))


def mission_of(preset: str) -> str:
    return presets()[preset].parents[1].name


def missions() -> list[str]:
    return sorted({mission_of(preset) for preset in presets()})


def is_ours(kind: str) -> bool:
    return kind in missions()


def definition(kind: str, tables: Tables) -> Definition:
    """What a file's `mission` key names: `module:name`, or a folder's `mission.definition`.

    Of ours, the rocket's is a function of the file's tables, which picks that of its goal.
    """
    from perilune.sim.definition import Definition

    if is_ours(kind):
        found = importlib.import_module(f"perilune.missions.{kind}.mission").definition
        return found if isinstance(found, Definition) else found(tables)
    if not isinstance(found := imported(kind), Definition):
        raise InputError(f"{kind}: its module has no Definition named '{kind.partition(':')[2]}'.")
    return found


def imported(named: str) -> Any:
    """What `module:name` names."""
    module, _, name = named.rpartition(":")
    if module.endswith(".py"):
        raise InputError(f"{named}: name it as {Path(module).stem}:{name}, from the file's folder.")
    try:
        found = importlib.import_module(module)
    except Exception as error:  # whatever someone else's module raises
        raise InputError(f"{named}: cannot import '{module}': {blame(error)}") from error
    if not hasattr(found, name):
        raise InputError(f"{named}: {found.__file__} has nothing named '{name}'.")
    return getattr(found, name)


def pilots(mission: str) -> list[str]:
    """Those of any of its presets."""
    from perilune.core.tables import read_toml

    files = (file for preset, file in presets().items() if mission_of(preset) == mission)
    return sorted({name for file in files for name in definition(mission, read_toml(file)).pilots})


def summary(preset: str) -> str:
    """The comment on a preset's first line."""
    return presets()[preset].read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ")


def environment_id(preset: str) -> str:
    return f"perilune/{preset.title().replace('-', '')}-v0"


def register_environments() -> None:
    """A folder's `__init__` holds its time limit, if it has one: Gymnasium wants it beforehand."""
    for preset in presets():
        folder = importlib.import_module(f"perilune.missions.{mission_of(preset)}")
        gymnasium.register(
            environment_id(preset),
            entry_point=f"{__package__}.environments:MissionEnv",
            vector_entry_point=f"{__package__}.environments:MissionVectorEnv",
            max_episode_steps=getattr(folder, "TIME_LIMIT_STEPS", None),
            kwargs={"preset": preset},
        )
