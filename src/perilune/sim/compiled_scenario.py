"""A mission that perilune itself simulates: a `Definition`, ours or a user's, with its settings."""

from __future__ import annotations

import dataclasses
import functools
import itertools
import math
from typing import Any, Self

import numpy as np
from gymnasium.vector import AutoresetMode

from perilune.core.cores import in_threads
from perilune.core.errors import InputError
from perilune.core.tables import Tables
from perilune.sim.catalogue import is_ours
from perilune.sim.controller import Controller, Law, Names
from perilune.sim.defaults import completed
from perilune.sim.definition import Definition
from perilune.sim.dry_run import blaming, dry_run
from perilune.sim.flight import Flight
from perilune.sim.gym_scenario import GymScenario
from perilune.sim.gym_simulator import GymSimulator
from perilune.sim.mission import Mission
from perilune.sim.optimum import Solver
from perilune.sim.records import Array, Fields
from perilune.sim.scenario import Charted, Rendering, Scenario
from perilune.sim.shapes import Scene
from perilune.sim.simulator import Simulator, Space

SAME_UNIT = 1e-3  # a unit may come from a solver, whose last digits differ by machine


@dataclasses.dataclass(frozen=True)
class CompiledScenario(Scenario):
    definition: Definition = dataclasses.field(repr=False)
    made_for: CompiledScenario | None = None  # whose on-board constants fly; else its own
    observed: tuple[str, ...] = ()

    is_outside = False
    verdict_episodes = 1000
    flown_slots = 2048

    @functools.cached_property
    def _packed(self) -> Array:
        with blaming(self.source, theirs=not is_ours(self.kind)):
            return completed(self.definition).pack(self.settings)  # type: ignore[misc]

    @functools.cached_property
    def params(self) -> Array:
        params = self._packed.copy()
        if self.made_for and "onboard" in params.dtype.fields:  # type: ignore[operator]
            params["onboard"] = self.made_for._packed["onboard"]
        if self.definition.check and not self.made_for:
            with blaming(self.source, theirs=not is_ours(self.kind)):
                self.definition.check(Fields(params[0]))
        return params

    @functools.cached_property
    def mission(self) -> Mission:
        params = self.params
        with blaming(self.source, theirs=not is_ours(self.kind)):
            mission = Mission(self.definition, params, self.observed)
            if not is_ours(self.kind):
                dry_run(self.definition, mission)
            return mission

    @property
    def digest(self) -> str:
        return self.mission.digest

    @property
    def names(self) -> Names:
        """A network over a set, or one that sees frames, has no inputs of fixed meaning."""
        if self.camera or self.definition.members:
            return Names()
        inputs, units = zip(*((one.name, one.unit) for one in self.mission.inputs), strict=True)
        return Names(inputs, self.mission.action_names, tuple(map(float, units)))

    def with_names(self, names: Names) -> Self:
        if not (names.inputs and self.names.inputs) or names == self.names:
            return self
        if names.actions != self.names.actions:
            raise InputError(
                f"{self.source}: the policy has the actions {list(names.actions)}, "
                f"and the mission now has {list(self.names.actions)}."
            )
        units = {one.name: one.unit for one in self.mission.declared}
        for name, unit in itertools.zip_longest(names.inputs, names.units):
            trained = f"{self.source}: the policy was trained on the input '{name}'"
            if name not in units:
                raise InputError(f"{trained}, which the mission no longer gives.")
            if unit and not math.isclose(unit, units[name], rel_tol=SAME_UNIT):
                raise InputError(f"{trained} in units of {unit:g}, which are now {units[name]:g}.")
        return dataclasses.replace(self, observed=names.inputs)

    def with_controller_of(self, made_for: Self) -> Self:
        if made_for.definition is not self.definition:
            raise InputError(f"{self.source}: its controller was made for another kind of goal.")
        return dataclasses.replace(self, made_for=made_for)

    def learner_defaults(self, learner: str) -> Tables:
        defaults = self.definition.learner_defaults or {}
        return (defaults(self.settings) if callable(defaults) else defaults).get(learner, {})

    @property
    def charted(self) -> Charted:
        mission = self.mission
        return Charted(
            mission.action_names, mission.charted_columns, self.definition.charted_metric
        )

    @property
    def _spaces(self) -> tuple[Space, Space]:
        return self.mission.observation_space, self.mission.action_space

    def _simulator(self, slots: int, mode: AutoresetMode, threads: int | None) -> Simulator:
        from perilune.sim.driver import Driver

        return Driver(self.mission, slots, mode, threads)

    def reference_simulator(self, slots: int) -> Simulator:
        if self.definition.reference is None:
            raise InputError(f"The mission '{self.kind}' has no counterpart in Gymnasium.")
        make = functools.partial(self.definition.reference, self.settings)
        ledger = dataclasses.replace(self.mission.ledger, reward_terms=())
        slots = min(slots, GymScenario.flown_slots)
        return self._seen(
            lambda _: GymSimulator(make, slots, False, ledger), AutoresetMode.DISABLED
        )

    @property
    def pilots(self) -> tuple[str, ...]:
        return tuple(filter(self.settings.suits, self.definition.pilots))

    def pilot(self, name: str) -> Controller:
        if name not in self.pilots:
            return super().pilot(name)
        from perilune.sim.kernels import pilot_kernel

        mission, pilot_params = self.mission, self.mission.definition.pilot_params
        fly_slots, shape = pilot_kernel(self.definition.pilots[name]), mission.action_space.shape
        params = pilot_params(mission.params, name) if pilot_params else mission.params

        def act(observations: Array) -> Array:
            actions = np.zeros((len(observations), *(shape or (1,))))
            fly_slots(np.ascontiguousarray(observations), params, actions)
            return actions.reshape(-1, *(shape or ()))

        return Law(act)

    @property
    def has_optimum(self) -> bool:
        return bool(self.definition.optimum and self.settings.has_optimum)

    def solver(self) -> Solver:
        optimum = self.definition.optimum
        return optimum(self) if optimum and self.has_optimum else super().solver()

    def states(self, snapshots: Array) -> Any:
        return Fields(snapshots.view(self.mission.state_dtype))

    def columns(self, flight: Flight) -> dict[str, Array]:
        return self.mission.definition.columns(self.states(flight.snapshots), self.mission.values)

    def sampled(self, snapshots: Array) -> dict[str, Array]:
        return self.mission.definition.sampled(self.states(snapshots), self.mission.values)

    def rendering(self, flight: Flight) -> Rendering:
        from perilune.sim.drawing.raster import paint

        shown, params = self.mission.definition, self.mission.values
        states = self.states(self.smooth_snapshots(flight))

        def scene(moment: int) -> Scene:
            if not isinstance(given := shown.scene(states, moment, params), Scene):
                raise InputError(f"scene must return a Scene, and it returned {given!r}.")
            return given

        return Rendering(
            shown.columns(states, params)["time_s"],
            lambda moments: in_threads(paint, map(scene, moments)),
            lambda: paint(shown.path_scene(states, params), zoom=2),
            scene,
            lambda: shown.path_scene(states, params),
        )

    def smooth_snapshots(self, flight: Flight) -> Array:
        """Where decisions are too far apart for a film, fly the same flight again in short ones."""
        from perilune.sim.driver import Driver

        if self.definition.step_by_step is None:
            return flight.snapshots
        params, actions = self.definition.step_by_step(self.params, flight.actions)
        driver = Driver(Mission(self.definition, params), 1, AutoresetMode.DISABLED)
        driver.reset(flight.seed)
        only = np.zeros(1, int)
        snapshots = [driver.snapshot(only)]
        for action in actions:
            ended = driver.step(action[None]).terminated[0]
            snapshots.append(driver.snapshot(only))
            if ended:
                break
        return np.concatenate(snapshots)
