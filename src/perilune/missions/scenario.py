"""A mission with its settings, as the rest of perilune uses it. Nothing is loaded until needed."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from perilune.core.errors import InputError, suggest
from perilune.core.flight import Flight
from perilune.core.records import Array
from perilune.core.settings import Settings, Tables
from perilune.core.shapes import Scene
from perilune.core.simulator import Simulator
from perilune.missions import catalogue

if TYPE_CHECKING:
    from PIL.Image import Image

    from perilune.core.mission import Mission

EVALUATION_SLOTS, OUTSIDE_SLOTS = 2048, 16  # episodes in flight at once


class Footage(NamedTuple):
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
    def settings(self) -> Settings: ...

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

    def learner_defaults(self, learner: str) -> Tables:
        """Settings for this learner that suit the mission, where a file gives none."""

    def changes_for(self, piloted: bool, nominal: bool) -> dict[str, Any]:
        """The settings that a scripted pilot needs, and those that turn the dispersions off."""

    def simulator(self, slots: int, *, resets: bool, threads: int | None = None) -> Simulator:
        """One that resets itself has `slots` slots; one that does not has up to that many."""

    def reference_simulator(self, slots: int) -> Simulator:
        """The Gymnasium environment that the mission is, or mirrors."""

    def pilot(self, name: str) -> Callable[[Array], Array]:
        """A scripted pilot, as a function from flat observations to actions."""

    def columns(self, flight: Flight) -> dict[str, Array]:
        """The state at each snapshot, `time_s` first."""

    def drawn(self, snapshots: Array) -> dict[str, Array]:
        """What was drawn for each of these episodes, from snapshots of their starts."""

    def footage(self, flight: Flight) -> Footage: ...


@dataclasses.dataclass(frozen=True)
class OwnScenario:
    """One of our missions."""

    kind: str
    settings: Settings
    source: str = dataclasses.field(compare=False)  # where the settings came from
    verdict_episodes = 1000
    is_outside = False

    @functools.cached_property
    def mission(self) -> Mission:
        try:
            return catalogue.module(self.kind, "mission").build(self.settings)
        except InputError as error:
            raise InputError(f"{self.source}: {error}") from None

    @property
    def charted(self) -> Charted:
        mission = self.mission
        return Charted(mission.action_names, mission.charted_columns, mission.charted_metric)

    @property
    def pilots(self) -> tuple[str, ...]:
        return getattr(self.settings, "pilots", catalogue.module(self.kind).PILOTS)

    def learner_defaults(self, learner: str) -> Tables:
        return getattr(self.settings, "learner_defaults", lambda _: {})(learner)

    def changes_for(self, piloted: bool, nominal: bool) -> dict[str, Any]:
        package = catalogue.module(self.kind)
        if nominal and not hasattr(package, "NOMINAL_SETTINGS"):
            raise InputError(f"The mission '{self.kind}' has no dispersions to turn off.")
        changes = getattr(package, "PILOT_SETTINGS", {}) if piloted else {}
        return changes | (package.NOMINAL_SETTINGS if nominal else {})

    def simulator(self, slots: int, *, resets: bool, threads: int | None = None) -> Simulator:
        from perilune.core.driver import Driver
        from perilune.core.kernels import RESET_SAME_STEP, REST

        if resets:
            return Driver(self.mission, slots, RESET_SAME_STEP, threads)
        return Driver(self.mission, min(slots, EVALUATION_SLOTS), REST, threads)

    def reference_simulator(self, slots: int) -> Simulator:
        from perilune.missions.gym_simulator import GymSimulator

        if self.mission.reference is None:
            raise InputError(f"The mission '{self.kind}' has no counterpart in Gymnasium.")
        ledger = dataclasses.replace(self.mission.ledger, reward_terms=())
        return GymSimulator(self.mission.reference, min(slots, OUTSIDE_SLOTS), False, ledger)

    def pilot(self, name: str) -> Callable[[Array], Array]:
        if name not in self.pilots:
            raise InputError(f"'{self.kind}' has no pilot '{name}'. {suggest(name, self.pilots)}")
        from perilune.core.kernels import pilot_kernel

        fly_slots = pilot_kernel(
            getattr(catalogue.module(self.kind, "pilot"), name.replace("-", "_"))
        )
        mission = self.mission
        shape = mission.action_space.shape or ()
        params = mission.pilot_params(name) if mission.pilot_params else mission.params

        def act(observations: Array) -> Array:
            actions = np.zeros((len(observations), *(shape or (1,))))
            fly_slots(np.ascontiguousarray(observations), params, actions)
            return actions.reshape(-1, *shape)

        return act

    def states(self, snapshots: Array) -> Any:
        return snapshots.view(self.mission.state.dtype).view(np.recarray)

    def columns(self, flight: Flight) -> dict[str, Array]:
        return self.mission.columns(self.states(flight.snapshots), self.mission.values)

    def drawn(self, snapshots: Array) -> dict[str, Array]:
        drawn = self.mission.drawn
        return drawn(self.states(snapshots), self.mission.values) if drawn else {}

    def footage(self, flight: Flight) -> Footage:
        from perilune.drawing.raster import paint

        mission, params = self.mission, self.mission.values
        states = self.states(self.smooth_snapshots(flight))
        scene = functools.partial(mission.scene, states)
        path_scene = functools.partial(mission.path_scene, states, params)
        return Footage(
            mission.columns(states, params)["time_s"],
            lambda moments: (paint(scene(moment, params)) for moment in moments),
            lambda: paint(path_scene(), zoom=2),
            lambda moment: scene(moment, params),
            path_scene,
        )

    def smooth_snapshots(self, flight: Flight) -> Array:
        """Where decisions are too far apart for a film, fly the same flight again in short ones."""
        from perilune.core.driver import Driver
        from perilune.core.kernels import REST

        if self.mission.step_by_step is None:
            return flight.snapshots
        mission, actions = self.mission.step_by_step(flight.actions)
        driver, only = Driver(mission, 1, REST), np.zeros(1, int)
        driver.reset(flight.seed)
        snapshots = [driver.snapshot(only)]
        for action in actions:
            ended = driver.step(action[None]).terminated[0]
            snapshots.append(driver.snapshot(only))
            if ended:
                break
        return np.concatenate(snapshots)
