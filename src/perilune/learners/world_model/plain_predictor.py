"""A simple recurrent net (Elman, 1990) over all of the code."""

from typing import Any, NamedTuple

import numpy as np

from perilune.learners.world_model.layers import Weights, new_layers
from perilune.learners.world_model.plain_autoencoder import CODE
from perilune.learners.world_model.predictor import (
    UNITS,
    Forecast,
    Predictor,
    Scenery,
    within_episodes,
)
from perilune.learners.world_model.recording import Recording
from perilune.sim.records import Array

NOISE_RANGE = 4  # by how many factors of e a spread can differ from the usual change
MAX_CHANGE, STILL_CHANGE = 5, 0.2  # as shares of the usual change


class Belief(NamedTuple):
    observation: Any  # the code
    change: Any  # in the last step, as a share of what is usual; then whether it was seen
    memory: Any


class PlainPredictor(Predictor):
    MISSES, FEATURES = CODE, 2 * CODE

    @staticmethod
    def _new(rng: np.random.Generator, seen: Recording, codes: Array) -> tuple[Weights, int]:
        size, changes = codes.shape[1], np.diff(codes, axis=0)[within_episodes(seen, 1)]
        inputs = 2 * size + 1 + UNITS + seen.actions.shape[1]
        return {
            "predictor.fixed.change": np.sqrt(np.mean(changes**2, axis=0))[:, None] + 1e-4,
            **new_layers(rng, "predictor.core.recur", [inputs, UNITS]),
            **new_layers(rng, "predictor.core.head", [UNITS, 2 * size + 3], 0.1),
        }, size

    def begin(self, codes: Any, scenery: Scenery) -> Belief:
        batch = codes.shape[1]
        return Belief(codes, self.xp.zeros((len(codes) + 1, batch)), self.xp.zeros((UNITS, batch)))

    def forecast(self, belief: Belief, actions: Any) -> Forecast:
        xp, size, unit = self.xp, len(belief.observation), self.weights["predictor.fixed.change"]
        memory = xp.tanh(self.layers("predictor.core.recur", xp.concatenate([*belief, actions])))
        out = self.layers("predictor.core.head", memory)
        change, noise, tails, endings = out[:size], out[size:-3], out[-3], out[-2:]
        spread = unit * xp.exp(NOISE_RANGE * xp.tanh(noise / 2))
        prior = belief.observation, unit * change, memory
        return self._forecast(spread, tails, endings, xp.zeros_like(tails), prior)

    def miss(self, forecast: Forecast, codes: Any) -> tuple[Any, Any]:
        before, change, _ = forecast.prior
        return codes - before - change, self.in_sight(forecast)

    def absorb(self, forecast: Forecast, miss: Any, seen: Any, scenery: Scenery) -> Belief:
        xp, (before, change, memory) = self.xp, forecast.prior
        codes = xp.clip(before + change + seen * miss, -1, 1)
        usual = (codes - before) / self.weights["predictor.fixed.change"]
        change = xp.concatenate([xp.clip(usual, -MAX_CHANGE, MAX_CHANGE), seen[None]])
        return Belief(codes, change, memory)

    def codes(self, belief: Belief, earlier: Array) -> Array:
        return belief.observation

    def is_still(self, belief: Belief) -> Any:
        return abs(belief.change[:-1]).mean(axis=0) < STILL_CHANGE

    def features(self, belief: Belief) -> Any:
        return self.xp.concatenate([belief.observation, belief.change[:-1]])
