"""A run from start to end: train it, judge what it learned, and have its pictures rendered."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

from perilune.runs.config import RunConfig
from perilune.runs.episodes import Episodes, monte_carlo
from perilune.runs.fliers import Flier, flier_in
from perilune.runs.run import POLICY, Run
from perilune.runs.trainer import Row, Trainer

if TYPE_CHECKING:
    from perilune.learners.world_model.scoring import Scorer

Progress = Callable[[Row], None]


class Gallery(Protocol):
    """Renders into a run's folder. The one that there is lies in `reports`, a layer above."""

    def write_flight_pictures(self, flier: Flier, flown: Episodes) -> None: ...

    def write_model_pictures(self, run: Run, scorer: Scorer) -> None: ...


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped the training."""

    def __init__(self, run: Run, saved: bool) -> None:
        state = "Stopped and saved" if saved else "Stopped without saving the latest rounds"
        super().__init__(f"{state}. To go on, run: {run.resume_command}")
        self.run = run


def train(
    config: RunConfig,
    out: str | os.PathLike[str] | None,
    overwrite: bool,
    gallery: Gallery | None,
    progress: Progress | None,
) -> Run:
    config.check_size()
    with contextlib.ExitStack() as closing:
        trainer = Trainer(config, closing)  # first, so that a refusal leaves no folder behind
        return _finish(Run.create(config, out, overwrite), trainer, gallery, progress, 0)


def resume(
    run: Run, gallery: Gallery | None, progress: Progress | None, first_seed: int = 0
) -> Run:
    """Its verdict is on the episodes from `first_seed` on."""
    scenario = run.config.scenario
    if (run.path / POLICY).exists() and not scenario.is_outside:
        scenario = flier_in(scenario, run, None).scenario  # refuses a policy that no longer fits
    else:
        scenario = scenario.with_controller_of(scenario).with_names(run.names)
    config = dataclasses.replace(run.config, scenario=scenario)
    config.write_inputs(run.path)  # a checkpoint names them, and a migration may have added one
    with contextlib.ExitStack() as closing:
        return _finish(run, Trainer(config, closing), gallery, progress, first_seed)


def _finish(
    run: Run, trainer: Trainer, gallery: Gallery | None, progress: Progress | None, first_seed: int
) -> Run:
    scenario, settings = trainer.config.scenario, trainer.settings
    with run.locked():
        try:
            trainer.train(run, progress)
            if settings.trains_model:
                from perilune.runs.prediction import predict

                render = functools.partial(gallery.write_model_pictures, run) if gallery else None
                episodes = scenario.verdict_episodes // 5
                run.save_prediction(predict(run, episodes, first_seed, render))
            if settings.trains_policy:
                flier = Flier(scenario, run.policy, run)
                flown = monte_carlo(
                    scenario, flier.controller, scenario.verdict_episodes, first_seed
                )
                run.save_verdict(dataclasses.replace(flier.verdict(flown), warnings=run.failures))
                if gallery:
                    gallery.write_flight_pictures(flier, flown)
        except KeyboardInterrupt:
            raise Interrupted(run, trainer.is_saved) from None
    return run
