"""A policy that is a table."""

from typing import Self

import numpy as np

from perilune.learners.grid import Grid, cell_of
from perilune.learners.policy import Arrays, Policy, under
from perilune.learners.scaling import ActionDecoder
from perilune.sim.records import Array
from perilune.sim.simulator import Space


class TablePolicy(Policy):
    """The best action in the observation's cell; in an unvisited cell, the first."""

    kind = "table"

    def __init__(
        self, observation_space: Space, action_space: Space, grid: Grid, cells: Array, values: Array
    ) -> None:
        super().__init__(observation_space, action_space)
        order = cells.argsort()
        self.grid, self.cells, self.values = grid, cells[order], values[order]
        self._decode = ActionDecoder(action_space)

    def actions(self, observations: Array) -> Array:
        wanted = cell_of(self.grid, observations.T.astype(float))
        rows = np.minimum(self.cells.searchsorted(wanted), len(self.cells) - 1)
        return self._decode(self.values[rows].T * (self.cells[rows] == wanted))

    def _weights(self) -> dict[str, Array]:
        grid = {f"grid.{field}": array for field, array in self.grid._asdict().items()}
        return grid | {"cells": self.cells, "values": self.values}

    @classmethod
    def _from_weights(cls, observation_space: Space, action_space: Space, saved: Arrays) -> Self:
        grid = Grid(**under("grid", saved))
        return cls(observation_space, action_space, grid, saved["cells"], saved["values"])
