"""Many runs at once, over seeds and a grid of settings."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from perilune.api.arguments import PathLike, Progress, as_path, training_changes
from perilune.core import files
from perilune.core.errors import PeriluneError
from perilune.core.notices import log
from perilune.core.outputs import check_outputs

if TYPE_CHECKING:
    from perilune.runs.sweeps import Cell, Sweep
    from perilune.runs.workers import Workers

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
    from perilune.runs import sweeps
    from perilune.runs.workers import hire

    changes = training_changes(settings, learner, seed, steps, episodes)
    cells = sweeps.plan(mission, changes, grid or {}, seeds)
    folder = as_path(out) if out else sweeps.default_folder(cells[0].config, "sweep")
    sweeps.check_missions(cell.config for cell in cells)
    with hire(workers, ray) as hired, sweeps.claimed(folder, "sweep"), saying_how_to_go_on(folder):
        check_outputs(folder / sweeps.RESULTS, folder / sweeps.REPORT, overwrite=overwrite)
        if not overwrite:
            sweeps.refuse_other_runs(folder, cells, seeds)
        result = train_cells(hired, folder, cells, seeds, overwrite, pictures, progress)
        files.write(folder / sweeps.RESULTS, f"{result.to_json()}\n".encode())
    return result


def train_cells(
    workers: Workers,
    folder: Path,
    cells: list[Cell],
    seeds: int,
    anew: bool,
    pictures: bool,
    progress: Progress | None,
) -> Sweep:
    from perilune.api.jobs import start_run
    from perilune.api.reports import report
    from perilune.runs import sweeps

    tickets = [
        [
            start_run(workers, path, config, anew=anew, pictures=pictures)
            for path, config in cell.runs(folder, seeds).items()
        ]
        for cell in cells
    ]

    every = [ticket for row in tickets for ticket in row]

    def tick() -> None:
        if progress:
            state = {
                "progress": sum(ticket.share for ticket in every) / len(every),
                "runs": len(every),
                "ended": sum(ticket.future.done() for ticket in every),
                "failed": sum(ticket.failed for ticket in every),
            }
            progress(state)

    rows = [
        sweeps.Row.of(cell, [ticket.outcome(tick) for ticket in row])
        for cell, row in zip(cells, tickets, strict=True)
    ]
    tick()
    result = sweeps.Sweep(folder, rows)
    if not result.runs:
        errors = sweeps.reasons(run.error for run in result.failures)
        raise PeriluneError(f"Every run in {folder} failed. {errors}")
    try:
        report(result.runs, folder / sweeps.REPORT, overwrite=anew)
    except PeriluneError as error:  # the table stands without it
        log.warning("There is no report. %s", error)
        return result
    return dataclasses.replace(result, report=folder / sweeps.REPORT)


@contextlib.contextmanager
def saying_how_to_go_on(folder: Path) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        raise KeyboardInterrupt(
            f"Stopped. The runs so far are in {folder}. "
            "To go on, repeat the command, without --overwrite."
        ) from None
