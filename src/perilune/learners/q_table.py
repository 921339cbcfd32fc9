"""Tabular Q-learning (Watkins, 1989), ε-greedy, on a grid over the observation.

Only the cells that have been visited have a row. The whole inner loop is compiled.
"""

import math
from typing import NamedTuple

import numpy as np
from gymnasium import spaces

from perilune.core.errors import InputError
from perilune.learners.base import Figures, Learner
from perilune.learners.config import QTableSettings
from perilune.learners.grid import Grid, cell_of
from perilune.learners.table_policy import TablePolicy
from perilune.sim.compiling import compiled
from perilune.sim.random import Stream, integer, uniform
from perilune.sim.records import Array, Record
from perilune.sim.simulator import Simulator, Step

MAX_VALUES = 500_000_000  # cells times actions
DEFAULT_CELLS, MOST_DEFAULT_CELLS_PER_AXIS = 20_000, 30
SURVEY_STEPS = 3000  # of random actions, to find the ranges that the settings do not give
MOST_SLACK = 5  # bounds are used if they are at most this many times as wide as what was surveyed

compiled(cell_of)


class State(NamedTuple):
    grid: Grid
    cells: Array  # the cell of each row
    values: Array  # (rows, actions)


class Scalars(Record):
    stream: Stream
    epsilon: float
    learning_rate: float
    discount: float
    first_action: int
    rows: int  # in use


class Memory(NamedTuple):
    scalars: Array
    grid: Grid
    cells: Array
    values: Array
    rows: Array  # for each cell of the grid: its row plus one, or zero
    acting_rows: Array  # for each slot


@compiled
def _best(values: Array, stream: Stream) -> int:
    """Ties are broken at random."""
    best, ties = 0, 1
    for action in range(1, len(values)):
        if values[action] > values[best]:
            best, ties = action, 1
        elif values[action] == values[best]:
            ties += 1
            best = action if integer(stream, 0, ties) == 0 else best
    return best


@compiled
def choose(memory: Memory, observations: Array, actions: Array) -> None:
    scalars = memory.scalars[0]
    for slot in range(len(observations)):
        cell = cell_of(memory.grid, observations[slot])
        if memory.rows[cell] == 0:
            memory.cells[scalars.rows] = cell
            scalars.rows += 1
            memory.rows[cell] = scalars.rows
        row = memory.acting_rows[slot] = memory.rows[cell] - 1
        if uniform(scalars.stream, 0.0, 1.0) < scalars.epsilon:
            action = integer(scalars.stream, 0, memory.values.shape[1])
        else:
            action = _best(memory.values[row], scalars.stream)
        actions[slot, 0] = scalars.first_action + action


@compiled
def learn(memory: Memory, actions: Array, step: Step) -> None:
    scalars = memory.scalars[0]
    for slot in range(len(actions)):
        target = step.reward[slot]
        if not step.terminated[slot]:
            reached = (
                step.final_observation[slot] if step.truncated[slot] else step.observation[slot]
            )
            row = memory.rows[cell_of(memory.grid, reached)]
            if row:
                target += scalars.discount * memory.values[row - 1].max()
        values = memory.values[memory.acting_rows[slot]]
        action = int(actions[slot, 0]) - scalars.first_action
        values[action] += scalars.learning_rate * (target - values[action])


