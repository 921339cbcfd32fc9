"""A scene: what a mission looks like, as shapes in its own coordinates, with y upward."""

from collections.abc import Sequence
from typing import NamedTuple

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


class Scene(NamedTuple):
    lower_left: Point
    upper_right: Point
    size_px: tuple[int, int]
    background: Colour
    shapes: Sequence[Polygon | Line]  # later ones cover earlier ones
