"""The training loop: rounds, validation, checkpoints, and going on from one."""

import contextlib
import dataclasses
import math
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from perilune.core import shell
from perilune.core.errors import DivergedError, InputError
from perilune.core.interrupts import deferred_interrupt
from perilune.core.tables import Tables, flattened
from perilune.learners.config import LEARNERS
from perilune.learners.policies import policy_from_arrays
from perilune.learners.policy import Policy, under
from perilune.runs import storage
from perilune.runs.config import RunConfig, check_config
from perilune.runs.episodes import fly
from perilune.runs.run import CHECKPOINT, CONFIG, Run
from perilune.runs.runtime import one_blas_thread, start_jax
from perilune.runs.verdict import Verdict
from perilune.sim.records import Array
from perilune.sim.simulator import Ledger, Simulator, hash_seed

CHECKPOINT_EVERY_S = 2.0
CHECKPOINT_SHARE = 0.03  # of the time, at most, however large a checkpoint is
SAME_SUCCESS = 0.01 + 1e-9  # one point, whichever way the rates round
_TRAINING, _VALIDATION = range(2)  # each has seeds of its own

Row = dict[str, Any]  # a line of metrics.jsonl


@dataclasses.dataclass
class Position:
    """How far a run has come."""

    rounds: int = 0
    steps: int = 0
    episodes: int = 0
    seconds: float = 0.0
    validations: int = 0
    metrics_bytes: int = 0
    best_success: float = 0.0
    best_return: float | None = None
    top_success: float = 0.0  # of any validation, so that the best cannot slip a little each time

    def takes_as_best(self, success: float, mean_return: float) -> bool:
        """Of the policies whose success is near the top, the best has the highest return."""
        self.top_success = max(self.top_success, success)
        least = self.top_success - SAME_SUCCESS
        best_stands = self.best_return is not None and self.best_success >= least
        if best_stands and (success < least or mean_return < (self.best_return or 0.0)):
            return False
        self.best_success, self.best_return = success, mean_return
        return True


