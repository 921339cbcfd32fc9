"""A scene: what a mission looks like, as shapes in its own coordinates, with y upward."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

Colour = tuple[int, int, int]
Point = tuple[float, float]


class Polygon(NamedTuple):
    points: ArrayLike
    colour: Colour


class Line(NamedTuple):
    points: ArrayLike
    colour: Colour
    width_px: float = 1.0


class Label(NamedTuple):
    upper_left: Point
    text: str
    colour: Colour


Shape = Polygon | Line | Label

_TURN_RAD = np.linspace(0, 2 * np.pi, 49)
_UNIT_CIRCLE = np.column_stack([np.cos(_TURN_RAD), np.sin(_TURN_RAD)])


def circle(centre: ArrayLike, radius: float) -> ArrayLike:
    """Points for an outline."""
    return np.add(centre, radius * _UNIT_CIRCLE)


def disc(centre: ArrayLike, radius: float, colour: Colour) -> Polygon:
    return Polygon(circle(centre, radius), colour)


class Scene(NamedTuple):
    lower_left: Point
    upper_right: Point
    size_px: tuple[int, int]
    background: Colour
    shapes: Sequence[Shape]  # later ones cover earlier ones
