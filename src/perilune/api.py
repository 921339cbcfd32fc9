"""The public functions. Each imports what it needs when called, so that start-up stays quick."""

from __future__ import annotations

import contextlib
import dataclasses
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from gymnasium import spaces

from perilune.core.errors import InputError, PeriluneError
from perilune.core.notices import log
from perilune.experiment.runtime import tune_jax

if TYPE_CHECKING:
    from perilune.experiment.evaluation import Act
    from perilune.experiment.run import Run
    from perilune.experiment.training import Trainer
    from perilune.experiment.verdict import Verdict
    from perilune.learners.policy import Policy
    from perilune.missions.scenario import Scenario

__all__ = ["evaluate", "load_policy", "optimum", "replay", "resume", "train", "tune_jax"]

PathLike = str | os.PathLike[str]
Progress = Callable[[dict[str, Any]], None]


def train(
    mission: PathLike,
    *,
    learner: str | None = None,
    seed: int | None = None,
    steps: int | None = None,
    episodes: int | None = None,
    settings: Mapping[str, Any] | None = None,
    out: PathLike | None = None,
    overwrite: bool = False,
    pictures: bool = True,
    progress: Progress | None = None,
) -> Run:
    """Learn to fly a preset, a TOML file or `gym:ID`, and return the finished run.

    `settings` changes any setting, as in `{"learner.width": 64}`. The run goes to `out`, or to a
    new folder under `runs/`. `progress` is called with each round's line of metrics.
    """
    from perilune.experiment.config import configure
    from perilune.experiment.run import Run
    from perilune.experiment.training import Trainer

    given = {
        "learner.name": learner,
        "seed": seed,
        "learner.steps": steps,
        "learner.episodes": episodes,
    }
    changes = {
        **(settings or {}),
        **{key: value for key, value in given.items() if value is not None},
    }
    config = configure(mission, changes)
    with contextlib.ExitStack() as closing:
        trainer = Trainer(config, closing)  # first, so that a refusal leaves no folder behind
        return _finish(Run.create(config, out, overwrite), trainer, pictures, progress)


def resume(run: PathLike, *, pictures: bool = True, progress: Progress | None = None) -> Run:
    """Take a stopped run to its end."""
    from perilune.experiment.run import Run
    from perilune.experiment.training import Trainer

    opened = Run(run)
    with contextlib.ExitStack() as closing:
        return _finish(opened, Trainer(opened.config, closing), pictures, progress)


def _finish(run: Run, trainer: Trainer, pictures: bool, progress: Progress | None) -> Run:
    from perilune.experiment.evaluation import fly
    from perilune.experiment.training import Interrupted

    with run.locked():
        try:
            trainer.train(run, progress)
            scenario = trainer.config.scenario
            episodes = scenario.verdict_episodes
            with contextlib.closing(scenario.simulator(episodes, resets=False)) as simulator:
                flown = fly(simulator, run.policy.act, episodes, 0)
            run.save_verdict(flown.verdict)
            if pictures:
                from perilune.outputs.gallery import write_pictures

                write_pictures(run, flown)
        except KeyboardInterrupt:
            raise Interrupted(run, trainer.is_saved) from None
    return run


def load_policy(run: PathLike) -> Policy:
    """The best policy of a run, or the one in a `policy.safetensors`. It needs only NumPy."""
    from perilune.experiment.run import Run, load_policy_file

    return load_policy_file(_path(run)) if _path(run).is_file() else Run(run).policy


