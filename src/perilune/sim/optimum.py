"""The best that any controller could do, for a mission that can work it out."""

from typing import NamedTuple, Protocol

from perilune.sim.records import Array


class Optimum(NamedTuple):
    figures: dict[str, float]  # named as the mission's metrics, and `time_s`
    columns: dict[str, Array]  # the flight, named as the mission's trajectory columns


class Solver(Protocol):
    def nominal(self) -> Optimum: ...

    def of_episode(self, seed: int) -> Optimum: ...

    def gaps(self, seed: int, succeeded: Array, metrics: dict[str, Array]) -> dict[str, float]:
        """How far the successful episodes from `seed` on lay over their own optima.

        As mean shares, by the names of a verdict's fields.
        """
