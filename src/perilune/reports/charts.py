"""What a chart shows. `png.py` and `pages/svg.py` render the same descriptions."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from perilune.sim.records import Array

COLOURS = 7  # c0 to c6
MAX_NAMED = 10  # more choices of action than this go by their numbers
CURVE_POINTS = 120  # rounds are pooled down to this many

Row = dict[str, Any]  # of metrics.jsonl


class Series(NamedTuple):
    form: Literal["line", "dots", "area", "band"]  # a band shades from x[0] to x[1], and so on
    x: ArrayLike
    y: ArrayLike
    style: str  # a colour, and then any stroke: classes in page.css
    name: str = ""


class Chart(NamedTuple):
    title: str
    x_label: str
    series: Sequence[Series]
    x_span: Sequence[float] = ()  # the axes take these in, whatever the data
    y_span: Sequence[float] = ()
    y_names: Sequence[str] = ()  # of 0, 1, 2 and so on


class ChartSet(NamedTuple):
    """Charts that share a legend."""

    charts: list[Chart]
    legend: dict[str, str]  # a name, and its style


class History(NamedTuple):
    """Of one run's training."""

    label: str
    rows: list[Row]
    colour: str


def colour(number: int) -> str:
    return f"c{number}" if number < COLOURS else "other"


def stairs(edges: ArrayLike, heights: ArrayLike) -> tuple[Array, Array]:
    """The corners of a line that holds each height from one edge to the next."""
    return np.repeat(edges, 2)[1:-1], np.repeat(heights, 2)


def learning_curves(histories: Sequence[History], metric: str | None) -> list[Chart]:
    """Validation in bold, over the exploring episodes of training where few runs leave room."""
    crowded = len(histories) > COLOURS

    def lines(run: History, key: str, scale: float) -> list[Series]:
        tried = [row for row in run.rows if _holds(row.get("validation", {}), key)]
        steps = [row["step"] for row in tried]
        values = [scale * _value(row["validation"], key) for row in tried]
        style = f"{run.colour} {'thin' if crowded else 'bold'}"
        found = [Series("line", steps, values, style, run.label)]
        if any(_holds(row, key) for row in run.rows) and not (crowded and tried):
            ends, means = pooled(run.rows, key)
            style = f"{run.colour} faint" if tried else run.colour
            found.insert(0, Series("line", ends, means * scale, style, run.label))
        return [series for series in found if np.size(series.x)]

    charts = []
    keys = {"success, %": "success_rate", "return": "return_mean"}
    for title, key in (keys | ({metric: metric} if metric else {})).items():
        scale, span = (100, (0, 100)) if key == "success_rate" else (1, ())
        if series := [line for run in histories for line in lines(run, key, scale)]:
            charts.append(Chart(title, "steps", series, x_span=[0], y_span=span))
    return charts


def _holds(row: Row, key: str) -> bool:
    return row.get(key) is not None or key in row.get("metrics", {})


def _value(row: Row, key: str) -> float:
    return row.get(key) or row.get("metrics", {}).get(key, 0.0)


def pooled(rows: list[Row], key: str, points: int = CURVE_POINTS) -> tuple[Array, Array]:
    """Steps, and the mean over the episodes that ended in each stretch of rounds."""
    ended = np.diff([row["episodes"] for row in rows], prepend=0)
    values = np.array([_value(row, key) for row in rows])
    starts = np.arange(0, len(rows), -(-len(rows) // points))
    counts, sums = np.add.reduceat(ended, starts), np.add.reduceat(ended * values, starts)
    steps = np.maximum.reduceat([row["step"] for row in rows], starts)
    return steps[counts > 0], sums[counts > 0] / counts[counts > 0]


def against_time(
    names: Sequence[str], flights: dict[str, dict[str, Array]], styles: dict[str, str]
) -> list[Chart]:
    """A chart for each of these columns, with a line for each flight that has it."""

    def lines(name: str) -> list[Series]:
        return [
            Series("line", columns["time_s"], columns[name], styles[label], label)
            for label, columns in flights.items()
            if name in columns
        ]

    return [Chart(name, "time_s", lines(name)) for name in names]


def timeline(
    actions: Array,
    action_names: Sequence[str],
    columns: dict[str, Array],
    shown: Sequence[str],
    optimal: dict[str, Array] | None = None,
) -> ChartSet:
    """The actions of one flight, and the `shown` columns, over those of the optimal flight."""
    elements = actions.reshape(len(actions), -1).T
    series = [
        Series("line", *stairs(columns["time_s"], values), colour(index))
        for index, values in enumerate(elements[:COLOURS])
    ]
    title = "action" if len(series) == len(elements) else f"first {COLOURS} actions"
    top, legend = Chart(title, "time_s", series), {}
    if actions.ndim > 1 or actions.dtype.kind not in "iu":
        legend = {name: line.style for name, line in zip(action_names, series, strict=False)}
    elif len(action_names) <= MAX_NAMED and not action_names[0].lstrip("-").isdigit():
        top = top._replace(y_names=action_names)
    styles = {"flown": "ink", "optimal": "good dashed"}
    states = against_time(shown, {"flown": columns, "optimal": optimal or {}}, styles)
    return ChartSet([top, *states], legend | (styles if optimal else {}))
