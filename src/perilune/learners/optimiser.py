"""Muon: momentum, made orthogonal for each layer, so that every direction learns at one pace."""

import math
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np

from perilune.learners.network import Layer, Network

MOMENTUM = 0.9
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)  # the coefficients of Muon's author, Keller Jordan
ITERATIONS = 3


class TrainState(NamedTuple):
    network: Network
    momenta: tuple[Any, ...]  # for each layer's weights, with its bias as one more column

    @classmethod
    def new(cls, network: Network) -> "TrainState":
        return cls(network, tuple(np.zeros_like(np.hstack(layer)) for layer in network))


def cosine(progress: float) -> float:
    """A learning rate's schedule, from 1 down to 0."""
    return (1 + math.cos(math.pi * progress)) / 2


def descend(train_state: TrainState, gradients: Network, learning_rate: Any) -> TrainState:
    layers, momenta = [], []
    for layer, gradient, old in zip(
        train_state.network, gradients, train_state.momenta, strict=True
    ):
        joined = jnp.concatenate(gradient, axis=1)
        momenta.append(MOMENTUM * old + joined)
        change = learning_rate * _orthogonal(MOMENTUM * momenta[-1] + joined)
        layers.append(Layer(layer.weight - change[:, :-1], layer.bias - change[:, -1:]))
    return TrainState(tuple(layers), tuple(momenta))


def _orthogonal(matrix: Any) -> Any:
    """The matrix with its singular values all brought near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    matrix = matrix / (jnp.sqrt(jnp.square(matrix).sum()) + 1e-12)
    linear, cubic, quintic = NEWTON_SCHULZ
    for _ in range(ITERATIONS if len(matrix) > 1 else 0):
        gram = matrix @ matrix.T
        matrix = linear * matrix + (cubic * gram + quintic * gram @ gram) @ matrix
    return matrix
