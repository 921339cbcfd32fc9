"""From what a caller names to a path, a scenario, and who flies it."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from perilune.core.errors import InputError

if TYPE_CHECKING:
    from perilune.experiment.evaluation import Act
    from perilune.missions.scenario import Scenario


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
    with contextlib.closing(scenario.simulator(1, resets=False)) as simulator:
        policy = run.policy.for_spaces(simulator.observation_space, simulator.action_space)
    if policy is None:
        raise InputError(
            f"The policy in {run.path} has other observations or actions than these settings give."
        )
    return scenario, policy.act
