"""Training, and loading what was trained."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from perilune.api.arguments import PathLike, Progress, as_path, gallery, training_changes

if TYPE_CHECKING:
    from perilune.learners.policy import Policy
    from perilune.runs.run import Run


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
    from perilune.runs import training
    from perilune.runs.config import configure

    config = configure(mission, training_changes(settings, learner, seed, steps, episodes))
    return training.train(config, out, overwrite, gallery(pictures), progress)


def resume(run: PathLike, *, pictures: bool = True, progress: Progress | None = None) -> Run:
    """Take a stopped run to its end."""
    from perilune.runs import training
    from perilune.runs.run import Run

    return training.resume(Run(run), gallery(pictures), progress)


def load_policy(run: PathLike) -> Policy:
    """The best policy of a run, or the one in a `policy.safetensors`. It needs only NumPy."""
    from perilune.runs.run import load_policy

    return load_policy(as_path(run))
