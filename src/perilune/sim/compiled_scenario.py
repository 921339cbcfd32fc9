"""A mission that perilune itself simulates: one of ours, or a user's own."""

from __future__ import annotations

import dataclasses
import functools
from typing import TYPE_CHECKING, Any

import numpy as np

from perilune.core.cores import in_threads
from perilune.core.errors import InputError, suggest
from perilune.sim import catalogue
from perilune.sim.flight import Act, Flight
from perilune.sim.records import Array
from perilune.sim.scenario import OUTSIDE_SLOTS, Charted, Rendering
from perilune.sim.settings import MissionTables
from perilune.sim.simulator import Simulator, Space

if TYPE_CHECKING:
    from perilune.sim.mission import Mission

EVALUATION_SLOTS = 2048  # episodes in flight at once


@dataclasses.dataclass(frozen=True)
class CompiledScenario:
    kind: str
    settings: MissionTables
    source: str = dataclasses.field(compare=False)  # where the settings came from
    verdict_episodes = 1000
    is_outside = False

    @functools.cached_property
    def mission(self) -> Mission:
        try:
            return catalogue.blueprint(self.kind).build(self.settings)
        except InputError as error:
            raise InputError(f"{self.source}: {error}") from None

    @property
    def charted(self) -> Charted:
        mission = self.mission
        return Charted(mission.action_names, mission.charted_columns, mission.charted_metric)

    @property
    def pilots(self) -> tuple[str, ...]:
        return tuple(filter(self.settings.suits, catalogue.blueprint(self.kind).pilots))

    @property
    def spaces(self) -> tuple[Space, Space]:
        return self.mission.observation_space, self.mission.action_space

    def simulator(self, slots: int, *, resets: bool, threads: int | None = None) -> Simulator:
        from perilune.sim.driver import Driver
        from perilune.sim.kernels import RESET_SAME_STEP, REST

        if resets:
            return Driver(self.mission, slots, RESET_SAME_STEP, threads)
        return Driver(self.mission, min(slots, EVALUATION_SLOTS), REST, threads)

    def reference_simulator(self, slots: int) -> Simulator:
        from perilune.sim.gym_simulator import GymSimulator

        if self.mission.reference is None:
            raise InputError(f"The mission '{self.kind}' has no counterpart in Gymnasium.")
        ledger = dataclasses.replace(self.mission.ledger, reward_terms=())
        return GymSimulator(self.mission.reference, min(slots, OUTSIDE_SLOTS), False, ledger)

    def pilot(self, name: str) -> Act:
        if name not in self.pilots:
            hint = suggest(name, self.pilots)
            raise InputError(
                f"{self.source}: with these settings there is no pilot '{name}'. {hint}"
            )
        from perilune.sim.kernels import pilot_kernel

        fly_slots = pilot_kernel(catalogue.folder(self.kind).pilot(name))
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

    def sampled(self, snapshots: Array) -> dict[str, Array]:
        sampled = self.mission.sampled
        return sampled(self.states(snapshots), self.mission.values) if sampled else {}

    def rendering(self, flight: Flight) -> Rendering:
        from perilune.sim.drawing.raster import paint

        mission, params = self.mission, self.mission.values
        states = self.states(self.smooth_snapshots(flight))
        scene = functools.partial(mission.scene, states)
        path_scene = functools.partial(mission.path_scene, states, params)
        return Rendering(
            mission.columns(states, params)["time_s"],
            lambda moments: in_threads(paint, (scene(moment, params) for moment in moments)),
            lambda: paint(path_scene(), zoom=2),
            lambda moment: scene(moment, params),
            path_scene,
        )

    def smooth_snapshots(self, flight: Flight) -> Array:
        """Where decisions are too far apart for a film, fly the same flight again in short ones."""
        from perilune.sim.driver import Driver
        from perilune.sim.kernels import REST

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
