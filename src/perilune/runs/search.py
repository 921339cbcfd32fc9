"""A search for settings with Optuna: its TPE sampler proposes, and successive halving prunes.

A trial trains its seeds one after another, and after the first, second, fourth and so on it goes
on only if it is in the better half. Runs are never cut short: a learning rate that falls over the
budget makes half a run a poor guide to the whole.

Results are taken in the order in which their runs were asked for, not as they arrive. So a search
does not depend on timing, and one that was stopped replays its finished runs to the same point.
"""

import collections
import contextlib
import dataclasses
import json
import re
import statistics
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

from perilune.core import files
from perilune.core.errors import InputError, PeriluneError, suggest
from perilune.core.tables import Tables, setting
from perilune.runs import migrations
from perilune.runs.run import Run, runs_inside
from perilune.runs.search_space import Range, Space
from perilune.runs.sweeps import REPORT, RESULTS, Sweep, reasons

MAX_TRIALS = 10_000
RANDOM_TRIALS = 8  # before the sampler follows its model
SCORES = {"return": "return_mean", "success": "success_rate"}  # and their names in a verdict
BEST, TRIALS, CONFIRMATION = "best.toml", "trials", "confirmation"

# Starts a trial's training on its seed of this index, and returns a call that waits for the score.
Start = Callable[["Trial", int], Callable[[], float]]


class TrialError(Exception):
    """A trial's settings could not be trained."""


@dataclasses.dataclass
class Trial:
    number: int
    settings: Tables
    scores: list[float] = dataclasses.field(default_factory=list)  # one for each seed so far
    state: Literal["running", "complete", "pruned", "failed"] = "running"
    error: str | None = None

    @property
    def score(self) -> float:
        return statistics.fmean(self.scores)


@dataclasses.dataclass(frozen=True)
class Tuning:
    path: Path
    best: Path  # a mission file with the winner's settings
    score: str  # the field of a verdict that was raised
    winner: Trial
    trials: list[Trial]
    confirmation: Sweep  # on fresh seeds: the winner and, if they differ, the untuned settings

    def to_json(self) -> str:
        return json.dumps(dataclasses.asdict(self), indent=2, default=str)


class Search:
    def __init__(self, optuna: ModuleType, space: Space, own: Tables, seed: int) -> None:
        """The first trial has the `own` values, where the space holds them."""
        self.optuna, self.space = optuna, space
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
            sampler = optuna.samplers.TPESampler(
                seed=seed, n_startup_trials=RANDOM_TRIALS, multivariate=True, constant_liar=True
            )
        pruner = optuna.pruners.SuccessiveHalvingPruner(min_resource=1, reduction_factor=2)
        self.study = optuna.create_study(direction="maximize", sampler=sampler, pruner=pruner)
        optuna.logging.set_verbosity(verbosity)

        self.first: Tables = {}
        for key, values in space.items():
            value = setting(own, key)
            if not isinstance(values, Range):
                self.first |= {key: values.index(value)} if value in values else {}
            elif isinstance(value, int | float) and values.low <= value <= values.high:
                self.first[key] = value
        self.study.enqueue_trial(self.first)

    def run(self, trials: int, seeds: int, parallel: int, start: Start) -> Iterator[Trial]:
        """Yields each trial as it ends, with up to `parallel` of them under way."""
        states, asked = self.optuna.trial.TrialState, 0
        waiting: collections.deque[tuple[Any, Trial, Callable[[], float]]] = collections.deque()
        while waiting or asked < trials:
            while asked < trials and len(waiting) < parallel:
                proposal = self.study.ask()
                trial = Trial(asked, {key: self._draw(proposal, key) for key in self.space})
                waiting.append((proposal, trial, start(trial, 0)))
                asked += 1

            proposal, trial, score = waiting.popleft()
            try:
                trial.scores.append(score())
            except TrialError as error:
                # The sampler ignores a failed trial, and would try there again. One that is
                # pruned with the worst of scores teaches it to stay away.
                trial.state, trial.error = "failed", str(error)
                proposal.report(float("-inf"), len(trial.scores) + 1)
                self.study.tell(proposal, state=states.PRUNED)
                yield trial
                continue
            proposal.report(trial.score, len(trial.scores))
            if len(trial.scores) == seeds:
                trial.state = "complete"
                self.study.tell(proposal, trial.score)
                yield trial
            elif proposal.should_prune():
                trial.state = "pruned"
                self.study.tell(proposal, state=states.PRUNED)
                yield trial
            else:
                waiting.append((proposal, trial, start(trial, len(trial.scores))))

    def _draw(self, proposal: Any, key: str) -> Any:
        values = self.space[key]
        if not isinstance(values, Range):  # by index, since Optuna's own choices cannot be lists
            return values[proposal.suggest_categorical(key, range(len(values)))]
        if isinstance(values.low, int):
            return proposal.suggest_int(key, values.low, values.high, log=values.log)
        value = proposal.suggest_float(key, values.low, values.high, log=values.log)
        return value if value == self.first.get(key) else values.rounded(value)


def score_field(score: str | None, space: Space) -> str:
    """Returns can be compared only while the mission, which sets the rewards, stays the same."""
    if score is None:
        score = "return" if all(key.startswith("learner.") for key in space) else "success"
    if score not in SCORES:
        raise InputError(f"Unknown score '{score}'. {suggest(str(score), SCORES)}")
    return SCORES[score]


def winner(trials: list[Trial]) -> Trial:
    """Of those that trained on every seed. In a tie the earliest wins, so the untuned one does."""
    if not (complete := [trial for trial in trials if trial.state == "complete"]):
        raise PeriluneError(f"No trial finished. {reasons(trial.error for trial in trials)}")
    return max(complete, key=lambda trial: trial.score)


def outputs(folder: Path) -> list[Path]:
    return [folder / BEST, folder / RESULTS, folder / CONFIRMATION / REPORT]


def clear(marker: Path) -> None:
    """Removes what an earlier search wrote, and nothing that a user has put among it."""
    folder = marker.parent
    for path in outputs(folder):
        path.unlink(missing_ok=True)
    for path in [*runs_inside(folder / TRIALS), *runs_inside(folder / CONFIRMATION)]:
        if re.fullmatch(r"(\d+|tuned|untuned)/seed-\d+", "/".join(path.parts[-2:])):
            Run(path).remove()
            with contextlib.suppress(OSError):  # it is not empty
                path.parent.rmdir()
    files.write(marker, b"{}\n")


def keep_definition(marker: Path, definition: Tables, parallel: int | None, usual: int) -> int:
    """Refuses a folder of another search. Returns how many trials go at once, as it was before."""
    definition = json.loads(json.dumps(definition, default=str))
    saved = json.loads(marker.read_bytes())
    if "settings" in saved:
        saved["settings"] = migrations.search_settings(
            saved["settings"], definition["settings"], marker
        )
    definition["parallel"] = parallel or saved.get("parallel", usual)
    for key in saved:
        if saved[key] != definition.get(key):
            raise InputError(
                f"{marker.parent} holds a search that differs in its {key}. "
                "Choose another folder, or replace it with --overwrite."
            )
    files.write(marker, f"{json.dumps(definition, indent=2)}\n".encode())
    return definition["parallel"]
