"""Trains the runs of a sweep side by side, and sums them up."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from perilune.core import files
from perilune.core.errors import PeriluneError
from perilune.core.notices import log
from perilune.core.outputs import check_outputs
from perilune.runs import sweeps
from perilune.runs.jobs import check_missions, start_run
from perilune.runs.sweeps import Cell, Sweep
from perilune.runs.training import Gallery, Progress
from perilune.runs.workers import Workers, hire


class Options(NamedTuple):
    """What a sweep and a search share."""

    out: Path | None
    overwrite: bool
    workers: int | None
    ray: str | None
    gallery: Gallery | None
    report: Callable[..., object]  # `perilune.report`, which lies in a layer above
    progress: Progress | None


def sweep(cells: list[Cell], seeds: int, options: Options) -> Sweep:
    folder = options.out or sweeps.default_folder(cells[0].config, "sweep")
    check_missions(cell.config for cell in cells)
    with (
        hire(options.workers, options.ray) as workers,
        sweeps.claimed(folder, "sweep"),
        saying_how_to_go_on(folder),
    ):
        check_outputs(folder / sweeps.RESULTS, folder / sweeps.REPORT, overwrite=options.overwrite)
        if not options.overwrite:
            sweeps.refuse_other_runs(folder, cells, seeds)
        result = train_cells(workers, folder, cells, seeds, options)
        files.write(folder / sweeps.RESULTS, f"{result.to_json()}\n".encode())
    return result


def train_cells(
    workers: Workers, folder: Path, cells: list[Cell], seeds: int, options: Options
) -> Sweep:
    tickets = [
        [
            start_run(workers, path, config, anew=options.overwrite, gallery=options.gallery)
            for path, config in cell.runs(folder, seeds).items()
        ]
        for cell in cells
    ]

    every = [ticket for row in tickets for ticket in row]

    def tick() -> None:
        if options.progress:
            state = {
                "progress": sum(ticket.share for ticket in every) / len(every),
                "runs": len(every),
                "ended": sum(ticket.future.done() for ticket in every),
                "failed": sum(ticket.failed for ticket in every),
            }
            options.progress(state)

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
        options.report(result.runs, folder / sweeps.REPORT, overwrite=options.overwrite)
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