def evaluate(
    run: PathLike,
    *,
    pilot: str | None = None,
    episodes: int | None = None,
    seed: int = 0,
    simulator: Literal["perilune", "gymnasium"] = "perilune",
    settings: Mapping[str, Any] | None = None,
    nominal: bool = False,
    optimum: bool = False,
    trajectories: PathLike | None = None,
) -> Verdict:
    """Fly a run's policy, or a mission's scripted `pilot`. Episode k has `seed + k`.

    `settings` changes the mission for this evaluation. `nominal` turns its dispersions off.
    `optimum` adds the gap to the best possible flights. `trajectories` names a CSV file to write.
    """
    from perilune import optimal
    from perilune.experiment.evaluation import check_episodes, fly

    if simulator not in ("perilune", "gymnasium"):
        raise InputError(f"simulator must be 'perilune' or 'gymnasium', not {simulator!r}.")
    if trajectories and simulator == "gymnasium":
        raise InputError("Trajectories are written from perilune's own simulator only.")
    if trajectories and Path(trajectories).suffix.lower() != ".csv":
        raise InputError(f"{trajectories}: the name of a trajectory file must end in .csv.")
    scenario, act = _flier(run, pilot, settings or {}, nominal)
    solver = optimal.solver(scenario) if optimum else None
    episodes = scenario.verdict_episodes if episodes is None else episodes
    check_episodes(episodes, seed)
    if trajectories:
        from perilune.experiment.flights import write_trajectories

        write_trajectories(_path(trajectories), scenario, act, episodes, seed)
    if simulator == "gymnasium":
        batch = scenario.reference_simulator(episodes)
    else:
        batch = scenario.simulator(episodes, resets=False)
    with contextlib.closing(batch):
        flown = fly(batch, act, episodes, seed)
    try:
        if solver and flown.succeeded.any():
            return dataclasses.replace(
                flown.verdict, **solver.gaps(seed, flown.succeeded, flown.metrics)
            )
    except PeriluneError as error:  # the scores stand without it
        log.warning("There is no gap to give. %s", error)
    return flown.verdict


def optimum(mission: PathLike, *, settings: Mapping[str, Any] | None = None) -> dict[str, float]:
    """The least-propellant flight of a mission's nominal vehicle, as a point mass."""
    from perilune import optimal

    return optimal.solver(_scenario(mission, settings or {})).nominal().figures


def replay(
    run: PathLike,
    out: PathLike,
    *,
    pilot: str | None = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
) -> str:
    """Draw the episode of `seed` as a GIF, an MP4, or a PNG of its path. Returns its outcome."""
    from perilune.experiment.evaluation import check_episodes
    from perilune.outputs.replay import check_suffix, write_replay

    check_episodes(1, seed)
    check_suffix(Path(out))
    scenario, act = _flier(run, pilot, settings or {})
    from perilune.experiment.flights import record

    (flight,) = record(scenario, act, 1, seed)
    write_replay(_path(out), flight, scenario.footage(flight))
    return flight.outcome


def _path(given: PathLike) -> Path:
    return Path(given).expanduser()


def _scenario(named: PathLike, changes: Mapping[str, Any]) -> Scenario:
    """Of a mission, or of a run."""
    from perilune.experiment.config import configure
    from perilune.experiment.run import CONFIG
    from perilune.missions.loading import RUN_KEYS

    if unused := [key for key in changes if key.partition(".")[0] in RUN_KEYS]:
        raise InputError(f"'{unused[0]}' is a setting of training, and would change nothing here.")
    saved = _path(named) / CONFIG
    return configure(saved if saved.is_file() else named, changes).scenario


def _flier(
    named: PathLike, pilot: str | None, changes: Mapping[str, Any], nominal: bool = False
) -> tuple[Scenario, Act]:
    """The mission, and who flies it: a run's policy, or a scripted pilot."""
    from perilune.experiment.run import CONFIG, Run
    from perilune.missions.loading import is_mission

    if pilot is None and is_mission(named) and not (_path(named) / CONFIG).is_file():
        raise InputError(f"{named} is a mission. Give a run's folder, or name a scripted --pilot.")
    run = Run(named) if pilot is None else None
    scenario = _scenario(named, changes)
    if extra := scenario.changes_for(piloted=pilot is not None, nominal=nominal):
        scenario = _scenario(named, {**changes, **extra})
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
