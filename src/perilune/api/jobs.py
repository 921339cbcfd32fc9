"""The work that is handed to other processes: training a run, and flying episodes."""

import contextlib
import dataclasses
import functools
import shutil
import tempfile
import time
from collections.abc import Callable
from concurrent import futures
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium

from perilune.api.arguments import PathLike, as_path, config_of, flier_of
from perilune.api.evaluation import evaluate
from perilune.api.training import resume
from perilune.core import files
from perilune.core.errors import PeriluneError
from perilune.runs.config import RunConfig
from perilune.runs.episodes import Episodes, monte_carlo
from perilune.runs.run import FAILURE, POLICY, TIMELINE, Run
from perilune.runs.sweeps import Outcome, check_importable, holds
from perilune.runs.workers import Job, JobError, Tell, Workers, hire
from perilune.sim.catalogue import GYM_PREFIX
from perilune.sim.scenario import Scenario

TELL_EVERY_S = 0.2
PARTS_PER_WORKER = 4  # of an evaluation, so that a slow node holds up little
MAX_PART_EPISODES = 100_000  # what comes back must fit in a small object store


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
    pictures: bool = False,
    scored_from: int | None = None,
) -> Ticket:
    """Train the run at `path` to its end, from wherever it is. One of other settings is replaced.

    With `scored_from`, its verdict is on the episodes from that seed on.
    """
    run = Run.create(config, path, True) if anew or not holds(path, config) else Run(path)
    (path / FAILURE).unlink(missing_ok=True)
    work = functools.partial(_train, pictures, scored_from)
    job = Job(_with_environment(config.scenario, work), path, config.learner.device == "gpu")
    with contextlib.suppress(PeriluneError):  # it is unfinished
        if run.verdict and (not pictures or (path / TIMELINE).exists()):
            finished: futures.Future[None] = futures.Future()
            finished.set_result(None)
            return Ticket(config.seed, job, finished)
    return Ticket(config.seed, job, workers.submit(job))


def _train(pictures: bool, scored_from: int | None, folder: Path, tell: Tell) -> None:
    from perilune.runs.training import Trainer

    told_s = 0.0

    def progress(row: dict[str, Any]) -> None:
        nonlocal told_s
        if time.monotonic() >= told_s + TELL_EVERY_S:
            told_s = time.monotonic()
            tell(row["progress"])

    if scored_from is None:
        resume(folder, pictures=pictures, progress=progress)
        return
    run = Run(folder)
    with contextlib.ExitStack() as closing, run.locked():
        Trainer(run.config, closing).train(run, progress)
        run.save_verdict(evaluate(run, seed=scored_from))


def _with_environment(scenario: Scenario, work: Callable[..., Any]) -> Callable[..., Any]:
    """A worker must also know an environment that the user's script has registered."""
    spec = gymnasium.registry.get(scenario.kind.removeprefix(GYM_PREFIX))
    return functools.partial(_registered, spec, work) if spec else work


def _registered(spec: Any, work: Callable[..., Any], *arguments: Any) -> Any:
    gymnasium.registry[spec.id] = spec
    return work(*arguments)


def fly_on_cluster(
    address: str,
    named: PathLike,
    scenario: Scenario,
    pilot: str | None,
    episodes: int,
    seed: int,
    *,
    reference: bool = False,
) -> Episodes:
    """As `monte_carlo`, in parts. An episode depends on its seed alone, so they add up to it."""
    check_importable(scenario.kind)
    config = config_of(named, {})
    with tempfile.TemporaryDirectory(prefix="perilune-") as scratch, hire(None, address) as workers:
        folder = Run.create(dataclasses.replace(config, scenario=scenario), scratch, False).path
        if pilot is None:
            shutil.copyfile(as_path(named) / POLICY, folder / POLICY)
        size = min(-(-episodes // (PARTS_PER_WORKER * workers.count)), MAX_PART_EPISODES)
        works = (
            functools.partial(_fly, pilot, reference, min(size, episodes - first), seed + first)
            for first in range(0, episodes, size)
        )
        asked = [workers.submit(Job(_with_environment(scenario, work), folder)) for work in works]
        parts = [future.result() for future in asked]
    return Episodes.joined(parts)


def _fly(
    pilot: str | None, reference: bool, episodes: int, seed: int, folder: Path, _: Tell
) -> Episodes:
    return monte_carlo(*flier_of(folder, pilot, {}), episodes, seed, reference=reference)
