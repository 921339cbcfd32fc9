"""From what a caller names to a path, a scenario, and who flies it."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from perilune.core.errors import InputError

if TYPE_CHECKING:
    from perilune.runs.config import RunConfig
    from perilune.sim.controller import Controller
    from perilune.sim.scenario import Scenario


PathLike = str | os.PathLike[str]
Progress = Callable[[dict[str, Any]], None]


def as_path(given: PathLike) -> Path:
    return Path(given).expanduser()


def training_changes(
    settings: Mapping[str, Any] | None,
    learner: str | None,
    seed: int | None,
    steps: int | None,
    episodes: int | None,
) -> dict[str, Any]:
    """`settings`, with the options of `train` that are given laid over them."""
    given = {
        "learner.name": learner,
        "seed": seed,
        "learner.steps": steps,
        "learner.episodes": episodes,
    }
    return {**(settings or {}), **{key: value for key, value in given.items() if value is not None}}


def config_of(named: PathLike, changes: Mapping[str, Any]) -> RunConfig:
    """Of a mission, or of a run."""
    from perilune.runs.config import configure
    from perilune.runs.run import CONFIG

    saved = as_path(named) / CONFIG
    return configure(saved if saved.is_file() else named, changes)


def scenario_of(named: PathLike, changes: Mapping[str, Any]) -> Scenario:
    from perilune.sim.loading import RUN_KEYS

    if unused := [key for key in changes if key.partition(".")[0] in RUN_KEYS]:
        raise InputError(f"'{unused[0]}' is a setting of training, and would change nothing here.")
    return config_of(named, changes).scenario


def flier_of(
    named: PathLike, pilot: str | None, changes: Mapping[str, Any], nominal: bool = False
) -> tuple[Scenario, Controller]:
    """The mission, and who flies it: a run's policy, or a scripted pilot."""
    from perilune.runs.run import CONFIG, Run
    from perilune.sim.loading import is_mission

    if pilot is None and is_mission(named) and not (as_path(named) / CONFIG).is_file():
        raise InputError(f"{named} is a mission. Give a run's folder, or name a scripted --pilot.")
    run = Run(named) if pilot is None else None
    scenario = scenario_of(named, changes)
    if nominal and not scenario.settings.for_nominal:
        raise InputError(f"The mission '{scenario.kind}' has no dispersions to turn off.")
    extra = scenario.settings.for_nominal if nominal else {}
    if pilot is not None:  # which reads the instruments, and no frames
        blind = {"camera.enabled": False} if scenario.camera else {}
        extra = extra | scenario.settings.for_pilots | blind
    if extra:
        scenario = scenario_of(named, {**changes, **extra})
    if run:
        scenario = scenario.with_controller_of(run.config.scenario)
    if run is None:
        return scenario, scenario.pilot(pilot or "")
    if (policy := run.policy.for_spaces(*scenario.spaces)) is None:
        raise InputError(
            f"The policy in {run.path} has other observations or actions than these settings give."
        )
    return scenario, policy
