"""Many episodes, each with what was drawn for it. Flying them is apart from summing them up, so
that ranges of seeds can be flown anywhere and joined."""

import contextlib
import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from perilune.core.records import Array
from perilune.core.simulator import Simulator
from perilune.experiment import factors
from perilune.experiment.evaluation import Act, Flown, fly_batch
from perilune.experiment.runtime import one_blas_thread
from perilune.experiment.verdict import Verdict
from perilune.missions.gym_scenario import GymScenario
from perilune.missions.scenario import Scenario

MAX_DRAWN = 200  # more quantities than this, such as a first picture's pixels, are not kept


class Sample(NamedTuple):
    flown: Flown
    drawn: dict[str, Array]  # a value for each episode

    @classmethod
    def joined(cls, parts: Sequence["Sample"]) -> "Sample":
        """From samples of consecutive ranges of seeds, in order."""
        ledgers = [part.flown.ledger for part in parts]
        # An outside environment's ledger gains `success` in the first episode that tells of it.
        ledger = next((one for one in ledgers if one.success), ledgers[0])
        tallies = np.concatenate([part.flown.tallies for part in parts])
        drawn = {
            name: np.concatenate([part.drawn[name] for part in parts]) for name in parts[0].drawn
        }
        return cls(Flown(ledger, tallies, parts[0].flown.first_seed), drawn)

    @property
    def failed(self) -> Array | None:
        return ~self.flown.succeeded if self.flown.ledger.success else None

    @property
    def verdict(self) -> Verdict:
        analysis = factors.analyse(self.drawn, self.failed)
        return dataclasses.replace(self.flown.verdict, failure_analysis=analysis)


def fly_sample(
    scenario: Scenario, act: Act, episodes: int, seed: int, *, reference: bool = False
) -> Sample:
    """Episode k has `seed + k`. The `reference` is Gymnasium's simulator in place of ours."""
    if reference:
        simulator = scenario.reference_simulator(episodes)
    else:
        simulator = scenario.simulator(episodes, resets=False)
    reader = scenario if not reference or isinstance(scenario, GymScenario) else None
    with contextlib.closing(simulator), one_blas_thread():
        parts = [
            _batch(reader, simulator, act, min(simulator.slots, episodes - first), seed + first)
            for first in range(0, episodes, simulator.slots)
        ]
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
    drawn = draws_of(reader, starts[0]) if reader else {}
    return Sample(Flown(simulator.ledger, tallies, seed), drawn)


def draws_of(scenario: Scenario, starts: Array) -> dict[str, Array]:
    """As copies: a view would keep every episode's whole state in memory."""
    drawn = scenario.drawn(starts)
    kept = drawn if len(drawn) <= MAX_DRAWN else {}
    return {name: np.array(values, float) for name, values in kept.items()}
