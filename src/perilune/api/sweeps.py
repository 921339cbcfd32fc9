"""Many runs at once, over seeds and a grid of settings."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from perilune.api.arguments import Device, PathLike, Progress, as_path, gallery, training_changes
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
    device: Device | None = None,
    settings: Mapping[str, Any] | None = None,
    out: PathLike | None = None,
    overwrite: bool = False,
    pictures: bool = True,
    workers: int | None = None,
    ray: str | None = None,
    progress: Progress | None = None,
) -> Sweep:
    """Train many seeds, and a grid of settings, in parallel. Ends with a table and a report.

    A grid is as `{"learner.width": [32, 64]}`. Runs that fail are in the result's `failures`; if
    all do, that is an error. The other arguments are as in `train`.

    Args:
        seeds: How many, counting up from `seed`.
        grid: The values of each setting to vary. Every combination is trained.
        out: The folder; otherwise one under runs/. What it already holds is not trained again.
        overwrite: Replace what is in that folder.
        workers: Runs at a time; otherwise one for each core.
        ray: Train on this Ray cluster: its head's HOST:PORT, or auto.
        progress: Is called now and then with a dict whose `progress` runs from 0 to 1.
    """
    from perilune.runs import sweeping, sweeps

    changes = training_changes(settings, learner, seed, steps, episodes, device)
    cells = sweeps.plan(mission, changes, grid or {}, seeds)
    folder = None if out is None else as_path(out)
    options = sweeping.Options(folder, overwrite, workers, ray, gallery(pictures), report, progress)
    return sweeping.sweep(cells, seeds, options)
