"""Flies a policy on a range of seeds: episode k has the first seed + k."""

from collections.abc import Callable
from numbers import Integral
from typing import NamedTuple

import numpy as np

from perilune.core.errors import DivergedError, InputError, check_count
from perilune.runs.runtime import one_blas_thread
from perilune.runs.verdict import Verdict
from perilune.sim.flight import Act, Remembering
from perilune.sim.records import Array
from perilune.sim.simulator import MAX_SEED, Ledger, Simulator, batches

MAX_EPISODES = 10_000_000

Watch = Callable[[Array, Array], None]  # before each step: the slots in flight, and all actions


class Flown(NamedTuple):
    ledger: Ledger
    tallies: Array  # a row an episode
    first_seed: int

    @property
    def succeeded(self) -> Array:
        return self.ledger.successes_in(self.tallies) > 0

    @property
    def metrics(self) -> dict[str, Array]:
        return self.ledger.metric_columns(self.tallies)

    @property
    def verdict(self) -> Verdict:
        return Verdict.of(*self)


def check_episodes(episodes: int, seed: int) -> None:
    check_count("episodes", episodes, MAX_EPISODES)
    if not (isinstance(seed, Integral) and 0 <= seed <= MAX_SEED):
        raise InputError(f"seed must be a whole number from 0 to 2^62, not {seed}.")


def fly(simulator: Simulator, act: Act, episodes: int, seed: int) -> Flown:
    """Every episode that starts is flown to its end, so that quick ones are not favoured."""
    with one_blas_thread():
        tallies = [
            fly_batch(simulator, act, *batch) for batch in batches(simulator, episodes, seed)
        ]
    return Flown(simulator.ledger, np.concatenate(tallies), seed)


def fly_batch(
    simulator: Simulator, act: Act, episodes: int, seed: int, watch: Watch | None = None
) -> Array:
    """One episode in each of the first slots of a simulator that does not reset itself."""
    space = simulator.action_space
    observations = simulator.reset(seed, episodes)
    seen = observations.shape[1] - simulator.critic_only
    actions = np.zeros((simulator.slots, *(space.shape or ())), space.dtype)
    flying = np.arange(episodes)
    memory = act if isinstance(act, Remembering) else None
    if memory:
        memory.reset()
    while len(flying):
        actions[flying] = act(observations[flying, :seen])
        if watch:
            watch(flying, actions)
        step = simulator.step(actions)
        observations = step.observation
        still = ~(step.terminated | step.truncated)[flying]
        flying = flying[still]
        if memory:
            memory.keep(still)
    if memory:
        memory.reset()
    tallies = simulator.take_tallies()[:episodes]
    if len(broken := np.flatnonzero(~np.isfinite(tallies).all(axis=1))):
        raise DivergedError(
            f"the episode of seed {seed + broken[0]} gave a number that is not finite"
        )
    return tallies
