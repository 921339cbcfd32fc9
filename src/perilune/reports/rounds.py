"""Curves from the lines of metrics.jsonl."""

from typing import Any

import numpy as np

from perilune.sim.records import Array

MAX_POINTS = 200  # rounds are pooled down to this many

Row = dict[str, Any]


def value_in(row: Row, key: str) -> float:
    return row.get(key) or row.get("metrics", {}).get(key, 0.0)


def pooled(rows: list[Row], key: str, points: int = MAX_POINTS) -> tuple[Array, Array]:
    """Steps, and the mean over the episodes that ended in each stretch of rounds."""
    ended = np.diff([row["episodes"] for row in rows], prepend=0)
    values = np.array([value_in(row, key) for row in rows])
    starts = np.arange(0, len(rows), -(-len(rows) // points))
    counts, sums = np.add.reduceat(ended, starts), np.add.reduceat(ended * values, starts)
    steps = np.maximum.reduceat([row["step"] for row in rows], starts)
    return steps[counts > 0], sums[counts > 0] / counts[counts > 0]
