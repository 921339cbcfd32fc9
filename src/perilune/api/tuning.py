"""A search for better settings."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

from perilune.api.arguments import PathLike, Progress, as_path, gallery, training_changes
from perilune.api.reports import report
from perilune.api.sweeps import SEEDS

if TYPE_CHECKING:
    from perilune.runs.search import Tuning

SEEDS_PER_TRIAL, TRIALS = 3, 30


def tune(
    mission: PathLike,
    *,
    trials: int = TRIALS,
    search: Mapping[str, Any] | None = None,
    score: Literal["return", "success"] | None = None,
    seeds: int = SEEDS_PER_TRIAL,
    confirm: int = SEEDS,
    parallel: int | None = None,
    learner: str | None = None,
    seed: int | None = None,
    steps: int | None = None,
    episodes: int | None = None,
    settings: Mapping[str, Any] | None = None,
    out: PathLike | None = None,
    overwrite: bool = False,
    pictures: bool = True,
    workers: int | None = None,
    ray: str | None = None,
    progress: Progress | None = None,
) -> Tuning:
    """Search for better settings, confirm the winner on `confirm` fresh seeds, and write its file.

    In `search`, a list holds a setting's choices, and a tuple its range, as in
    `{"learner.width": [32, 64], "learner.learning_rate": (1e-3, 1e-1, "log")}`.
    """
    from perilune.runs import sweeping, tuning

    changes = training_changes(settings, learner, seed, steps, episodes)
    options = sweeping.Options(
        as_path(out) if out else None, overwrite, workers, ray, gallery(pictures), report, progress
    )
    size = tuning.Size(trials, seeds, confirm, parallel)
    return tuning.tune(mission, changes, search or {}, score, size, options)
