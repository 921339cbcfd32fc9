"""A search for better settings."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

from perilune.api.arguments import Device, PathLike, Progress, as_path, gallery, training_changes
from perilune.api.reports import report
from perilune.api.sweeps import SEEDS

if TYPE_CHECKING:
    from perilune.runs.search import Tuning


def tune(
    mission: PathLike,
    *,
    trials: int = 30,
    search: Mapping[str, Any] | None = None,
    score: Literal["return", "success"] | None = None,
    seeds: int = 3,
    confirm: int = SEEDS,
    parallel: int | None = None,
    learner: str | None = None,
    seed: int | None = None,
    steps: int | None = None,
    episodes: int | None = None,
    device: Device | None = None,
    settings: Mapping[str, Any] | None = None,
    out: PathLike | None = None,
    overwrite: bool = False,
    pictures: bool = True,
    workers: int | None = None,
    ray: str | None = None,
    progress: Progress | None = None,
) -> Tuning:
    """Search for better settings, confirm them on fresh seeds, and write a file to train from.

    In `search`, a list holds a setting's choices, and a tuple its range, as in
    `{"learner.width": [32, 64], "learner.learning_rate": (1e-3, 1e-1, "log")}`.
    The other arguments are as in `sweep`.

    Args:
        trials: How many sets of values to try.
        search: The choices or the range of each setting to vary; otherwise the learner's rates,
            discount and exploration are varied.
        score: What to raise; otherwise the return, or the success rate if the mission's own
            settings are varied.
        seeds: For each trial that is not pruned.
        confirm: Fresh seeds for the winner, and for the untuned settings beside it.
        parallel: Trials under way at a time; otherwise twice the workers.
    """
    from perilune.runs import sweeping, tuning

    changes = training_changes(settings, learner, seed, steps, episodes, device)
    folder = None if out is None else as_path(out)
    options = sweeping.Options(folder, overwrite, workers, ray, gallery(pictures), report, progress)
    size = tuning.Size(trials, seeds, confirm, parallel)
    return tuning.tune(mission, changes, search or {}, score, size, options)
