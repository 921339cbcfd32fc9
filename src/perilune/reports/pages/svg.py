"""A chart's geometry. Marks are SVG paths that stretch with the page; its text does not."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from perilune.reports.charts import Chart, Series
from perilune.sim.records import Array

WIDTH, HEIGHT = 1000, 500  # the units of a path
MARGIN = 0.04  # of an axis, beyond the data
TICKS = 5  # steps between round numbers on an axis, at most
MAX_NAMES = 7  # that fit along a y axis
MAX_POINTS = 600  # of a line


class Mark(NamedTuple):
    path: str
    style: str
    name: str


class Tick(NamedTuple):
    percent: float  # along the axis
    label: str


class Layout(NamedTuple):
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    marks: list[Mark]


class Axis(NamedTuple):
    low: float
    high: float

    @classmethod
    def around(cls, values: Array, margin: float) -> "Axis":
        finite = values[np.isfinite(values)]
        low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 1.0)
        flat = high - low <= 1e-9 * max(abs(low), abs(high))
        room = 0.05 * abs(low) or 1.0 if flat else margin * (high - low)
        return cls(low - room, high + room)

    def share(self, values: ArrayLike) -> Array:
        return np.clip((np.asarray(values, float) - self.low) / (self.high - self.low), 0, 1)

    def ticks(self, most: int, names: Sequence[str] = ()) -> list[Tick]:
        """At round numbers, or else at the whole numbers that have these names."""
        if names:
            return [self._tick(value, name) for value, name in enumerate(names)]
        rough = (self.high - self.low) / most
        unit = 10.0 ** math.floor(math.log10(rough))
        step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
        counts = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        if len(counts) < 2:  # one number gives no scale
            return self.ticks(most + 1)
        scale, prefix = (1e6, "M") if step >= 2e5 else (1e3, "k") if step >= 1e3 else (1.0, "")
        return [
            self._tick(count * step, f"{count * step / scale:.10g}{prefix}" if count else "0")
            for count in counts
        ]

    def _tick(self, value: float, label: str) -> Tick:
        return Tick(round(100 * float(self.share(value)), 2), label)


def lay_out(chart: Chart, y_ticks: int = TICKS) -> Layout:
    data = [one for one in chart.series if one.form != "band"]
    x_margin = 0.0 if all(one.form == "line" for one in data) else MARGIN
    across = Axis.around(np.concatenate([chart.x_span, *(one.x for one in data)]), x_margin)
    heights = [chart.y_span, range(len(chart.y_names)), *(one.y for one in data)]
    up = Axis.around(np.concatenate(heights, dtype=float), MARGIN)
    marks = [
        Mark(_path(one, across, up), f"{one.form} {one.style}", one.name) for one in chart.series
    ]
    names = chart.y_names if len(chart.y_names) <= MAX_NAMES else ()
    return Layout(across.ticks(TICKS), up.ticks(y_ticks, names), marks)


def _path(series: Series, across: Axis, up: Axis) -> str:
    x = across.share(series.x) * WIDTH
    if series.form == "band":
        return "".join(f"M{a:.0f} 0H{b:.0f}V{HEIGHT}H{a:.0f}z" for a, b in x.reshape(-1, 2))
    points = np.column_stack([x, (1 - up.share(series.y)) * HEIGHT])
    points = points[np.isfinite(points).all(axis=1)].round().astype(int)
    if not len(points):
        return ""
    if series.form == "dots":
        return "".join(f"M{x} {y}h0" for x, y in np.unique(points, axis=0).tolist())
    start, moves = points[0], np.diff(_thinned(points), axis=0)
    steps = " ".join(map(str, moves[moves.any(axis=1)].ravel().tolist())).replace(" -", "-")
    return f"M{start[0]} {start[1]}l{steps or '0 0'}"


def _thinned(points: Array) -> Array:
    """The highest and the lowest of each stretch, so that no peak is lost."""
    if len(points) <= MAX_POINTS:
        return points
    stretches = np.array_split(np.arange(len(points)), MAX_POINTS // 2)
    kept = [one[pick(points[one, 1])] for one in stretches for pick in (np.argmin, np.argmax)]
    return points[np.unique([0, *kept, len(points) - 1])]
