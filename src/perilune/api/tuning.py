"""A search for better settings."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from perilune.api.arguments import PathLike, Progress, as_path, training_changes
from perilune.api.sweeps import SEEDS, saying_how_to_go_on, train_cells
from perilune.core import files
from perilune.core.errors import InputError, check_count, import_extra
from perilune.core.outputs import check_outputs

if TYPE_CHECKING:
    from perilune.runs.config import RunConfig
    from perilune.runs.search import Start, Trial, Tuning
    from perilune.runs.workers import Workers

SEEDS_PER_TRIAL, TRIALS = 3, 30
# A search trains and scores far from the seeds that people type, so that those stay fresh.
SEARCH_SEED, SCORING_STREAM = 1_000_000, 2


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
    from perilune.runs import search as searching
    from perilune.runs import search_space, sweeps
    from perilune.runs.config import configure
    from perilune.runs.workers import hire
    from perilune.sim.simulator import hash_seed

    changes = training_changes(settings, learner, seed, steps, episodes)

    def configured(varied: Mapping[str, Any]) -> RunConfig:
        return configure(mission, {**changes, **varied})

    own = configured({})
    check_count("trials", trials, searching.MAX_TRIALS)
    check_count("parallel", 1 if parallel is None else parallel, searching.MAX_TRIALS)
    check_count("seeds", seeds, sweeps.MAX_SEEDS)
    check_count("confirm", confirm, sweeps.MAX_SEEDS)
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
        saying_how_to_go_on(folder),
    ):
        check_outputs(*searching.outputs(folder), overwrite=overwrite)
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
        confirmation = train_cells(
            hired, folder / searching.CONFIRMATION, cells, confirm, False, pictures, progress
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
    from perilune.api.jobs import Ticket, start_run
    from perilune.runs.search import TrialError
    from perilune.runs.sweeps import check_trainable
    from perilune.sim.simulator import hash_seed

    tickets: dict[tuple[str, int], Ticket | InputError] = {}

    def start(trial: Trial, index: int) -> Callable[[], float]:
        if (key := (repr(trial.settings), index)) not in tickets:
            try:
                config = check_trainable(configured(trial.settings))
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
