"""Charts of a run. They use no pyplot, so they need no screen and change no global state."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from perilune.core import files
from perilune.core.outputs import PNG_TEXT
from perilune.reports.rounds import Row, pooled, value_in
from perilune.sim.records import Array
from perilune.sim.scenario import Charted

FAINT, STRONG, BEST = "#9aa7c7", "#4b32c3", "#1a9c55"
MAX_NAMES = 10  # more actions than this go unnamed


def write_learning_curve(path: Path, title: str, rows: list[Row], metric: str | None) -> None:
    keys = {"return": "return_mean"}
    if any(row.get("success_rate") is not None for row in rows):
        keys["success rate"] = "success_rate"
    if metric:
        keys[metric] = metric
    figure = Figure(figsize=(4.4 * len(keys) + 0.6, 3.9), dpi=100)
    figure.subplots_adjust(0.2 / len(keys), 0.21, 0.975, 0.9, wspace=0.28)
    tried = [row for row in rows if "validation" in row]
    for axes, label in zip(figure.subplots(1, len(keys), squeeze=False)[0], keys, strict=True):
        axes.plot(*pooled(rows, keys[label]), color=FAINT, label="training, exploring")
        points = (
            [row["step"] for row in tried],
            [value_in(row["validation"], keys[label]) for row in tried],
        )
        axes.plot(*points, "o-", color=STRONG, markersize=3, linewidth=1, label="validation")
        axes.xaxis.set_major_formatter(EngFormatter())
        _dress(axes, xlabel="steps", ylabel=label, xlim=(0, None))
    figure.legend(
        *figure.axes[0].get_legend_handles_labels(),
        frameon=False,
        fontsize=8,
        loc="lower center",
        ncols=2,
    )
    _save(figure, title, path)


def write_timeline(
    path: Path,
    title: str,
    columns: dict[str, Array],
    actions: Array,
    charted: Charted,
    best: dict[str, Array] | None = None,
) -> None:
    """The actions of one flight, and its chief columns over the `best` flight's, against time."""
    panels, times_s, names = 1 + len(charted.columns), columns["time_s"], charted.action_names
    height_in = 1.0 + 1.6 * panels
    figure = Figure(figsize=(8, height_in), dpi=100)
    figure.subplots_adjust(0.15, 0.5 / height_in, 0.86, 1 - 0.5 / height_in, hspace=0.15)
    top, *others = figure.subplots(panels, 1, sharex=True, squeeze=False)[:, 0]

    held = np.concatenate([actions, actions[-1:]]).reshape(len(times_s), -1)
    if actions.ndim == 1 and actions.dtype.kind in "iu":
        top.step(times_s, held, where="post", color=STRONG)
        top.yaxis.set_major_locator(MaxNLocator(integer=True))
        if len(names) <= MAX_NAMES and not names[0].lstrip("-").isdigit():
            top.set_yticks(range(len(names)), names)
    else:
        lines = top.step(times_s, held, where="post")
        if len(names) <= MAX_NAMES:
            top.legend(
                lines, names, frameon=False, loc="upper left", bbox_to_anchor=(1, 1), fontsize=8
            )
    _dress(top, ylabel="action")
    for axes, name in zip(others, charted.columns, strict=True):
        axes.plot(times_s, columns[name], color=STRONG, label="flown")
        if best and name in best:
            axes.plot(best["time_s"], best[name], "--", color=BEST, label="optimal")
        _dress(axes, ylabel=name)
        axes.yaxis.label.set_fontsize(8)
    if best:
        others[0].legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1), fontsize=8)
    figure.axes[-1].set_xlabel("time_s")
    _save(figure, title, path)


def _dress(axes: Axes, **properties: Any) -> None:
    axes.set(**properties)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)


def _save(figure: Figure, title: str, path: Path) -> None:
    figure.suptitle(title, parse_math=False)
    with files.replacing(path) as file:
        figure.savefig(file, format="png", metadata=PNG_TEXT)
