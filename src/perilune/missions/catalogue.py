"""Finds the missions and their presets, without loading any simulator."""

import functools
import importlib
from pathlib import Path
from types import ModuleType
from typing import cast

import gymnasium

GYM_PREFIX = "gym:"


@functools.cache
def presets() -> dict[str, Path]:
    """Each preset's name and file."""
    files = Path(__file__).parent.glob("*/presets/*.toml")
    return dict(sorted((file.stem, file) for file in files))


def mission_of(preset: str) -> str:
    return presets()[preset].parents[1].name


def missions() -> list[str]:
    return sorted({mission_of(preset) for preset in presets()})


def module(mission: str, name: str = "") -> ModuleType:
    """A mission's package, or one module of it."""
    if ":" in mission:  # a user's own
        from perilune.missions.definition import find

        return cast(ModuleType, find(mission))
    return importlib.import_module(f"{__package__}.{mission}.{name}".rstrip("."))


def summary(preset: str) -> str:
    """The comment on a preset's first line."""
    return presets()[preset].read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ")


def environment_id(preset: str) -> str:
    return f"perilune/{preset.title().replace('-', '')}-v0"


def register_environments() -> None:
    for preset in presets():
        gymnasium.register(
            environment_id(preset),
            entry_point=f"{__package__}.environments:MissionEnv",
            vector_entry_point=f"{__package__}.environments:MissionVectorEnv",
            max_episode_steps=module(mission_of(preset)).TIME_LIMIT_STEPS,
            kwargs={"preset": preset},
        )
