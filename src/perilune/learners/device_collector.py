"""Flies a round with the actor on a GPU. Only observations go up, and only actions come down."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from perilune.learners.collector import Adapter, Rollout, fly_round
from perilune.learners.network import Network
from perilune.learners.scaling import Scaler
from perilune.sim.records import Array


def collect_on_device(
    adapter: Adapter, scaler: Scaler, actor: Network, seed: int, std: float, horizon: int
) -> tuple[Rollout, Any]:
    """A rollout whose inputs and samples stay on the device, and a random order of its steps."""
    shape = (horizon, adapter.outputs, adapter.simulator.slots)
    noise, order = _sample(seed, std, adapter.discrete, shape)
    scaler, actor = jax.device_put((scaler, actor))
    inputs, samples = [], []

    def act(time: int, observations: Array) -> Array:
        seen, sample, actions = _act(adapter, scaler, actor, observations, noise[time])
        inputs.append(seen)
        samples.append(sample)
        return np.asarray(actions, adapter.simulator.action_space.dtype)

    results = fly_round(adapter, act, horizon)
    inputs.append(adapter.observe())
    return Rollout(_stack(inputs), _stack(samples), *results), order


@functools.partial(jax.jit, static_argnames=("discrete", "shape"))
def _sample(seed: int, std: float, discrete: bool, shape: tuple[int, int, int]) -> Any:
    first, second = jax.random.split(jax.random.key(seed))
    noise = jax.random.gumbel(first, shape) if discrete else std * jax.random.normal(first, shape)
    return list(noise), jax.random.permutation(second, shape[0] * shape[2])


@functools.partial(jax.jit, static_argnames="adapter")
def _act(adapter: Adapter, scaler: Scaler, actor: Network, rows: Any, noise: Any) -> Any:
    inputs = adapter.features(rows)
    samples = adapter.architecture(actor, scaler(inputs[: adapter.seen], jnp), jnp) + noise
    return inputs, samples, adapter.decode(samples, jnp)


_stack = jax.jit(functools.partial(jnp.stack, axis=1))
