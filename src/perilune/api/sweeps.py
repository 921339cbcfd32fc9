"""Many runs at once: a sweep over seeds and settings, and a search for better settings."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from perilune.api.arguments import PathLike, Progress, as_path, training_changes
from perilune.core import files
from perilune.core.errors import InputError, PeriluneError, import_extra
from perilune.core.notices import log

if TYPE_CHECKING:
    from perilune.experiment.config import RunConfig
    from perilune.experiment.search import Start, Trial, Tuning
    from perilune.experiment.sweeps import Cell, Sweep
    from perilune.experiment.workers import Workers

SEEDS, SEEDS_PER_TRIAL, TRIALS = 5, 3, 30
# A search trains and scores far from the seeds that people type, so that those stay fresh.
SEARCH_SEED, SCORING_STREAM = 1_000_000, 2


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
    from perilune.experiment import sweeps
    from perilune.experiment.workers import hire

    changes = training_changes(settings, learner, seed, steps, episodes)
    cells = sweeps.plan(mission, changes, grid or {}, seeds)
    folder = as_path(out) if out else sweeps.default_folder(cells[0].config, "sweep")
    sweeps.check_missions(cell.config for cell in cells)
    with hire(workers, ray) as hired, sweeps.claimed(folder, "sweep"), _saying_how_to_go_on(folder):
        if not overwrite:
            sweeps.refuse_other_runs(folder, cells, seeds)
        result = _train_cells(hired, folder, cells, seeds, overwrite, pictures, progress)
        files.write(folder / sweeps.RESULTS, f"{result.to_json()}\n".encode())
    return result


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
    from perilune.core.simulator import hash_seed
    from perilune.experiment import search as searching
    from perilune.experiment import search_space, sweeps
    from perilune.experiment.config import configure
    from perilune.experiment.workers import hire

    changes = training_changes(settings, learner, seed, steps, episodes)

    def configured(varied: Mapping[str, Any]) -> RunConfig:
        return configure(mission, {**changes, **varied})

    own = configured({})
    sweeps.check_count("trials", trials, searching.MAX_TRIALS)
    sweeps.check_count("parallel", 1 if parallel is None else parallel, searching.MAX_TRIALS)
    sweeps.check_count("seeds", seeds, sweeps.MAX_SEEDS)
    sweeps.check_count("confirm", confirm, sweeps.MAX_SEEDS)
    sweeps.check_seeds(own, SEARCH_SEED + seeds)
    sweeps.check_varied(search or {}, changes)
    space = search_space.check_space(search or {}, configured)
    field = searching.score_field(score, space)
    optuna = import_extra("optuna", "cluster", "A search")
    sweeps.check_missions([own])
    space = space or search_space.default_space(own, changes)

    folder = as_path(out) if out else sweeps.default_folder(own, "tune")
    with (
        hire(workers, ray) as hired,
        sweeps.claimed(folder, "tune") as marker,
        _saying_how_to_go_on(folder),
    ):
        if overwrite:
            searching.clear(marker)
        definition = {"settings": own.tables(), "space": space, "score": field, "seeds": seeds}
        # Twice the workers, so that none is idle while the search waits for its oldest run.
        parallel = searching.keep_definition(marker, definition, parallel, 2 * hired.count)
        study = searching.Search(optuna, space, own.tables(), hash_seed(own.seed))
        start = _starter(hired, folder / searching.TRIALS, configured, field)
        ended: list[Trial] = []
        tell = progress or (lambda _: None)
        tell({"progress": 0.0, "trials": trials, "ended": 0})
        for trial in study.run(trials, seeds, parallel, start):
            ended.append(trial)
            tell({"progress": len(ended) / trials, "trials": trials, "ended": len(ended)})
        ended.sort(key=lambda trial: trial.number)

        winner = searching.winner(ended)
        cells = [sweeps.Cell("tuned", winner.settings, configured(winner.settings))]
        cells[0].config.write(folder / searching.BEST)
        if cells[0].config.tables() != own.tables():
            cells.append(sweeps.Cell("untuned", {}, own))
        confirmation = _train_cells(
            hired, folder / searching.CONFIRMATION, cells, confirm, False, pictures, progress
        )
        result = searching.Tuning(
            folder, folder / searching.BEST, field, winner, ended, confirmation
        )
        files.write(folder / sweeps.RESULTS, f"{result.to_json()}\n".encode())
    return result


def _train_cells(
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
    from perilune.experiment import sweeps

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
        report(result.runs, folder / sweeps.REPORT)
    except PeriluneError as error:  # the table stands without it
        log.warning("There is no report. %s", error)
        return result
    return dataclasses.replace(result, report=folder / sweeps.REPORT)


def _starter(
    workers: Workers, folder: Path, configured: Callable[[Mapping[str, Any]], RunConfig], field: str
) -> Start:
    """How a search trains a trial on one seed. Trials of equal settings share their runs."""
    from perilune.api.jobs import Ticket, start_run
    from perilune.core.simulator import hash_seed
    from perilune.experiment.search import TrialError
    from perilune.experiment.sweeps import check_judged

    tickets: dict[tuple[str, int], Ticket | InputError] = {}

    def start(trial: Trial, index: int) -> Callable[[], float]:
        if (key := (repr(trial.settings), index)) not in tickets:
            try:
                config = check_judged(configured(trial.settings))
            except InputError as error:  # values that are valid apart, but not together
                tickets[key] = error
            else:
                scored_from = hash_seed(config.seed, SCORING_STREAM)
                config = dataclasses.replace(config, seed=config.seed + SEARCH_SEED + index)
                path = folder / str(trial.number) / f"seed-{config.seed}"
                tickets[key] = start_run(workers, path, config, scored_from=scored_from)
        return lambda: score(tickets[key])

    def score(ticket: Ticket | InputError) -> float:
        if isinstance(ticket, InputError):
            raise TrialError(ticket)
        if (outcome := ticket.outcome(lambda: None)).error:
            raise TrialError(outcome.error)
        if (value := getattr(outcome.verdict, field)) is None:
            raise InputError("This environment has no notion of success. Give --score return.")
        return value

    return start


@contextlib.contextmanager
def _saying_how_to_go_on(folder: Path) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        raise KeyboardInterrupt(
            f"Stopped. The runs so far are in {folder}. "
            "To go on, repeat the command, without --overwrite."
        ) from None
