"""Gradient descent on a part of the model: Muon for its layers, and Adam for a picture."""

import functools
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from perilune.learners.base import Figures
from perilune.learners.network import Layer
from perilune.learners.optimiser import TrainState, descend
from perilune.learners.world_model.layers import Weights
from perilune.sim.records import Array

CHUNK = 20  # updates in one call, which keeps a GPU busy
PICTURE_SHARE = 0.5  # of the learning rate
PRECISION = "highest"  # a GPU would otherwise round products to 10 bits, and a pose needs more
SQUARES_DECAY = 0.99  # Adam's β₂
_ADAM = optax.scale_by_adam(b2=SQUARES_DECAY)

Loss = Callable[[Weights, Any], tuple[Any, dict[str, Any]]]  # also gives figures for the log


def fit(
    loss: Loss, weights: Weights, part: str, batches: Iterator[Any], rates: Array, decay: float = 0
) -> tuple[Weights, Figures]:
    """An update of the weights under `part` for each rate. Their number is a multiple of `CHUNK`.

    Those under `fixed` stay, and those under `core` decay. The figures are the last chunk's means.
    """
    names = [name for name in weights if name.startswith(f"{part}.") and ".fixed." not in name]
    trained = {name: weights[name] for name in names}
    fixed = {name: array for name, array in weights.items() if name.startswith(f"{part}.fixed.")}
    momenta = {name: TrainState.new((_layer(trained, name),)).momenta for name in _layers(trained)}
    adam = jax.tree.map(np.asarray, _ADAM.init(_pictures(trained)))
    state, figures = (trained, momenta, adam), {}
    for some in np.float32(rates).reshape(-1, CHUNK):
        stacked = jax.tree.map(lambda *parts: np.stack(parts), *itertools.islice(batches, CHUNK))
        jax.block_until_ready(state)  # so that batches are never made far ahead of a GPU
        state, figures = _fit_chunk(loss, state, fixed, stacked, some, np.float32(decay))
    fitted = {name: np.asarray(array) for name, array in state[0].items()}
    return weights | fitted, {
        name: float(np.mean(np.asarray(all))) for name, all in figures.items()
    }


def _layers(weights: Weights) -> list[str]:
    return [name.removesuffix(".bias") for name in weights if name.endswith(".bias")]


def _layer(weights: Weights, name: str) -> Layer:
    return Layer(weights[f"{name}.weight"], weights[f"{name}.bias"])


def _pictures(weights: Weights) -> Weights:
    return {name: array for name, array in weights.items() if array.ndim == 3}


@functools.partial(jax.jit, static_argnames="loss")
def _fit_chunk(loss: Loss, state: Any, fixed: Weights, batches: Any, rates: Any, decay: Any) -> Any:
    def update(state: Any, now: Any) -> Any:
        (trained, momenta, adam), (batch, rate) = state, now
        gradients, figures = jax.grad(lambda own: loss(own | fixed, batch), has_aux=True)(trained)
        # One wild batch must not steer the momentum for long.
        size = jnp.sqrt(sum(jnp.square(part).sum() for part in gradients.values())) + 1e-12
        gradients = jax.tree.map(lambda part: jnp.where(size < jnp.inf, part / size, 0), gradients)

        changes, adam = _ADAM.update(_pictures(gradients), adam)
        fitted = {
            name: jnp.clip(trained[name] - PICTURE_SHARE * rate * change, 0, 1)
            for name, change in changes.items()
        }
        momenta = dict(momenta)
        for name in momenta:
            layer = _layer(trained, name)
            tallness = max(1, layer.weight.shape[0] / (layer.weight.shape[1] + 1)) ** 0.5
            (layer,), momenta[name] = descend(
                TrainState((layer,), momenta[name]), (_layer(gradients, name),), rate * tallness
            )
            fitted[f"{name}.weight"] = layer.weight * (1 - rate * decay * (".core." in name))
            fitted[f"{name}.bias"] = layer.bias
        return (fitted, momenta, adam), figures

    with jax.default_matmul_precision(PRECISION):
        return jax.lax.scan(update, state, (batches, rates))
