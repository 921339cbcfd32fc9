"""A compiled rasteriser. A polygon tints each pixel by the exact share of it that it covers."""

import math
from typing import Any, NamedTuple

import numpy as np

from perilune.sim.compiling import compiled
from perilune.sim.records import Array
from perilune.sim.shapes import Colour, Polygon, Shape

THINNEST_PX = 1e-6  # an upright edge leans this much, which saves a special case


class Placement(NamedTuple):
    """From a shape's own frame to the scene's: mirrored, then turned anticlockwise, then moved."""

    x: float
    y: float
    angle_rad: float
    side: float  # 1, or -1 to swap left and right


class Canvas(NamedTuple):
    pixels: Array  # (rows, columns, 3) bytes
    steps: Array  # (rows, columns): how coverage changes from the left; zero between polygons
    left: float  # in the scene's coordinates
    top: float
    px_per_unit: float


@compiled
def _placed(x: Any, y: Any, at: Placement, sin: float, cos: float) -> tuple[Any, Any]:
    x = x * at.side
    return at.x + cos * x - sin * y, at.y + sin * x + cos * y


def collect(shapes: list[Shape], points: Array, at: Placement, colour: Colour) -> None:
    """Stands in for `fill` where a drawing is wanted as the shapes of a scene."""
    turn = math.sin(at.angle_rad), math.cos(at.angle_rad)
    shapes.append(Polygon(np.column_stack(_placed(points[:, 0], points[:, 1], at, *turn)), colour))


@compiled
def clear(canvas: Canvas, colour: Colour) -> None:
    first = canvas.pixels[0]
    for column in range(len(first)):
        first[column, 0], first[column, 1], first[column, 2] = colour
    flat, width = canvas.pixels.reshape(-1), first.size
    for start in range(width, len(flat), width):
        row = flat[start : start + width]
        for index in range(width):
            row[index] = flat[index]


@compiled
def fill(canvas: Canvas, points: Array, at: Placement, colour: Colour) -> None:
    """Paint a polygon that does not cross itself. Any part of it may lie off the canvas."""
    sin, cos = math.sin(at.angle_rad), math.cos(at.angle_rad)
    left, top, right, bottom = math.inf, math.inf, -math.inf, -math.inf
    last_x = last_y = 0.0
    for index in range(-1, len(points)):
        x, y = _placed(points[index, 0], points[index, 1], at, sin, cos)
        x, y = (x - canvas.left) * canvas.px_per_unit, (canvas.top - y) * canvas.px_per_unit
        if index >= 0:
            _add_edge(canvas.steps, last_x, last_y, x, y)
        left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
        last_x, last_y = x, y

    rows, columns = canvas.steps.shape
    first, stop = _within(left, columns), _within(max(right, 0.0) + 3, columns)
    for row in range(_within(top, rows), _within(bottom + 1, rows)):
        steps, pixels, cover = canvas.steps[row, first:stop], canvas.pixels[row, first:stop], 0.0
        for column in range(len(steps)):
            cover += steps[column]
            steps[column] = 0.0
            share = int(abs(cover) * 4096 + 0.5)
            if share >= 4096:
                pixels[column, 0], pixels[column, 1], pixels[column, 2] = colour
            elif share:
                for channel in range(3):
                    old = np.int64(pixels[column, channel])
                    pixels[column, channel] = old + ((colour[channel] - old) * share + 2048 >> 12)


@compiled
def _within(place_px: float, size: int) -> int:
    return int(min(max(place_px, 0.0), size))


@compiled
def _add_edge(steps: Array, x0: float, y0: float, x1: float, y1: float) -> None:
    """A falling edge covers all that lies to its right, and a rising one uncovers it."""
    if y0 == y1:
        return
    rows, columns = steps.shape
    slope, sign, top, bottom = (x1 - x0) / (y1 - y0), np.sign(y1 - y0), min(y0, y1), max(y0, y1)
    for row in range(_within(top, rows), _within(bottom + 1, rows)):
        upper, lower = max(top, row), min(bottom, row + 1)
        ends = x0 + (upper - y0) * slope, x0 + (lower - y0) * slope
        low, width = min(ends), max(abs(ends[1] - ends[0]), THINNEST_PX)
        gain, before = sign * (lower - upper) / width, 0.0
        for column in range(_within(low, columns), _within(max(low + width, 0.0) + 2, columns)):
            cover = gain * (_ramp_area(column + 1 - low) - _ramp_area(column + 1 - low - width))
            steps[row, column] += cover - before
            before = cover


@compiled
def _ramp_area(x: float) -> float:
    """The integral up to x of a ramp that rises from 0 to 1, and then stays there."""
    return x - 0.5 if x > 1 else 0.5 * max(x, 0.0) ** 2
