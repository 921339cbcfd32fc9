"""Observations that end in a set of like things, such as robots, whose order means nothing."""

from typing import NamedTuple

import numpy as np
from gymnasium import spaces

from perilune.sim.records import Array


class Members(NamedTuple):
    """Where the set lies. A member's first value is 1 if it is there, and 0 if it is not."""

    shared: int  # this many leading values bear on every member
    start: int  # of the first member; a network ignores what lies between
    width: int  # of each member
    choices: int  # discrete actions for each member. They come last, one kind after the other.

    def count_in(self, observation_size: int) -> int:
        return (observation_size - self.start) // self.width


class SetBox(spaces.Box):
    """A flat box that knows its set. Its bounds are tight: a network takes its scale from them."""

    def __init__(self, low: Array, high: Array, members: Members) -> None:
        super().__init__(low, high, dtype=np.float32)
        self.members = members
