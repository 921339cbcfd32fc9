"""Finds the missions and their presets, without loading any simulator."""

import functools
import importlib
from pathlib import Path

import gymnasium

from perilune.sim.blueprint import Blueprint, Folder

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


def folder(mission: str) -> Folder:
    return importlib.import_module(f"perilune.missions.{mission}").FOLDER


def blueprint(mission: str) -> Blueprint:
    if ":" in mission:  # a user's own
        from perilune.sim.definition import find

        return find(mission)
    return folder(mission)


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
            max_episode_steps=folder(mission_of(preset)).time_limit_steps,
            kwargs={"preset": preset},
        )
