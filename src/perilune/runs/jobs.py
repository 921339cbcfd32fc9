"""Runs that are trained in other processes."""

import contextlib
import dataclasses
import functools
import time
from collections.abc import Callable, Iterable
from concurrent import futures
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium

from perilune.core import files
from perilune.core.errors import InputError, PeriluneError
from perilune.runs.config import RunConfig
from perilune.runs.run import FAILURE, TIMELINE, Run
from perilune.runs.sweeps import Outcome, holds
from perilune.runs.training import Gallery, resume
from perilune.runs.workers import Job, JobError, Tell, Workers
from perilune.sim.catalogue import GYM_PREFIX
from perilune.sim.scenario import Scenario

TELL_EVERY_S = 0.2


class Ticket(NamedTuple):
    """A run that has been asked for."""

    seed: int
    job: Job
    future: futures.Future[None]

    @property
    def share(self) -> float:
        return 1.0 if self.future.done() else self.job.share

    @property
    def failed(self) -> bool:
        return self.future.done() and self.future.exception() is not None

    def outcome(self, tick: Callable[[], None]) -> Outcome:
        """Waits for it, and calls `tick` now and then."""
        while not futures.wait([self.future], TELL_EVERY_S).done:
            tick()
        path = self.job.folder
        try:
            self.future.result()
            return Outcome(path, self.seed, verdict=Run(path).verdict)
        except JobError as error:
            details = "\n".join([str(error), *getattr(error, "__notes__", ())])
            files.write(path / FAILURE, f"{details}\n".encode())
            return Outcome(path, self.seed, error=str(error))


def start_run(
    workers: Workers,
    path: Path,
    config: RunConfig,
    *,
    anew: bool = False,
    gallery: Gallery | None = None,
    first_seed: int = 0,
) -> Ticket:
    """Train the run at `path` to its end, from wherever it is. One of other settings is replaced.

    Its verdict is on the episodes from `first_seed` on.
    """
    run = Run.create(config, path, True) if anew or not holds(path, config) else Run(path)
    (path / FAILURE).unlink(missing_ok=True)
    work = functools.partial(_train, gallery, first_seed)
    job = Job(with_environment(config.scenario, work), path, config.learner.device == "gpu")
    with contextlib.suppress(PeriluneError):  # it is unfinished
        if run.verdict and (not gallery or (path / TIMELINE).exists()):
            finished: futures.Future[None] = futures.Future()
            finished.set_result(None)
            return Ticket(config.seed, job, finished)
    return Ticket(config.seed, job, workers.submit(job))


def _train(gallery: Gallery | None, first_seed: int, folder: Path, tell: Tell) -> None:
    told_s = 0.0

    def progress(row: dict[str, Any]) -> None:
        nonlocal told_s
        if time.monotonic() >= told_s + TELL_EVERY_S:
            told_s = time.monotonic()
            tell(row["progress"])

    resume(Run(folder), gallery, progress, first_seed)


def with_environment(scenario: Scenario, work: Callable[..., Any]) -> Callable[..., Any]:
    """A worker must also know an environment that the user's script has registered."""
    spec = gymnasium.registry.get(scenario.kind.removeprefix(GYM_PREFIX))
    return functools.partial(_registered, spec, work) if spec else work


def _registered(spec: Any, work: Callable[..., Any], *arguments: Any) -> Any:
    gymnasium.registry[spec.id] = spec
    return work(*arguments)


def check_importable(kind: str) -> None:
    if kind.startswith("__main__:"):
        raise InputError(
            f"{kind}: workers do not run your script. Define the mission in a module of its own."
        )


def check_trainable(config: RunConfig) -> RunConfig:
    if not config.learner.trains_policy:
        raise InputError("These settings train a model and no policy, so there is none to score.")
    config.check_size()
    return config


def check_missions(configs: Iterable[RunConfig]) -> None:
    """Refuses an impossible mission here and once, rather than in every run."""
    distinct: dict[str, Scenario] = {}
    for config in configs:
        scenario = distinct.setdefault(repr(config.tables() | {"learner": 0}), config.scenario)
        check_importable(scenario.kind)
        check_trainable(dataclasses.replace(config, scenario=scenario))
    for scenario in distinct.values():
        scenario.simulator(1, resets=False).close()
