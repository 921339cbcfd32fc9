"""Who flies an episode, and its record."""

from collections.abc import Callable
from typing import NamedTuple, Protocol, runtime_checkable

from perilune.sim.records import Array

Act = Callable[[Array], Array]  # flat observations, a row each, to actions


@runtime_checkable
class Remembering(Protocol):
    """An `Act` with memory."""

    def __call__(self, observations: Array, /) -> Array: ...

    def reset(self) -> None: ...

    def keep(self, mask: Array) -> None:
        """From now on it is shown only these of its rows."""


class Flight(NamedTuple):
    seed: int
    snapshots: Array  # before each action, and the final one; its scenario knows how to read them
    actions: Array
    outcome: str
