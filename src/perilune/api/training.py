"""Training, and loading what was trained."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from perilune.api.arguments import Device, PathLike, Progress, as_path, gallery, training_changes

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
    device: Device | None = None,
    settings: Mapping[str, Any] | None = None,
    out: PathLike | None = None,
    overwrite: bool = False,
    pictures: bool = True,
    progress: Progress | None = None,
) -> Run:
    """Learn to fly a mission.

    Args:
        mission: A preset's name, a TOML file, gym:ID for a Gymnasium environment, or module:name.
        learner: A learner's name, in place of the mission's own.
        seed: Of the training; 0 unless the file gives one.
        steps: Train for this many decisions, summed over the slots.
        episodes: Train for this many episodes.
        device: For the networks; auto, which picks the quicker, unless the file says otherwise.
        settings: Changes any setting, as in `{"learner.width": 64}`.
        out: The run's folder; otherwise a new one under runs/.
        overwrite: Replace the run that is in that folder.
        pictures: Render the learning curve and a flight.
        progress: Is called with each round's line of metrics.
    """
    from perilune.runs import training
    from perilune.runs.config import configure

    config = configure(mission, training_changes(settings, learner, seed, steps, episodes, device))
    return training.train(config, out, overwrite, gallery(pictures), progress)


def resume(run: PathLike, *, pictures: bool = True, progress: Progress | None = None) -> Run:
    """Take a stopped run to its end.

    The keywords are as in `train`.

    Args:
        run: The run's folder.
    """
    from perilune.runs import training
    from perilune.runs.run import Run

    return training.resume(Run(run), gallery(pictures), progress)


def load_policy(run: PathLike) -> Policy:
    """The best policy of a run, or the one in a `policy.safetensors`. It needs only NumPy."""
    from perilune.runs.run import load_policy

    return load_policy(as_path(run))
