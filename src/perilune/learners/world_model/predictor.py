"""What the two predictors share. A step is a forecast, then taking in what came of it."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np

from perilune.learners.world_model.layers import Part, Weights, new_layers
from perilune.learners.world_model.recording import Recording
from perilune.sim.records import Array

UNITS = 200  # of memory
HEAD_WIDTH = 64
# The log-odds that an untrained predictor gives to an ending that costs, and to one that pays.
RARE = np.array([[-4], [-7]], np.float32)
ENDING_GAIN = 5  # from an output to those log-odds
LEAST_FREEDOM = 2  # above it, Student's t has a variance
FREEDOM_RANGE = 3  # in factors of e, either way
COSTS_PER_WORTH = 50  # an action's cost is expected to be this much smaller than a state's worth


class Scenery(NamedTuple):
    pictures: Any  # (count, side, side)
    rows: Any  # each column's picture


class Forecast(NamedTuple):
    """Of the next step. If the episode goes on, the miss is Student's t."""

    spread: Any  # the scale of each element of the miss
    freedom: Any  # the degrees of freedom
    ending_log_odds: Any  # against going on: of an ending that costs, and of one that pays
    oddity: Any  # how far it leans on what training should keep rare
    prior: Any  # the predictor's own business


class Predictor(Part, ABC):
    """A belief is a named tuple of arrays, with the batch along the last axis of each."""

    MISSES: ClassVar[int]  # how many elements a miss has
    FEATURES: ClassVar[int]  # how many `features` a policy is shown

    @classmethod
    def new(cls, rng: np.random.Generator, seen: Recording, codes: Array) -> Weights:
        """`codes` has a row for each recorded frame."""
        weights, observed = cls._new(rng, seen, codes)
        lasts = seen.starts[1:] - 2
        returns = np.add.reduceat(seen.rewards, seen.starts[:-1]) - seen.rewards[lasts]
        return weights | {
            "predictor.fixed.worth": np.float32(np.sqrt(np.mean(returns**2)) / 2 + 1e-3),
            **new_layers(rng, "predictor.worth", [observed, HEAD_WIDTH, HEAD_WIDTH, 1], 0.1),
            **new_layers(rng, "predictor.cost", [2 * seen.actions.shape[1], 1], 0.0),
        }

    @staticmethod
    @abstractmethod
    def _new(rng: np.random.Generator, seen: Recording, codes: Array) -> tuple[Weights, int]:
        """Its own weights, and the size of a belief's `observation`."""

    @abstractmethod
    def begin(self, codes: Any, scenery: Scenery) -> Any:
        """The belief on seeing a first frame."""

    @abstractmethod
    def forecast(self, belief: Any, actions: Any) -> Forecast: ...

    @abstractmethod
    def miss(self, forecast: Forecast, codes: Any) -> tuple[Any, Any]:
        """How far the next codes are from the forecast, and whether they can be trusted."""

    @abstractmethod
    def absorb(self, forecast: Forecast, miss: Any, seen: Any, scenery: Scenery) -> Any:
        """The next belief. Where the frame is not `seen`, that is the forecast's middle."""

    @abstractmethod
    def codes(self, belief: Any, earlier: Array) -> Array:
        """What it believes in, as codes. What cannot change is taken from `earlier` ones."""

    @abstractmethod
    def features(self, belief: Any) -> Any:
        """What a policy is shown."""

    @abstractmethod
    def is_still(self, belief: Any) -> Any:
        """Whether next to nothing moves."""

    def in_sight(self, forecast: Forecast) -> Any:
        """Whether the next frame would tell anything."""
        return self.xp.ones(forecast.oddity.shape, bool)

    def observe(self, belief: Any, actions: Any, codes: Any, scenery: Scenery) -> Any:
        forecast = self.forecast(belief, actions)
        return self.absorb(forecast, *self.miss(forecast, codes), scenery)

    def sample(self, forecast: Forecast, uniforms: Any, scenery: Scenery) -> Any:
        """A next belief, sampled by Bailey's method from two uniform numbers for each element."""
        xp, freedom = self.xp, forecast.freedom
        radius = xp.sqrt(freedom * ((1 - uniforms[0]) ** (-2 / freedom) - 1))
        miss = forecast.spread * radius * xp.cos(2 * np.pi * uniforms[1])
        return self.absorb(forecast, miss, self.in_sight(forecast), scenery)

    def worth(self, observation: Any) -> Any:
        """A step's reward is the rise in worth, less the action's cost."""
        return (
            self.layers("predictor.worth", observation)[0] * self.weights["predictor.fixed.worth"]
        )

    def cost(self, actions: Any) -> Any:
        unit = self.weights["predictor.fixed.worth"] / COSTS_PER_WORTH
        return self.layers("predictor.cost", self.xp.concatenate([actions, abs(actions)]))[0] * unit

    def _forecast(self, spread: Any, tails: Any, endings: Any, oddity: Any, prior: Any) -> Forecast:
        """`tails` is one output of a network, and `endings` two."""
        freedom = LEAST_FREEDOM + self.xp.exp(1 + FREEDOM_RANGE * self.xp.tanh(tails[None] / 2))
        return Forecast(spread, freedom, RARE + ENDING_GAIN * endings, oddity, prior)


def last_rewards(seen: Recording) -> tuple[Array, Array]:
    """Of the endings that cost, and of those that pay."""
    rewards = seen.rewards[seen.starts[1:] - 2][seen.terminated]
    return rewards[rewards <= 0], rewards[rewards > 0]


def within_episodes(seen: Recording, order: int) -> Array:
    """Which differences of this order, over all the recorded frames, stay inside an episode."""
    episodes = seen.episode_of(np.arange(seen.size))
    return episodes[order:] == episodes[:-order]
