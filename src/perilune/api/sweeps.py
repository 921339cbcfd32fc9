"""Many runs at once, over seeds and a grid of settings."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from perilune.api.arguments import PathLike, Progress, as_path, gallery, training_changes
from perilune.api.reports import report

if TYPE_CHECKING:
    from perilune.runs.sweeps import Sweep

SEEDS = 5


def sweep(
    mission: PathLike,
    *,
    seeds: int = SEEDS,
    grid: Mapping[str, Iterable[Any]] | None = None,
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
) -> Sweep:
    """Train `seeds` seeds, from `seed` up, of every combination in `grid`, in parallel.

    A grid is as `{"learner.width": [32, 64]}`. Runs that `out` already holds are taken up where
    they stopped. Those that fail are in the result's `failures`; if all do, that is an error.
    """
    from perilune.runs import sweeping, sweeps

    changes = training_changes(settings, learner, seed, steps, episodes)
    cells = sweeps.plan(mission, changes, grid or {}, seeds)
    options = sweeping.Options(
        as_path(out) if out else None, overwrite, workers, ray, gallery(pictures), report, progress
    )
    return sweeping.sweep(cells, seeds, options)
