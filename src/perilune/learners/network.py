"""A multilayer perceptron, for NumPy and JAX alike.

Batches are columns: XLA's CPU kernels train these narrow networks 1.6 times as fast that way.
"""

import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class Layer(NamedTuple):
    weight: Any  # (outputs, inputs)
    bias: Any  # (outputs, 1)


Network = tuple[Layer, ...]


def new_network(rng: np.random.Generator, sizes: list[int], output_gain: float) -> Network:
    gains = [1.0] * (len(sizes) - 2) + [output_gain]
    return tuple(
        Layer(
            np.float32(rng.normal(0, gain / np.sqrt(inputs), (outputs, inputs))),
            np.zeros((outputs, 1), np.float32),
        )
        for (inputs, outputs), gain in zip(itertools.pairwise(sizes), gains, strict=True)
    )


def tanh(columns: Any, xp: Any) -> Any:
    return xp.tanh(columns)


def relu(columns: Any, xp: Any) -> Any:
    """In NumPy `maximum` is twice as fast. In JAX it would have a slope at 0."""
    return np.maximum(columns, 0) if xp is np else xp.where(columns > 0, columns, 0)


ACTIVATIONS = {"tanh": tanh, "relu": relu}


def forward(
    network: Network, columns: Any, xp: Any = np, activation: Callable[[Any, Any], Any] = tanh
) -> Any:
    """From (inputs, batch) to (outputs, batch), with `xp` as the array library."""
    for layer in network[:-1]:
        columns = activation(layer.weight @ columns + layer.bias, xp)
    return network[-1].weight @ columns + network[-1].bias


def to_numpy(network: Network, dtype: type = np.float32) -> Network:
    return tuple(Layer(*(np.asarray(part, dtype) for part in layer)) for layer in network)
