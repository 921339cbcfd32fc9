"""A mission with its settings, as the layers above use it. Nothing is loaded until needed."""

from __future__ import annotations

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from gymnasium.vector import AutoresetMode

from perilune.core.errors import InputError, suggest
from perilune.core.tables import Tables
from perilune.sim.camera import FLOWN_SLOTS, Camera, FrameSimulator
from perilune.sim.controller import Controller, Names
from perilune.sim.drawing.frames import frame_space
from perilune.sim.flight import Flight
from perilune.sim.records import Array
from perilune.sim.shapes import Scene
from perilune.sim.simulator import Simulator, Space

if TYPE_CHECKING:
    from PIL.Image import Image

    from perilune.sim.optimum import Solver


class Rendering(NamedTuple):
    """A flight, ready to be rendered."""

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


@dataclasses.dataclass(frozen=True)
class Scenario(ABC):
    """Of a `Definition`, or of a Gymnasium environment."""

    kind: str  # a file's `mission` key
    settings: Any  # its checked `MissionTables`
    source: str = dataclasses.field(compare=False)  # where the settings came from

    is_outside: ClassVar[bool]  # someone else's environment, whose steps cost far more than ours
    verdict_episodes: ClassVar[int]  # how many an evaluation flies unless told
    flown_slots: ClassVar[int]  # how many of them at once

    @property
    def camera(self) -> Camera | None:
        """If frames take the place of its observations."""
        camera: Camera | None = getattr(self.settings, "camera", None)
        return camera if camera and camera.enabled else None

    @property
    def spaces(self) -> tuple[Space, Space]:
        """Of the observation and of the action."""
        observations, actions = self._spaces
        return frame_space() if self.camera else observations, actions

    def simulator(self, slots: int, *, resets: bool, threads: int | None = None) -> Simulator:
        """One that resets itself has `slots` slots; one that does not has up to that many."""
        if not resets:
            slots = min(slots, self.flown_slots, FLOWN_SLOTS if self.camera else slots)
        mode = AutoresetMode.SAME_STEP if resets else AutoresetMode.DISABLED
        return self.batch(slots, mode, threads)

    def batch(self, slots: int, mode: AutoresetMode, threads: int | None) -> Simulator:
        return self._seen(lambda mode: self._simulator(slots, mode, threads), mode)

    def _seen(self, make: Callable[[AutoresetMode], Any], mode: AutoresetMode) -> Any:
        return FrameSimulator(make, mode) if self.camera else make(mode)

    @property
    @abstractmethod
    def _spaces(self) -> tuple[Space, Space]: ...

    @abstractmethod
    def _simulator(self, slots: int, mode: AutoresetMode, threads: int | None) -> Simulator: ...

    @abstractmethod
    def reference_simulator(self, slots: int) -> Simulator:
        """The Gymnasium environment that the mission is, or mirrors."""

    @property
    @abstractmethod
    def charted(self) -> Charted: ...

    @abstractmethod
    def columns(self, flight: Flight) -> dict[str, Array]:
        """The state at each snapshot, `time_s` first."""

    @abstractmethod
    def sampled(self, snapshots: Array) -> dict[str, Array]:
        """What was sampled for each of these episodes, from snapshots of their starts."""

    @abstractmethod
    def rendering(self, flight: Flight) -> Rendering: ...

    @property
    def digest(self) -> str | None:
        """Changes with the mission's code and params, where they can be seen."""
        return None

    @property
    def names(self) -> Names:
        return Names()

    def with_names(self, names: Names) -> Self:
        """With its inputs as a network that was trained on these names takes them."""
        return self

    def with_controller_of(self, made_for: Self) -> Self:
        """This world, with the on-board constants of another scenario of the same mission."""
        return self

    def learner_defaults(self, learner: str) -> Tables:
        """Settings for this learner that suit the mission, where a file gives none."""
        return {}

    @property
    def pilots(self) -> tuple[str, ...]:
        """The scripted pilots that can fly it with these settings."""
        return ()

    def pilot(self, name: str) -> Controller:
        hint = suggest(name, self.pilots)
        raise InputError(f"{self.source}: with these settings there is no pilot '{name}'. {hint}")

    @property
    def has_optimum(self) -> bool:
        return False

    def solver(self) -> Solver:
        raise InputError(
            f"There is no optimum for the mission '{self.kind}' with these settings. "
            "There is one for a rocket's orbit or landing, on engines without a thrust curve."
        )
