"""A frame: the central square of a picture, shrunk to 64 × 64 RGB bytes."""

import functools

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from perilune.sim.records import Array
from perilune.sim.shapes import Scene

SIDE_PX = 64
SHAPE = (SIDE_PX, SIDE_PX, 3)
View = tuple[float, float, float]  # the left, the top, and pixels per unit


def frame_space() -> spaces.Box:
    return spaces.Box(0, 255, SHAPE, np.uint8)


def framed(picture: ArrayLike) -> Array:
    """The frame of an RGB picture of any size. Each pixel is the mean of the area it covers."""
    pixels = np.asarray(picture)
    side = min(pixels.shape[:2])
    top, left = (pixels.shape[0] - side) // 2, (pixels.shape[1] - side) // 2
    square = pixels[top : top + side, left : left + side, :3]
    # The first product runs along whichever axis is the slower in memory; pygame's is x.
    order = (1, 0, 2) if square.strides[0] < square.strides[1] else (0, 1, 2)
    lines = _shares(side) @ square.transpose(order).astype(np.float32).reshape(side, -1)
    return (_shares(side) @ lines.reshape(SIDE_PX, side, 3) + 0.5).astype(np.uint8).transpose(order)


@functools.cache
def _shares(side: int) -> Array:
    """How much of each of a frame's pixels each of a picture's takes up, along one axis."""
    edges = np.linspace(0, SIDE_PX, side + 1) - np.arange(SIDE_PX)[:, None]
    return np.diff(edges.clip(0, 1)).astype(np.float32)


def central_square(scene: Scene) -> View:
    (left, bottom), (right, top) = scene.lower_left, scene.upper_right
    side = min(right - left, top - bottom)
    return (left + right - side) / 2, (bottom + top + side) / 2, SIDE_PX / side
