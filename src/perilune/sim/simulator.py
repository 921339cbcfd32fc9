"""What a learner or an evaluation needs of a batch of environments, ours or anyone's."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from gymnasium import spaces
from numpy.typing import DTypeLike

from perilune.core.errors import DivergedError
from perilune.sim.records import Array

MAX_SLOTS = 1 << 20
MAX_SEED = 1 << 62
TIME_LIMIT = "time_limit"  # the outcome of a truncated episode

Space = spaces.Box | spaces.Discrete


def float_type(space: Space) -> np.dtype[Any]:
    """What a space's values are held in: float32, or float64 if its own type needs that."""
    return np.result_type(np.float32, space.dtype if isinstance(space, spaces.Box) else np.float32)


class Step(NamedTuple):
    """A row for each slot. The simulator's next step overwrites these arrays."""

    observation: Array  # flat, of `float_type`; after an automatic reset, a new episode's first
    reward: Array
    terminated: Array
    truncated: Array
    final_observation: Array  # meaningful only where an episode has just ended

    @classmethod
    def zeros(cls, slots: int, width: int, dtype: DTypeLike = np.float32) -> "Step":
        rows, flags = np.zeros((slots, width), dtype), np.zeros(slots, bool)
        return cls(rows, np.zeros(slots), flags, flags.copy(), rows.copy())

    def check_finite(self) -> None:
        if not math.isfinite(self.observation.sum() + self.reward.sum()):
            raise DivergedError("the environment gave an observation or reward that is not finite")


Choose = Callable[[Any, Array, Array], None]  # (memory, observations, actions to fill in)
Learn = Callable[[Any, Array, Step], None]  # (memory, actions, what came of them)


@dataclass(frozen=True)
class Ledger:
    """Names the columns of a tally: a row of sums over finished episodes.

    They are: episodes, steps, return, a count of each outcome, each reward term, each metric.
    """

    outcomes: tuple[str, ...]
    success: str | None  # the outcome that counts as success, if any does
    reward_terms: tuple[str, ...] = ()
    metrics: tuple[str, ...] = ()

    EPISODES, STEPS, RETURN, FIRST_OUTCOME = range(4)

    @property
    def first_term(self) -> int:
        return self.FIRST_OUTCOME + len(self.outcomes)

    @property
    def first_metric(self) -> int:
        return self.first_term + len(self.reward_terms)

    @property
    def width(self) -> int:
        return self.first_metric + len(self.metrics)

    def outcomes_in(self, tally: Array) -> dict[str, float]:
        return _named(self.outcomes, tally[self.FIRST_OUTCOME :])

    def terms_in(self, tally: Array) -> dict[str, float]:
        return _named(self.reward_terms, tally[self.first_term :])

    def metrics_in(self, tally: Array) -> dict[str, float]:
        return _named(self.metrics, tally[self.first_metric :])

    def metric_columns(self, tallies: Array) -> dict[str, Array]:
        return dict(zip(self.metrics, tallies.T[self.first_metric :], strict=False))

    def successes_in(self, tallies: Array) -> Array:
        if self.success is None:
            return np.zeros(tallies.shape[:-1])
        return tallies[..., self.FIRST_OUTCOME + self.outcomes.index(self.success)]


def _named(names: tuple[str, ...], values: Array) -> dict[str, float]:
    return dict(zip(names, values.tolist(), strict=False))


class Simulator(Protocol):
    """`slots` environments side by side.

    One that is made to reset itself starts a slot's next episode in the step that ends the last.
    Otherwise a slot rests once its episode has ended.
    """

    slots: int
    observation_space: Space
    action_space: Space
    critic_only: int  # how many columns follow the observation, for a critic's eyes alone

    @property
    def ledger(self) -> Ledger: ...

    def reset(self, seed: int, slots: int | None = None) -> Array:
        """Start slot i on the episode of `seed + i`. All but the first `slots` rest."""

    def observe(self) -> Array:
        """The current observations."""

    def step(self, actions: Array) -> Step: ...

    def run_compiled(self, choose: Choose, learn: Learn, memory: Any, steps: int) -> None:
        """Step under two compiled functions, with no Python in the loop if the mission allows."""

    def snapshot(self, slots: Array) -> Array:
        """A copy of these slots' states, or of as much of them as can be seen."""

    def take_tallies(self) -> Array:
        """Each slot's tally of the episodes that it has finished since the last call."""

    def save(self) -> dict[str, Array]: ...

    def restore(self, saved: Mapping[str, Array]) -> None: ...

    def close(self) -> None: ...


def batches(simulator: Simulator, episodes: int, seed: int) -> Iterator[tuple[int, int]]:
    """How many episodes to fly at a time, and from which seed, so that episode k has `seed + k`."""
    for first in range(0, episodes, simulator.slots):
        yield min(simulator.slots, episodes - first), seed + first


def hash_seed(*parts: int) -> int:
    """A seed far from the small numbers that people type, and that fits any environment's."""
    return (1 << 31) + int(np.random.SeedSequence(parts).generate_state(1)[0]) % (1 << 30)
