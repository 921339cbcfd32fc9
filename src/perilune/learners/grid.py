"""A grid over an observation space, for NumPy and compiled code alike."""

from typing import Any, NamedTuple

import numpy as np

from perilune.sim.records import Array


class Grid(NamedTuple):
    """An element for each of the observation's."""

    low: Array
    cells_per_unit: Array
    cells: Array


def cell_of(grid: Grid, observation: Array) -> Any:
    """The number of an observation's cell, or of each column's. Off the grid, the edge cell's."""
    cell: Any = 0
    for axis in range(len(grid.cells)):
        place = (observation[axis] - grid.low[axis]) * grid.cells_per_unit[axis]
        cell = cell * grid.cells[axis] + np.int64(np.fmin(np.fmax(place, 0), grid.cells[axis] - 1))
    return cell
