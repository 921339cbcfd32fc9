"""A policy's action as a graph, for a batch of one."""

import copy
from typing import Any

import numpy as np

from perilune.exports.graph import Graph, Node, look_up
from perilune.learners.grid import Grid, cell_of
from perilune.learners.network_policy import NetworkPolicy
from perilune.learners.policy import Policy
from perilune.learners.table_policy import TablePolicy
from perilune.sim.records import Array
from perilune.sim.simulator import float_type

OBSERVATION, CENTRED = "observation", "centred"
MOST_ROUNDING = 1e-3  # that float32 may add to an observation, in standard deviations or cells


def centre_of(policy: Policy) -> list[float] | None:
    """What to take off the observations in float64, if float32 would lose their signal."""
    if isinstance(policy, TablePolicy) and float_type(policy.observation_space) == np.float64:
        centre, gain = policy.grid.low, policy.grid.cells_per_unit
    elif isinstance(policy, NetworkPolicy) and policy.scaler.mean.dtype == np.float64:
        centre, gain = policy.scaler.mean, policy.scaler.gain
    else:
        return None
    rounding = abs(centre) * gain * np.finfo(np.float32).eps
    return centre.ravel().tolist() if rounding.max() > MOST_ROUNDING else None


def _centred(policy: Policy) -> Policy:
    """The same policy, for observations less its centre."""
    policy = copy.copy(policy)
    if isinstance(policy, TablePolicy):
        policy.grid = policy.grid._replace(low=np.zeros_like(policy.grid.low))
    elif isinstance(policy, NetworkPolicy):
        policy.scaler = policy.scaler.after_centring()
    return policy


def action_of(policy: Policy) -> Node:
    """A network is traced through the code that `load_policy` runs, so the two cannot differ."""
    name, policy = (CENTRED, _centred(policy)) if centre_of(policy) else (OBSERVATION, policy)
    size = int(np.prod(policy.observation_space.shape or ()))
    observations = Graph().input(name, (1, size))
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
