"""A policy's action as a graph, for a batch of one."""

from typing import Any

import numpy as np

from perilune.exports.graph import Graph, Node, look_up
from perilune.learners.grid import Grid, cell_of
from perilune.learners.policy import Policy
from perilune.learners.table_policy import TablePolicy
from perilune.sim.records import Array

OBSERVATION = "observation"


def action_of(policy: Policy) -> Node:
    """A network is traced through the code that `load_policy` runs, so the two cannot differ."""
    size = int(np.prod(policy.observation_space.shape or ()))
    observations = Graph().input(OBSERVATION, (1, size))
    if isinstance(policy, TablePolicy):
        return _table_action(policy, observations[0])
    return policy.actions(observations)  # type: ignore[arg-type, return-value]


def _table_action(policy: TablePolicy, observation: Node) -> Node:
    """Only the best actions are kept, as runs of cells, and only the edges of visited cells.

    The policy finds its cell in double precision. Comparing with the very float32 at which it
    changes cell gives the same cell in single precision.
    """
    grid, first = policy.grid, int(getattr(policy.action_space, "start", 0))
    best = policy.values.argmax(axis=1)
    key: Any = 0
    keys = np.zeros(np.count_nonzero(best), int)  # elsewhere the first action is taken
    for axis, places in enumerate(np.unravel_index(policy.cells[best > 0], grid.cells)):
        kept = np.unique(np.r_[0, places, places + 1])
        kept = kept[kept < grid.cells[axis]]
        edges = _lower_edges(Grid(*(part[axis : axis + 1] for part in grid)), kept)
        key = key * len(kept) + _last_at_most(edges, observation[axis])
        keys = keys * len(kept) + kept.searchsorted(places)
    starts = np.unique(np.r_[0, keys, keys + 1])
    actions = np.zeros(len(starts), int)
    actions[starts.searchsorted(keys)] = best[best > 0]
    changes = np.diff(actions, prepend=-1) != 0
    action = look_up(actions[changes], _last_at_most(starts[changes], key)) + first
    # A table with one action throughout must still give a row for each observation.
    return action if isinstance(action, Node) else np.where(observation[0] > 0, action, action)


def _last_at_most(rising: Array, value: Any) -> Any:
    """A binary search that always takes the same steps. Below the first entry it gives 0."""
    place: Any = 0
    span = len(rising)
    while half := span // 2:
        place = np.where(look_up(rising, place + half) <= value, place + half, place)
        span -= half
    return place


def _lower_edges(axis: Grid, cells: Array) -> Array:
    """The least float32 in each of these cells or above, by bisection over bit patterns."""

    def number(order: Array) -> Array:
        return np.copysign(np.abs(order).astype(np.int32).view(np.float32), order)

    most = int(np.finfo(np.float32).max.view(np.int32))
    below, edge = np.full(len(cells), -most - 1), np.full(len(cells), most)
    while (edge - below > 1).any():
        middle = (below + edge + 1) // 2
        reached = cell_of(axis, number(middle)[None]) >= cells
        below, edge = np.where(reached, below, middle), np.where(reached, middle, edge)
    return number(edge)
