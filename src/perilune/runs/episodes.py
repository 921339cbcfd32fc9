"""The one loop that flies a controller, and what it gives. Episode k has the first seed + k."""

import contextlib
from collections.abc import Callable, Sequence
from numbers import Integral
from typing import NamedTuple

import numpy as np

from perilune.core.errors import DivergedError, InputError, check_count
from perilune.runs.runtime import one_blas_thread
from perilune.sim.controller import Controller
from perilune.sim.records import Array
from perilune.sim.scenario import Scenario
from perilune.sim.simulator import MAX_SEED, Ledger, Simulator, batches

MAX_EPISODES = 10_000_000
MAX_SAMPLED = 200  # more quantities than this, such as a first picture's pixels, are not kept

Watch = Callable[[Array, Array], None]  # before each step: the slots in flight, and all actions


class Episodes(NamedTuple):
    ledger: Ledger
    tallies: Array  # a row an episode
    first_seed: int
    sampled: dict[str, Array]  # what each episode began with

    @classmethod
    def joined(cls, parts: Sequence["Episodes"]) -> "Episodes":
        """From consecutive ranges of seeds, in order."""
        # An outside environment's ledger gains `success` in the first episode that tells of it.
        ledger = next((part.ledger for part in parts if part.ledger.success), parts[0].ledger)
        sampled = {
            name: np.concatenate([part.sampled[name] for part in parts])
            for name in parts[0].sampled
        }
        tallies = np.concatenate([part.tallies for part in parts])
        return cls(ledger, tallies, parts[0].first_seed, sampled)

    @property
    def succeeded(self) -> Array:
        return self.ledger.successes_in(self.tallies) > 0

    @property
    def failed(self) -> Array | None:
        return ~self.succeeded if self.ledger.success else None

    @property
    def outcomes(self) -> Array:
        """As places in the ledger's."""
        return self.tallies[:, Ledger.FIRST_OUTCOME : self.ledger.first_term].argmax(axis=1)

    @property
    def returns(self) -> Array:
        return self.tallies[:, Ledger.RETURN]

    @property
    def metrics(self) -> dict[str, Array]:
        return self.ledger.metric_columns(self.tallies)

    @property
    def measured(self) -> dict[str, Array]:
        return {"return": self.returns, **self.metrics}

    @property
    def worst_first(self) -> Array:
        """The episodes' numbers: the failures and then the successes, each by rising return."""
        return np.lexsort((self.returns, self.succeeded))


def check_episodes(episodes: int, seed: int) -> None:
    check_count("episodes", episodes, MAX_EPISODES)
    if not (isinstance(seed, Integral) and 0 <= seed <= MAX_SEED):
        raise InputError(f"seed must be a whole number from 0 to 2^62, not {seed}.")


def monte_carlo(
    scenario: Scenario, controller: Controller, episodes: int, seed: int, *, reference: bool = False
) -> Episodes:
    """The `reference` is Gymnasium's simulator in place of ours."""
    slots = min(episodes, controller.max_episodes)
    simulator = (
        scenario.reference_simulator(slots)
        if reference
        else scenario.simulator(slots, resets=False)
    )
    reader = scenario if scenario.is_outside or not reference else None
    with contextlib.closing(simulator):
        return fly(simulator, controller, episodes, seed, reader=reader)


def fly(
    simulator: Simulator,
    controller: Controller,
    episodes: int,
    seed: int,
    *,
    reader: Scenario | None = None,
    watch: Watch | None = None,
) -> Episodes:
    """Every episode that starts is flown to its end, so that quick ones are not favoured.

    The simulator does not reset itself. The `reader` is a scenario that understands its snapshots.
    """
    space, parts = simulator.action_space, []
    actions = np.zeros((simulator.slots, *(space.shape or ())), space.dtype)
    with one_blas_thread():
        for count, first in batches(simulator, episodes, seed):
            observations, flying = simulator.reset(first, count), np.arange(count)
            sampled = sampled_in(reader, simulator.snapshot(flying)) if reader else {}
            seen = observations.shape[1] - simulator.critic_only
            memory = controller.start(count)
            while len(flying):
                actions[flying], memory = controller.act(observations[flying, :seen], memory)
                if watch:
                    watch(flying, actions)
                observations, _, terminated, truncated, _ = simulator.step(actions)
                goes_on = ~(terminated | truncated)[flying]
                flying, memory = flying[goes_on], None if memory is None else memory[goes_on]
            tallies = simulator.take_tallies()[:count]
            if len(broken := first + np.flatnonzero(~np.isfinite(tallies).all(axis=1))):
                raise DivergedError(
                    f"the episode of seed {broken[0]} gave a number that is not finite"
                )
            parts.append(Episodes(simulator.ledger, tallies, first, sampled))
    return Episodes.joined(parts)


def sampled_in(scenario: Scenario, starts: Array) -> dict[str, Array]:
    """As copies: a view would keep every episode's whole state in memory."""
    sampled = scenario.sampled(starts)
    kept = sampled if len(sampled) <= MAX_SAMPLED else {}
    return {name: np.array(values, float) for name, values in kept.items()}
