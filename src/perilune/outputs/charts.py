"""Charts of a run. They use no pyplot, so they need no screen and change no global state."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from perilune.core import files
from perilune.core.records import Array

TRAINING, VALIDATION = "#9aa7c7", "#4b32c3"
MAX_POINTS = 200  # rounds are pooled down to this many


def write_learning_curve(path: Path, title: str, rows: list[dict[str, Any]]) -> None:
    panels = [("return", "return_mean", "validation_return")]
    if any(row.get("validation_success") is not None for row in rows):
        panels.append(("success rate", "success_rate", "validation_success"))
    figure = Figure(figsize=(4.5 * len(panels), 3.6), dpi=110)
    figure.subplots_adjust(0.16 / len(panels), 0.14, 0.98, 0.88, wspace=0.24)
    for axes, (label, training, validation) in zip(
        figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True
    ):
        axes.plot(*_pooled(rows, training), color=TRAINING, label="training, exploring")
        tried = [(row["step"], row[validation]) for row in rows if validation in row]
        axes.plot(*np.transpose(tried), "o-", color=VALIDATION, markersize=4, label="validation")
        axes.set(xlabel="steps", ylabel=label, xlim=(0, None))
        axes.xaxis.set_major_formatter(EngFormatter())
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    figure.axes[0].legend(frameon=False, loc="lower right")
    _save(figure, title, path)


def _pooled(rows: list[dict[str, Any]], key: str) -> tuple[Array, Array]:
    """The mean over the episodes that ended in each stretch of rounds."""
    ended = np.diff([row["episodes"] for row in rows], prepend=0)
    values = np.array([row.get(key) or 0.0 for row in rows])
    starts = np.arange(0, len(rows), -(-len(rows) // MAX_POINTS))
    counts, sums = np.add.reduceat(ended, starts), np.add.reduceat(ended * values, starts)
    steps = np.maximum.reduceat([row["step"] for row in rows], starts)
    return steps[counts > 0], sums[counts > 0] / counts[counts > 0]


def _save(figure: Figure, title: str, path: Path) -> None:
    figure.suptitle(title, parse_math=False)
    with files.replacing(path) as partial:
        figure.savefig(partial, format="png")
