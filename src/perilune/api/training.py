"""Training, and loading what was trained."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from perilune.api.arguments import PathLike, Progress, as_path, training_changes

if TYPE_CHECKING:
    from perilune.learners.policy import Policy
    from perilune.runs.run import Run
    from perilune.runs.training import Trainer
    from perilune.sim.scenario import Scenario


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
    from perilune.runs.config import configure
    from perilune.runs.run import Run
    from perilune.runs.training import Trainer

    config = configure(mission, training_changes(settings, learner, seed, steps, episodes))
    config.check_size()
    with contextlib.ExitStack() as closing:
        trainer = Trainer(config, closing)  # first, so that a refusal leaves no folder behind
        return _finish(Run.create(config, out, overwrite), trainer, pictures, progress)


def resume(run: PathLike, *, pictures: bool = True, progress: Progress | None = None) -> Run:
    """Take a stopped run to its end."""
    from perilune.runs.run import Run
    from perilune.runs.training import Trainer

    opened = Run(run)
    with contextlib.ExitStack() as closing:
        return _finish(opened, Trainer(opened.config, closing), pictures, progress)


def _finish(run: Run, trainer: Trainer, pictures: bool, progress: Progress | None) -> Run:
    from perilune.runs.training import Interrupted

    with run.locked():
        try:
            trainer.train(run, progress)
            judge = _judge_policy if trainer.settings.trains_policy else _judge_model
            judge(run, trainer.config.scenario, pictures)
        except KeyboardInterrupt:
            raise Interrupted(run, trainer.is_saved) from None
    return run


def _judge_policy(run: Run, scenario: Scenario, pictures: bool) -> None:
    from perilune.runs.episodes import monte_carlo
    from perilune.runs.verdict import Verdict

    flown = monte_carlo(scenario, run.policy, scenario.verdict_episodes, 0)
    run.save_verdict(Verdict.of(flown))
    if pictures:
        from perilune.reports.gallery import write_pictures

        write_pictures(run, flown)


def _judge_model(run: Run, scenario: Scenario, pictures: bool) -> None:
    from perilune.api.prediction import predict
    from perilune.runs.run import PREDICTION_SHEET

    episodes = scenario.verdict_episodes // 5
    scores = predict(run, out=run.path / PREDICTION_SHEET if pictures else None, episodes=episodes)
    run.save_prediction(scores)


def load_policy(run: PathLike) -> Policy:
    """The best policy of a run, or the one in a `policy.safetensors`. It needs only NumPy."""
    from perilune.runs.run import Run, load_policy_file

    return load_policy_file(as_path(run)) if as_path(run).is_file() else Run(run).policy