class QTable(Learner):
    def __init__(self, settings: QTableSettings, simulator: Simulator, seed: int) -> None:
        if not isinstance(simulator.action_space, spaces.Discrete):
            raise InputError(
                f"q-table needs discrete actions, and these are {simulator.action_space}."
            )
        self.settings, self.simulator, self.seed = settings, simulator, seed
        self.actions: spaces.Discrete = simulator.action_space
        self._rows = np.zeros(0, np.int32)  # `Memory.rows`, kept from round to round
        self._indexed: State | None = None  # the state that it belongs to

    def start(self) -> State:
        return State(self._grid(), np.zeros(0, np.int64), np.zeros((0, self.actions.n), np.float32))

    def advance(self, state: State, index: int, progress: float) -> tuple[State, int, Figures]:
        settings, slots = self.settings, self.simulator.slots
        if state is not self._indexed:  # the system gives memory only to the pages that are touched
            self._rows = np.zeros(math.prod(state.grid.cells), np.int32)
            self._rows[state.cells] = np.arange(1, len(state.cells) + 1)
        steps = -(-settings.round_steps // slots)
        epsilon = settings.epsilon + (settings.final_epsilon - settings.epsilon) * progress
        scalars = Scalars.pack(
            stream=Stream.pack(counter=np.random.default_rng([self.seed, index]).integers(1 << 62)),
            epsilon=epsilon,
            learning_rate=settings.learning_rate,
            discount=settings.discount,
            first_action=self.actions.start,
            rows=len(state.cells),
        )
        room = min(steps * slots, len(self._rows) - len(state.cells))
        cells, values = np.pad(state.cells, (0, room)), np.pad(state.values, ((0, room), (0, 0)))
        memory = Memory(scalars, state.grid, cells, values, self._rows, np.zeros(slots, np.int64))
        self.simulator.run_compiled(choose, learn, memory, steps)

        rows = scalars["rows"].item()
        self._indexed = state = State(state.grid, cells[:rows], values[:rows])
        figures = {
            "epsilon": epsilon,
            "cells_visited": rows,
            "value_mean": float(state.values.mean()),
        }
        return state, steps * slots, figures

    def policy(self, state: State) -> TablePolicy:
        return TablePolicy(self.simulator.observation_space, self.actions, *state)

    def _grid(self) -> Grid:
        settings, space = self.settings, self.simulator.observation_space
        size = math.prod(space.shape or ())
        for key in ("low", "high", "cells"):
            if isinstance(given := getattr(settings, key), list) and len(given) != size:
                raise InputError(
                    f"learner.{key} has {len(given)} values, and the observation {size}."
                )

        if isinstance(space, spaces.Discrete):
            low, high, cells = np.array([space.start]), np.array([space.start + space.n]), [space.n]
        else:
            fair = min(max(round(DEFAULT_CELLS ** (1 / size)), 2), MOST_DEFAULT_CELLS_PER_AXIS)
            cells = np.broadcast_to(settings.cells or fair, size).tolist()
        if (values := math.prod(cells) * int(self.actions.n)) > MAX_VALUES:
            shape = " × ".join(map(str, cells)) if size <= 16 else f"{size} axes of"
            raise InputError(
                f"The Q-table is too large: {shape} cells × {self.actions.n} actions make "
                f"{f'{values:,}' if values < 1e18 else f'10^{math.log10(values):.0f}'} values, "
                f"and the limit is {MAX_VALUES:,}. Lower learner.cells, or use another learner."
            )
        if isinstance(space, spaces.Box):
            found = (
                (settings.low, settings.high)
                if settings.low and settings.high
                else self._survey(space)
            )
            low, high = np.array(settings.low or found[0]), np.array(settings.high or found[1])
        if (low >= high).any():
            raise InputError(f"learner.low must lie below learner.high: {low} and {high}.")
        return Grid(
            low.astype(float), np.divide(cells, high - low, dtype=float), np.array(cells, np.int64)
        )

    def _survey(self, space: spaces.Box) -> tuple[Array, Array]:
        """The space's own bounds where random actions come anywhere near filling them."""
        simulator, rng, size = self.simulator, np.random.default_rng(self.seed), space.low.size
        shape = (-(-SURVEY_STEPS // simulator.slots), simulator.slots)
        actions = self.actions.start + rng.integers(self.actions.n, size=shape)
        seen = np.vstack([simulator.step(row).observation[:, :size].copy() for row in actions])
        simulator.take_tallies()
        low, high = np.percentile(seen.astype(float), [0.5, 99.5], axis=0)
        bounds = space.low.ravel().astype(float), space.high.ravel().astype(float)
        usable = (bounds[1] > bounds[0]) & (bounds[1] <= bounds[0] + MOST_SLACK * (high - low))
        margin = np.where(high > low, (high - low) / 8, 0.5)
        return np.where(usable, bounds[0], low - margin), np.where(usable, bounds[1], high + margin)