class Trainer:
    """Everything but the clock follows from the settings, so a resumed run ends the same."""

    def __init__(self, config: RunConfig, closing: contextlib.ExitStack) -> None:
        self.config, self.settings = config, config.learner

        def simulator(slots: int, resets: bool) -> Simulator:
            made = config.scenario.simulator(slots, resets=resets, threads=self.settings.threads)
            closing.callback(made.close)
            return made

        if self.settings.uses_jax:
            closing.enter_context(start_jax(self.settings.device, self.settings.gains_from_gpu))
        learner = LEARNERS[self.settings.name].load()
        self.simulator = simulator(self.settings.slots, resets=not learner.whole_episodes)
        if self.settings.validations:
            self.validator = simulator(self.settings.validation_episodes, resets=False)
        self.learner = learner(self.settings, self.simulator, config.seed)
        self.simulator.reset(hash_seed(config.seed, _TRAINING))
        self.state = self.learner.start()
        self.position = Position()
        self.best: Policy | None = None
        self.unsaved_rows: list[Row] = []
        self.is_saved = False

    @property
    def progress(self) -> float:
        if self.settings.steps:
            spent = self.position.steps / self.settings.steps
        else:
            spent = self.position.episodes / (self.settings.episodes or 1)
        return self.learner.progress(self.state, min(spent, 1.0))

    def train(self, run: Run, report: Callable[[Row], None] | None) -> None:
        """Train to the end of the budget, from the run's checkpoint if it has one."""
        if (run.path / CHECKPOINT).exists():
            self._restore(run)
        started_s = time.monotonic() - self.position.seconds
        save_at_s = time.monotonic() + CHECKPOINT_EVERY_S
        with deferred_interrupt() as interrupt, one_blas_thread():
            while self.progress < 1 and not interrupt.is_set():
                with self._saying_where(run):
                    row = self.do_round()
                self.position.seconds = row["seconds"] = round(time.monotonic() - started_s, 3)
                self.unsaved_rows.append(row)
                if report:
                    report(row)
                if (now_s := time.monotonic()) >= save_at_s:
                    self._save(run)
                    took_s = time.monotonic() - now_s
                    save_at_s = now_s + max(CHECKPOINT_EVERY_S, took_s / CHECKPOINT_SHARE)
            self._save(run)
        if interrupt.is_set():
            raise KeyboardInterrupt

    def do_round(self) -> Row:
        position, self.is_saved = self.position, False
        self.state, steps, figures = self.learner.advance(
            self.state, position.rounds, self.progress
        )
        if broken := [name for name, value in figures.items() if not math.isfinite(value)]:
            raise DivergedError(f"the learner's {broken[0]} is not finite")
        tally = self.simulator.take_tallies().sum(axis=0)
        position.rounds += 1
        position.steps += steps
        position.episodes += int(tally[Ledger.EPISODES])
        row: Row = {
            "step": position.steps,
            "episodes": position.episodes,
            "progress": self.progress,
        }
        row |= _episode_means(self.simulator.ledger, tally) | figures
        if (due := int(self.progress * self.settings.validations)) > position.validations:
            position.validations = due
            row["validation"] = self._validate()
        return row

    def _validate(self) -> Row:
        """Fly the policy without noise, and keep it if it is the best so far."""
        verdict = self._judged(policy := self.learner.policy(self.state))
        if self.position.takes_as_best(verdict.success_rate or 0.0, verdict.return_mean):
            self.best = policy
        return {key: getattr(verdict, key) for key in ("return_mean", "success_rate", "metrics")}

    def _judged(self, policy: Policy) -> Verdict:
        seed = hash_seed(self.config.seed, _VALIDATION)
        return Verdict.of(fly(self.validator, policy, self.settings.validation_episodes, seed))

    @contextlib.contextmanager
    def _saying_where(self, run: Run) -> Iterator[None]:
        try:
            with np.errstate(all="ignore"):  # the checks give one message in place of warnings
                yield
        except DivergedError as error:
            kept = "The last good checkpoint is kept" if (run.path / CHECKPOINT).exists() else None
            raise DivergedError(
                f"Training stopped after step {self.position.steps:,}: {error}. "
                f"{kept or 'No checkpoint had been saved'} in {run.path}."
            ) from None

    def _save(self, run: Run) -> None:
        arrays = storage.flatten(self.state, "learner")
        with self._saying_where(run):
            if broken := [name for name in arrays if not np.isfinite(arrays[name]).all()]:
                raise DivergedError(f"{broken[0]} is not finite")
        arrays |= storage.flatten(self.simulator.save(), "simulator")
        arrays |= storage.flatten(self.best.to_arrays() if self.best else {}, "best")
        # The checkpoint goes last, and says how much of the metrics file belongs to it.
        position = self.position
        position.metrics_bytes = run.append_metrics(position.metrics_bytes, self.unsaved_rows)
        self.unsaved_rows = []
        names = self.config.scenario.names
        run.save_policy(self.best or self.learner.policy(self.state), names)
        notes = {
            "position": dataclasses.asdict(position),
            "config": self.config.tables(),
            "names": names._asdict(),
        }
        storage.save(run.path / CHECKPOINT, "checkpoint", arrays, notes)
        self.is_saved = True

    def _restore(self, run: Run) -> None:
        arrays, notes = storage.load(run.path / CHECKPOINT, "checkpoint")
        saved = check_config(notes["config"], str(run.path / CHECKPOINT), stored=True)
        if changed := _first_difference(saved.tables(), self.config.tables()):
            raise InputError(
                f"{run.path / CONFIG}: {changed} when the checkpoint was saved. "
                "Put it back, or start anew with: "
                + shell.command("perilune", "train", run.path / CONFIG)
            )
        self.state = storage.unflatten(self.state, "learner", arrays)
        self.simulator.restore(under("simulator", arrays))
        self.position = Position(**notes["position"])
        if best := under("best", arrays):
            self.best = policy_from_arrays(best)
        if self.best and self.progress < 1:  # the mission's rules may have been edited since
            position, verdict = self.position, self._judged(self.best)
            scores = verdict.success_rate or 0.0, verdict.return_mean
            if scores != (position.best_success, position.best_return):
                position.best_success, position.best_return = scores
                position.top_success = position.best_success


def _first_difference(saved: Tables, now: Tables) -> str | None:
    saved, now = flattened(saved), flattened(now)
    for key in saved | now:
        if now.get(key) != (value := saved.get(key)) and key not in ("learner.threads", "format"):
            return f"{key} was {'not set' if value is None else repr(value)}"
    return None


def _episode_means(ledger: Ledger, tally: Array) -> Row:
    """Of the training episodes that ended in a round."""
    if not tally[ledger.EPISODES]:
        return {}
    means = tally / tally[ledger.EPISODES]
    return {
        "return_mean": float(means[ledger.RETURN]),
        "length_mean": float(means[ledger.STEPS]),
        "success_rate": float(ledger.successes_in(means)) if ledger.success else None,
        "outcomes": ledger.outcomes_in(means),
        "reward_terms": ledger.terms_in(means),
        "metrics": ledger.metrics_in(means),
    }
