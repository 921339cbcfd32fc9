"""Named layers and convolutions, for NumPy and JAX alike. A batch is columns.

A picture is (channels, batch, rows, columns), so a 1 × 1 convolution is a matrix product. Larger
ones are a product too, over stacked neighbours: on a CPU, XLA's own are several times slower.
"""

import itertools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from perilune.learners.network import Layer, forward, new_network, relu, tanh

Weights = dict[str, Any]  # arrays, by dotted names


def new_layers(rng: np.random.Generator, name: str, sizes: list[int], gain: float = 1.0) -> Weights:
    """`gain` scales the last layer."""
    return {
        f"{name}.{index}.{part}": array
        for index, layer in enumerate(new_network(rng, sizes, gain))
        for part, array in layer._asdict().items()
    }


class Part:
    """A part of the model: a view of the weights, which computes with the array library `xp`."""

    def __init__(self, weights: Weights, xp: Any = np) -> None:
        self.weights, self.xp = weights, xp

    def detach(self, values: Any) -> Any:
        """No gradient passes through the result."""
        return values if self.xp is np else sys.modules["jax"].lax.stop_gradient(values)

    def layers(self, name: str, inputs: Any, activation: Callable[[Any, Any], Any] = tanh) -> Any:
        """Along the first axis. The last layer has no activation."""
        names = (f"{name}.{index}" for index in itertools.count())
        network = tuple(
            Layer(self.weights[f"{layer}.weight"], self.weights[f"{layer}.bias"])
            for layer in itertools.takewhile(lambda layer: f"{layer}.bias" in self.weights, names)
        )
        outputs = forward(network, inputs.reshape(len(inputs), -1), self.xp, activation)
        return outputs.reshape(-1, *inputs.shape[1:])

    def convolved(self, name: str, pictures: Any) -> Any:
        """By 3 × 3 pixels, with zeros beyond the edges."""
        side = pictures.shape[-1]
        padded = self.xp.pad(pictures, ((0, 0), (0, 0), (1, 1), (1, 1)))
        shifted = [padded[..., y : y + side, x : x + side] for y in range(3) for x in range(3)]
        return self.layers(name, self.xp.concatenate(shifted), relu)

    def patches(self, frames: Any, size: int) -> Any:
        """From (batch, rows, columns, 3) to a smaller picture with a channel for each value."""
        batch, side = len(frames), frames.shape[1] // size
        cut = frames.reshape(batch, side, size, side, 3 * size).transpose(2, 4, 0, 1, 3)
        return cut.reshape(-1, batch, side, side)

    def unpatched(self, pictures: Any, size: int) -> Any:
        """The inverse of `patches`: a pixel shuffle."""
        _, batch, side, _ = pictures.shape
        cut = pictures.reshape(size, 3 * size, batch, side, side).transpose(2, 3, 0, 4, 1)
        return cut.reshape(batch, side * size, side * size, 3)

    def sampled(self, table: Any, first: Any, side: int, x: Any, y: Any) -> Any:
        """Bilinear samples of square pictures, whose pixels are the rows of `table` from `first`.

        Pixel i has its centre at i + 0.5. The edge's pixels go on for ever.
        """
        xp = self.xp
        x, y = (xp.clip(place - 0.5, 0, side - 1.001) for place in (x, y))
        left, top = xp.floor(x), xp.floor(y)
        corner = first + (top * side + left).astype(np.int32)
        right, lower = (x - left)[..., None], (y - top)[..., None]
        taps = [xp.take(table, corner + step, 0, mode="clip") for step in (0, 1, side, side + 1)]
        above, below = (one + right * (other - one) for one, other in (taps[:2], taps[2:]))
        return above + lower * (below - above)

    def sigmoid(self, values: Any) -> Any:
        return 0.5 + 0.5 * self.xp.tanh(0.5 * values)
