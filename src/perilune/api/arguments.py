"""From what a caller names to a path, a scenario, and who flies it."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gymnasium import spaces

from perilune.core.errors import InputError

if TYPE_CHECKING:
    from perilune.experiment.evaluation import Act
    from perilune.missions.scenario import Scenario


PathLike = str | os.PathLike[str]
Progress = Callable[[dict[str, Any]], None]


def as_path(given: PathLike) -> Path:
    return Path(given).expanduser()


def scenario_of(named: PathLike, changes: Mapping[str, Any]) -> Scenario:
    """Of a mission, or of a run."""
    from perilune.experiment.config import configure
    from perilune.experiment.run import CONFIG
    from perilune.missions.loading import RUN_KEYS

    if unused := [key for key in changes if key.partition(".")[0] in RUN_KEYS]:
        raise InputError(f"'{unused[0]}' is a setting of training, and would change nothing here.")
    saved = as_path(named) / CONFIG
    return configure(saved if saved.is_file() else named, changes).scenario


def flier_of(
    named: PathLike, pilot: str | None, changes: Mapping[str, Any], nominal: bool = False
) -> tuple[Scenario, Act]:
    """The mission, and who flies it: a run's policy, or a scripted pilot."""
    from perilune.experiment.run import CONFIG, Run
    from perilune.missions.loading import is_mission

    if pilot is None and is_mission(named) and not (as_path(named) / CONFIG).is_file():
        raise InputError(f"{named} is a mission. Give a run's folder, or name a scripted --pilot.")
    run = Run(named) if pilot is None else None
    scenario = scenario_of(named, changes)
    if extra := scenario.changes_for(piloted=pilot is not None, nominal=nominal):
        scenario = scenario_of(named, {**changes, **extra})
    if run is None:
        return scenario, scenario.pilot(pilot or "")
    policy = run.policy
    with contextlib.closing(scenario.simulator(1, resets=False)) as simulator:
        needed = spaces.flatdim(simulator.observation_space), simulator.action_space
    if (spaces.flatdim(policy.observation_space), policy.action_space) != needed:
        raise InputError(
            f"The policy in {run.path} has other observations or actions than these settings give."
        )
    return scenario, policy.act
