"""Random actions around a network's outputs, and how likely they are.

A sample is the outputs plus noise: Gumbel noise on scores, whose highest is then a sample of their
softmax, or Gaussian noise on means.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from perilune.sim.records import Array


def sample_noise(
    rng: np.random.Generator, discrete: bool, std: float, shape: tuple[int, ...]
) -> Array:
    if discrete:
        return -np.log(-np.log(rng.random(shape, np.float32) + np.float32(2**-26)) + 1e-30)
    return rng.standard_normal(shape, np.float32) * np.float32(std)


def as_taken(samples: Any, discrete: bool) -> Any:
    """Samples (outputs, batch) in the form that `log_probability` takes: one-hot if discrete."""
    if discrete:
        return (jnp.arange(len(samples))[:, None] == samples.argmax(axis=0)).astype(jnp.float32)
    return samples


def log_probability(outputs: Any, taken: Any, discrete: bool, std: Any) -> tuple[Any, Any]:
    """Of each column's action, and the entropy, both up to what the network cannot change."""
    if discrete:
        logs = jax.nn.log_softmax(outputs, axis=0)
        return (logs * taken).sum(axis=0), -(jnp.exp(logs) * logs).sum(axis=0)
    logs = -0.5 * jnp.square((taken - outputs) / std).sum(axis=0)
    return logs, jnp.zeros_like(logs)
