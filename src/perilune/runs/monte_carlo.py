"""Many episodes, each with what was drawn for it. Flying them is apart from summing them up, so
that ranges of seeds can be flown anywhere and joined."""

import contextlib
import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from perilune.runs import factors
from perilune.runs.evaluation import Flown, fly_batch
from perilune.runs.runtime import one_blas_thread
from perilune.runs.verdict import Episode, Spread, Verdict
from perilune.sim.flight import Act
from perilune.sim.records import Array
from perilune.sim.scenario import Scenario
from perilune.sim.simulator import Ledger, Simulator, batches

PERCENTILES = {"min": 0, **{f"p{rank}": rank for rank in (1, 5, 25, 50, 75, 95, 99)}, "max": 100}
WORST_EPISODES = 5
MAX_DRAWN = 200  # more quantities than this, such as a first picture's pixels, are not kept


class Sample(NamedTuple):
    flown: Flown
    sampled: dict[str, Array]  # a value for each episode

    @classmethod
    def joined(cls, parts: Sequence["Sample"]) -> "Sample":
        """From samples of consecutive ranges of seeds, in order."""
        ledgers = [part.flown.ledger for part in parts]
        # An outside environment's ledger gains `success` in the first episode that tells of it.
        ledger = next((one for one in ledgers if one.success), ledgers[0])
        tallies = np.concatenate([part.flown.tallies for part in parts])
        sampled = {
            name: np.concatenate([part.sampled[name] for part in parts])
            for name in parts[0].sampled
        }
        return cls(Flown(ledger, tallies, parts[0].flown.first_seed), sampled)

    @property
    def failed(self) -> Array | None:
        return ~self.flown.succeeded if self.flown.ledger.success else None

    @property
    def verdict(self) -> Verdict:
        ledger, tallies, first_seed = self.flown
        successful = tallies[self.flown.succeeded]
        return dataclasses.replace(
            self.flown.verdict,
            percentiles=_percentiles(ledger, tallies),
            success_percentiles=_percentiles(ledger, successful) if len(successful) else {},
            worst=_worst(ledger, tallies, first_seed),
            failure_analysis=factors.analyse(self.sampled, self.failed),
        )


def fly_sample(
    scenario: Scenario, act: Act, episodes: int, seed: int, *, reference: bool = False
) -> Sample:
    """Episode k has `seed + k`. The `reference` is Gymnasium's simulator in place of ours."""
    if reference:
        simulator = scenario.reference_simulator(episodes)
    else:
        simulator = scenario.simulator(episodes, resets=False)
    reader = scenario if not reference or scenario.is_outside else None
    with contextlib.closing(simulator), one_blas_thread():
        parts = [_batch(reader, simulator, act, *one) for one in batches(simulator, episodes, seed)]
    return Sample.joined(parts)


def _batch(
    reader: Scenario | None, simulator: Simulator, act: Act, episodes: int, seed: int
) -> Sample:
    """The `reader` is the scenario that understands this simulator's snapshots, if any does."""
    starts: list[Array] = []

    def watch(flying: Array, actions: Array) -> None:
        if not starts:
            starts.append(simulator.snapshot(flying))

    tallies = fly_batch(simulator, act, episodes, seed, watch)
    sampled = draws_of(reader, starts[0]) if reader else {}
    return Sample(Flown(simulator.ledger, tallies, seed), sampled)


def draws_of(scenario: Scenario, starts: Array) -> dict[str, Array]:
    """As copies: a view would keep every episode's whole state in memory."""
    sampled = scenario.sampled(starts)
    kept = sampled if len(sampled) <= MAX_DRAWN else {}
    return {name: np.array(values, float) for name, values in kept.items()}


def measured(ledger: Ledger, tallies: Array) -> dict[str, Array]:
    """The return and each metric, with a value for each episode."""
    return {"return": tallies[:, ledger.RETURN], **ledger.metric_columns(tallies)}


def worst_first(ledger: Ledger, tallies: Array) -> Array:
    """The episodes' numbers: the failures and then the successes, each by rising return."""
    return np.lexsort((tallies[:, ledger.RETURN], ledger.successes_in(tallies)))


def _percentiles(ledger: Ledger, tallies: Array) -> dict[str, Spread]:
    columns = measured(ledger, tallies)
    spreads = np.percentile(list(columns.values()), list(PERCENTILES.values()), axis=1).T.tolist()
    return {
        name: dict(zip(PERCENTILES, spread, strict=True))
        for name, spread in zip(columns, spreads, strict=True)
    }


def _worst(ledger: Ledger, tallies: Array, first_seed: int) -> list[Episode]:
    """The very worst, and the worst of every other way to fail."""
    order = worst_first(ledger, tallies)
    outcomes = tallies[:, ledger.FIRST_OUTCOME : ledger.first_term].argmax(axis=1)[order]
    kinds, firsts = np.unique(outcomes, return_index=True)
    failing = [ledger.success not in (None, ledger.outcomes[kind]) for kind in kinds]
    places = np.union1d(np.arange(min(WORST_EPISODES, len(order))), firsts[failing])
    return [
        {
            "seed": int(first_seed) + int(order[place]),
            "outcome": ledger.outcomes[outcomes[place]],
            "return": float(tallies[order[place], ledger.RETURN]),
            "metrics": ledger.metrics_in(tallies[order[place]]),
        }
        for place in places
    ]
