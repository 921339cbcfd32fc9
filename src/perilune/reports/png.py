"""Charts of lines, as PNG files. With no pyplot, they need no screen and change no global state."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter

from perilune.core import files
from perilune.core.outputs import PNG_TEXT
from perilune.reports.charts import Chart, ChartSet

PALETTE = {  # as in page.css
    "c0": "#5a3fd6",
    "c1": "#d97706",
    "c2": "#0891c9",
    "c3": "#d1397f",
    "c4": "#5c9412",
    "c5": "#8a5a3c",
    "c6": "#0f766e",
    "other": "#a3a7ba",
    "good": "#0d8f7f",
    "ink": "#191b29",
}
STROKES: dict[str, dict[str, Any]] = {
    "": {},
    "bold": {"marker": "o", "markersize": 3},
    "faint": {"alpha": 0.35},
    "dashed": {"linestyle": "--"},
}


def write_side_by_side(path: Path, title: str, shown: ChartSet) -> None:
    count = len(shown.charts)
    figure = Figure(figsize=(4.4 * count + 0.6, 3.9), dpi=100)
    figure.subplots_adjust(0.2 / count, 0.21, 0.975, 0.9, wspace=0.28)
    for axes, chart in zip(figure.subplots(1, count, squeeze=False)[0], shown.charts, strict=True):
        _plot(axes, chart)
        axes.set_xlabel(chart.x_label)
        axes.xaxis.set_major_formatter(EngFormatter())
    _save(figure, title, shown.legend, path)


def write_stacked(path: Path, title: str, shown: ChartSet) -> None:
    """The charts share their x axis."""
    count = len(shown.charts)
    height_in = 1.3 + 1.6 * count
    figure = Figure(figsize=(8, height_in), dpi=100)
    figure.subplots_adjust(0.15, 0.8 / height_in, 0.96, 1 - 0.5 / height_in, hspace=0.15)
    column = figure.subplots(count, 1, sharex=True, squeeze=False)[:, 0]
    for axes, chart in zip(column, shown.charts, strict=True):
        _plot(axes, chart)
        axes.yaxis.label.set_fontsize(8)
    column[-1].set_xlabel(shown.charts[-1].x_label)
    _save(figure, title, shown.legend, path)


def _look(style: str) -> dict[str, Any]:
    colour, _, stroke = style.partition(" ")
    return {"color": PALETTE[colour], "linewidth": 1.3, **STROKES[stroke]}


def _plot(axes: Axes, chart: Chart) -> None:
    for series in chart.series:
        axes.plot(series.x, series.y, **_look(series.style))
    axes.update_datalim([(x, 0) for x in chart.x_span], updatey=False)
    axes.update_datalim([(0, y) for y in chart.y_span], updatex=False)
    if chart.y_names:
        axes.set_yticks(range(len(chart.y_names)), chart.y_names)
    elif np.asarray(chart.series[0].y).dtype.kind in "iu":
        axes.locator_params("y", integer=True)
    axes.set(ylabel=chart.title, xmargin=0.01)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)


def _save(figure: Figure, title: str, legend: dict[str, str], path: Path) -> None:
    figure.suptitle(title, parse_math=False)
    if keys := [Line2D([], [], label=name, **_look(style)) for name, style in legend.items()]:
        figure.legend(handles=keys, frameon=False, fontsize=8, loc="lower center", ncols=len(keys))
    with files.replacing(path) as file:
        figure.savefig(file, format="png", metadata=PNG_TEXT)
