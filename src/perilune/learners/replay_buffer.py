"""The latest transitions of one environment, with returns over several steps."""

import itertools
from typing import Any, NamedTuple

import numpy as np

from perilune.sim.records import Array


class Transitions(NamedTuple):
    """Views of the parts of packed transitions, which move to JAX as one array."""

    inputs: Any
    later_inputs: Any  # where the return bootstraps from
    outputs: Any  # the actor's, when it acted
    samples: Any
    returns: Any  # discounted, up to `later_inputs`
    discounts: Any  # on the value there; zero after a termination

    @classmethod
    def of(cls, columns: Any, inputs: int, outputs: int) -> "Transitions":
        edges = np.cumsum([0, inputs, inputs, outputs, outputs, 1, 1])
        return cls(*(columns[start:stop] for start, stop in itertools.pairwise(edges)))

    @staticmethod
    def height(inputs: int, outputs: int) -> int:
        return 2 * inputs + 2 * outputs + 2


class ReplayBuffer:
    """A ring. A transition can be sampled at once, and its return grows as the next steps come."""

    def __init__(self, rows: Array, added: int, inputs: int, outputs: int) -> None:
        self.rows, self.added, self.open_count = rows, added, 0
        self._parts = Transitions.of(rows.T, inputs, outputs)

    def add(self, inputs: Array, outputs: Array, samples: Array) -> None:
        parts, at = self._parts, self.added % len(self.rows)
        parts.inputs[:, at], parts.outputs[:, at], parts.samples[:, at] = inputs, outputs, samples
        parts.returns[0, at], parts.discounts[0, at] = 0.0, 1.0
        self.added += 1
        self.open_count += 1

    def credit(self, reward: float, reached: Array, discount: float, still_open: int) -> None:
        """Extend each open return by one step, then close all but the newest `still_open`."""
        parts = self._parts
        at = np.arange(self.added - self.open_count, self.added) % len(self.rows)
        parts.returns[0, at] += parts.discounts[0, at] * reward
        parts.discounts[0, at] *= discount
        parts.later_inputs[:, at] = reached
        self.open_count = min(self.open_count, still_open)

    def sample(self, shares: Array) -> Array:
        """Rows at these shares of the way back through the buffer; share 0 is the newest."""
        ages = (shares * min(self.added, len(self.rows))).astype(int)
        return self.rows.take((self.added - 1 - ages) % len(self.rows), axis=0)
