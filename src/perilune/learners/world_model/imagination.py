"""A predictor as a `Simulator`, for PPO to practise in. Its episodes begin at real moments."""

import functools
from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from gymnasium import spaces

from perilune.learners.world_model.fitting import PRECISION
from perilune.learners.world_model.layers import Weights
from perilune.learners.world_model.predictor import Predictor, Scenery
from perilune.learners.world_model.predictor_training import SETTLING_STEPS, Windows, followed
from perilune.learners.world_model.recording import encoded
from perilune.sim.records import Array
from perilune.sim.simulator import TIME_LIMIT, Choose, Learn, Ledger, Space, Step

TIME_LIMIT_STEPS = 120
STARTS = 4096
MAX_LOG_ODDS = 30  # keeps the odds finite


class Imagination:
    """It is set up anew for each round, so it has nothing to save."""

    critic_only = 0
    ledger = Ledger(("terminated", TIME_LIMIT), success=None)

    def __init__(
        self, kind: type[Predictor], features: int, action_space: Space, slots: int
    ) -> None:
        self.kind, self.slots, self.action_space = kind, slots, action_space
        self.observation_space: Space = spaces.Box(-np.inf, np.inf, (features,))
        self._tallies = np.zeros((slots, self.ledger.width))

    def furnish(
        self, weights: Weights, endings: Array, real: Windows, rng: np.random.Generator
    ) -> None:
        """Take these weights, and start from moments of these windows: half of them early ones."""
        own = {name: array for name, array in weights.items() if name.startswith("predictor.")}
        usable = real.flown & ~real.ends
        settled = SETTLING_STEPS - 1  # the first step after which a belief knows the velocity
        usable[0] |= ~usable.any()  # where episodes are that short, any moment has to do
        usable[:settled] &= ~usable[settled:].any()
        odds = usable.astype(float)
        odds[settled] *= usable.sum() / usable.shape[1]
        moments = rng.choice(odds.size, STARTS, p=odds.ravel() / odds.sum())
        times, rows = np.divmod(moments.astype(np.int32), odds.shape[1])
        self._world = jax.device_put((own, endings, real.pictures))
        with jax.default_matmul_precision(PRECISION):
            self._starts = _starts(self.kind, self._world[0], real, times, rows)

    def reset(self, seed: int, slots: int | None = None) -> Array:
        self._rng = np.random.default_rng(seed)
        state, features = self._starts
        chosen = self._rng.integers(STARTS, size=self.slots)
        self._state = jax.tree.map(lambda part: np.asarray(part)[..., chosen], state)
        self._observation = np.asarray(features).T[chosen]
        self._ages, self._returns = np.zeros(self.slots, int), np.zeros(self.slots)
        self._tallies[:] = 0.0
        return self._observation

    def observe(self) -> Array:
        return self._observation

    def step(self, actions: Array) -> Step:
        self._ages += 1
        late = self._ages >= TIME_LIMIT_STEPS
        uniforms = self._rng.random((2, self.kind.MISSES + 1, self.slots), np.float32)
        given = encoded(self.action_space, actions), late, uniforms
        with jax.default_matmul_precision(PRECISION):
            self._state, results = _step(self.kind, self._world, self._starts, self._state, *given)
        observation, reward, terminated, final = map(np.asarray, results)
        self._observation, ended = observation.T, terminated | late
        self._returns += reward
        tally = np.ones(self.slots), self._ages, self._returns, terminated, ~terminated
        self._tallies[ended] += np.column_stack([part[ended] for part in tally])
        self._ages[ended], self._returns[ended] = 0, 0.0
        return Step(self._observation, reward, terminated, late & ~terminated, final.T)

    def take_tallies(self) -> Array:
        taken, self._tallies = self._tallies, np.zeros_like(self._tallies)
        return taken

    def snapshot(self, slots: Array) -> Array:
        return self._observation[slots]

    def run_compiled(self, choose: Choose, learn: Learn, memory: Any, steps: int) -> None:
        raise TypeError("Imagination runs in JAX, and cannot be called from compiled code.")

    def save(self) -> dict[str, Array]:
        return {}

    def restore(self, saved: Mapping[str, Array]) -> None:
        pass

    def close(self) -> None:
        pass


@functools.partial(jax.jit, static_argnames="kind")
def _starts(kind: type[Predictor], weights: Weights, real: Windows, times: Any, rows: Any) -> Any:
    """States (a belief, its picture's row and its worth), and what a policy sees of them."""
    predictor = kind(weights, jnp)
    beliefs = followed(predictor, real)[0]
    belief = jax.tree.map(lambda part: jnp.moveaxis(part[times, ..., rows], 0, -1), beliefs)
    return (belief, rows, predictor.worth(belief.observation)), predictor.features(belief)


@functools.partial(jax.jit, static_argnames="kind")
def _step(
    kind: type[Predictor],
    world: Any,
    starts: Any,
    state: Any,
    actions: Any,
    late: Any,
    uniforms: Any,
) -> Any:
    (weights, endings, pictures), (belief, rows, worth) = world, state
    predictor = kind(weights, jnp)
    forecast = predictor.forecast(belief, actions)
    slots = len(late)
    belief = predictor.sample(forecast, uniforms[:, 1:], Scenery(pictures, rows))
    state, final = (belief, rows, predictor.worth(belief.observation)), predictor.features(belief)

    odds = jnp.exp(jnp.minimum(forecast.ending_log_odds, MAX_LOG_ODDS))
    terminated = uniforms[0, 0] < odds.sum(axis=0) / (1 + odds.sum(axis=0))
    last_reward = endings @ jax.nn.softmax(forecast.ending_log_odds, axis=0)
    reward = jnp.where(terminated, last_reward, state[2] - worth - predictor.cost(actions))
    first = (uniforms[1, 0, 0] * (STARTS - slots)).astype(int)  # the starts are in no order
    fresh = jax.tree.map(lambda part: jax.lax.dynamic_slice_in_dim(part, first, slots, -1), starts)
    state, features = jax.tree.map(
        lambda start, now: jnp.where(terminated | late, start, now), fresh, (state, final)
    )
    return state, (features, reward, terminated, final)
