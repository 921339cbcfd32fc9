"""Runs a search's trials, and confirms its winner on fresh seeds."""

import dataclasses
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from perilune.core import files
from perilune.core.errors import InputError, check_count, import_extra
from perilune.core.outputs import check_outputs
from perilune.runs import search as searching
from perilune.runs import search_space, sweeps
from perilune.runs.config import RunConfig, configure
from perilune.runs.jobs import Ticket, check_missions, check_trainable, start_run
from perilune.runs.search import Start, Trial, TrialError, Tuning
from perilune.runs.sweeping import Options, saying_how_to_go_on, train_cells
from perilune.runs.workers import Workers, hire
from perilune.sim.simulator import hash_seed

# A search trains and scores far from the seeds that people type, so that those stay fresh.
SEARCH_SEED, SCORING_STREAM = 1_000_000, 2


class Size(NamedTuple):
    trials: int
    seeds: int  # of each trial
    confirm: int  # the winner's
    parallel: int | None  # trials at once


def tune(
    mission: str | os.PathLike[str],
    changes: Mapping[str, Any],
    search: Mapping[str, Any],
    score: str | None,
    size: Size,
    options: Options,
) -> Tuning:
    trials, seeds, confirm, parallel = size

    def configured(varied: Mapping[str, Any]) -> RunConfig:
        return configure(mission, {**changes, **varied})

    own = configured({})
    check_count("trials", trials, searching.MAX_TRIALS)
    check_count("parallel", 1 if parallel is None else parallel, searching.MAX_TRIALS)
    check_count("seeds", seeds, sweeps.MAX_SEEDS)
    check_count("confirm", confirm, sweeps.MAX_SEEDS)
    sweeps.check_seeds(own, SEARCH_SEED + seeds)
    sweeps.check_varied(search, changes)
    space = search_space.check_space(search, configured)
    field = searching.score_field(score, space)
    optuna = import_extra("optuna", "cluster", "A search")
    check_missions([own])
    space = space or search_space.default_space(own, changes)

    folder = options.out or sweeps.default_folder(own, "tune")
    with (
        hire(options.workers, options.ray) as workers,
        sweeps.claimed(folder, "tune") as marker,
        saying_how_to_go_on(folder),
    ):
        check_outputs(*searching.outputs(folder), overwrite=options.overwrite)
        if options.overwrite:
            searching.clear(marker)
        definition = {"settings": own.tables(), "space": space, "score": field, "seeds": seeds}
        # Twice the workers, so that none is idle while the search waits for its oldest run.
        parallel = searching.keep_definition(marker, definition, parallel, 2 * workers.count)
        study = searching.Search(optuna, space, own.tables(), hash_seed(own.seed))
        start = _starter(workers, folder / searching.TRIALS, configured, field)
        ended: list[Trial] = []
        tell = options.progress or (lambda _: None)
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
        confirmation = train_cells(
            workers,
            folder / searching.CONFIRMATION,
            cells,
            confirm,
            options._replace(overwrite=False),
        )
        result = searching.Tuning(
            folder, folder / searching.BEST, field, winner, ended, confirmation
        )
        files.write(folder / sweeps.RESULTS, f"{result.to_json()}\n".encode())
    return result


def _starter(
    workers: Workers, folder: Path, configured: Callable[[Mapping[str, Any]], RunConfig], field: str
) -> Start:
    """How a search trains a trial on one seed. Trials of equal settings share their runs."""

    tickets: dict[tuple[str, int], Ticket | InputError] = {}

    def start(trial: Trial, index: int) -> Callable[[], float]:
        if (key := (repr(trial.settings), index)) not in tickets:
            try:
                config = check_trainable(configured(trial.settings))
            except InputError as error:  # values that are valid apart, but not together
                tickets[key] = error
            else:
                first_seed = hash_seed(config.seed, SCORING_STREAM)
                config = dataclasses.replace(config, seed=config.seed + SEARCH_SEED + index)
                path = folder / str(trial.number) / f"seed-{config.seed}"
                tickets[key] = start_run(workers, path, config, first_seed=first_seed)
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
