"""A mission with its settings, as the rest of perilune uses it. Nothing is loaded until needed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple, Protocol

from perilune.sim.flight import Act, Flight
from perilune.sim.records import Array
from perilune.sim.settings import MissionTables
from perilune.sim.shapes import Scene
from perilune.sim.simulator import Simulator, Space

if TYPE_CHECKING:
    from PIL.Image import Image


OUTSIDE_SLOTS = 16  # episodes in flight at once, of an environment that is not ours


class Rendering(NamedTuple):
    """A flight, ready to be drawn."""

    times_s: Array  # of each moment
    frames: Callable[[Iterable[int]], Iterator[Image]]  # of these moments, in order
    path: Callable[[], Image]  # the whole flight in one picture
    # The same pictures as shapes, where they are made of shapes.
    scene: Callable[[int], Scene] | None = None
    path_scene: Callable[[], Scene] | None = None


class Charted(NamedTuple):
    """What the charts show."""

    action_names: tuple[str, ...]  # of each choice, or of each element
    columns: tuple[str, ...] = ()  # against the time of a flight
    metric: str | None = None  # against the steps of training


class Scenario(Protocol):
    @property
    def kind(self) -> str:
        """A file's `mission` key."""

    @property
    def settings(self) -> MissionTables: ...

    @property
    def spaces(self) -> tuple[Space, Space]:
        """Of the observation and of the action."""

    @property
    def charted(self) -> Charted: ...

    @property
    def verdict_episodes(self) -> int:
        """How many episodes an evaluation flies unless told."""

    @property
    def is_outside(self) -> bool:
        """Whether it is someone else's environment, whose steps cost far more than ours."""

    @property
    def pilots(self) -> tuple[str, ...]:
        """The scripted pilots that can fly it with these settings."""

    def simulator(self, slots: int, *, resets: bool, threads: int | None = None) -> Simulator:
        """One that resets itself has `slots` slots; one that does not has up to that many."""

    def reference_simulator(self, slots: int) -> Simulator:
        """The Gymnasium environment that the mission is, or mirrors."""

    def pilot(self, name: str) -> Act:
        """A scripted pilot, as a function from flat observations to actions."""

    def columns(self, flight: Flight) -> dict[str, Array]:
        """The state at each snapshot, `time_s` first."""

    def sampled(self, snapshots: Array) -> dict[str, Array]:
        """What was drawn for each of these episodes, from snapshots of their starts."""

    def rendering(self, flight: Flight) -> Rendering: ...
