"""The least-propellant flight, by direct multiple shooting with IPOPT."""

import abc
import itertools
import warnings
from types import ModuleType
from typing import Any, NamedTuple

import casadi
import numpy as np

from perilune.core.errors import PeriluneError
from perilune.missions.rocket.optimal.point_mass import (
    CONTROLS,
    PITCH,
    STATES,
    THROTTLE,
    YAW,
    Given,
    Node,
    PointMass,
)
from perilune.physics.vectors import dot, norm, read, unit
from perilune.sim.optimum import Optimum
from perilune.sim.records import Array

SMOOTHING = 1e-6  # a charge on changes in the controls, which settles those that hardly matter
CASADI = {
    "expand": True,
    "detect_simple_bounds": True,
    "print_time": False,
    "show_eval_warnings": False,
}
IPOPT: dict[str, Any] = {
    "print_level": 0,
    "sb": "yes",
    "max_iter": 500,
    "tol": 1e-7,
    "mu_strategy": "adaptive",
}


class Phase(NamedTuple):
    stage: int
    burns: bool
    intervals: int
    least_throttle: float
    guess_s: float
    fixed: bool = False  # whether it lasts exactly that long


class Shooting(abc.ABC):
    """A flight in phases, for a goal to fill in. Later solves start from the first one's answer."""

    task: ModuleType  # the goal's, for its `ranges` and `starting`
    pitch_range_rad: tuple[float, float]
    goal_fields: tuple[str, ...] = ()  # of the state: what `self.goal` holds

    @abc.abstractmethod
    def _conditions(self, end: Node, given: Given, time_s: Any) -> list[Any]:
        """The goal's constraints, each scaled to about 1."""

    @abc.abstractmethod
    def _guess(self, start: Any, clock_s: Array, /) -> tuple[Node, Array]:
        """A path and its controls to begin the search from."""

    @abc.abstractmethod
    def _columns(
        self, start: Any, path: Node, clock_s: Array, pitch_rad: Array, /
    ) -> dict[str, Any]:
        """The goal's own."""

    def __init__(self, model: PointMass, phases: list[Phase]) -> None:
        self.params, self.model, self.phases = model.params, model, phases
        self.held_kg = model.burnt_by_kg[phases[-1].stage]
        self.intervals = [phase.intervals for phase in self.phases]
        self.problem: Any = casadi.Opti()
        self.states = self.problem.variable(STATES, sum(self.intervals) + 1)
        self.controls = self.problem.variable(len(CONTROLS), sum(self.intervals))
        self.times = self.problem.variable(len(self.phases))  # as shares of the estimated flight
        self.first, self.given = (self.problem.parameter(n) for n in (STATES, len(Given._fields)))
        self.goal = self.problem.parameter(len(self.goal_fields))
        self._answer: Array | None = None
        self._solved: dict[bytes, Optimum] = {}
        with warnings.catch_warnings():  # CasADi's notice of a new default; either one serves
            warnings.filterwarnings("ignore", category=FutureWarning, module="casadi")
            self.dynamic_pa = self._pose_phases()
            self._pose_limits_and_goal()
        self.problem.solver("ipopt", CASADI, IPOPT)

    def _pose_phases(self) -> Any:
        """Returns the dynamic pressure at each node but the last."""
        params, model, states = self.params, self.model, self.states
        require, bounded = self.problem.subject_to, self.problem.bounded
        require(states[:, 0] == self.first)
        edges, pressures_pa = itertools.pairwise(np.cumsum([0, *self.intervals])), []
        for index, (phase, (start, stop)) in enumerate(zip(self.phases, edges, strict=True)):
            controls = self.controls[:, start:stop]
            step_s = self.times[index] * model.unit_s / phase.intervals
            steps = model.stepper(phase.stage, phase.burns).map(phase.intervals)
            ends, dynamic_pa = steps(states[:, start:stop], controls, step_s, self.given)
            pressures_pa.append(dynamic_pa)
            require(states[:, start + 1 : stop + 1] == ends)
            require(bounded(phase.least_throttle, controls[THROTTLE, :], 1.0))
            least_s, most_s = (phase.guess_s,) * 2 if phase.fixed else (0.0, params.deadline_s)
            require(bounded(least_s / model.unit_s, self.times[index], most_s / model.unit_s))
            if phase.burns and phase.stage < self.phases[-1].stage:
                left_kg = model.burnt_by_kg[phase.stage] - model.node(states[:, stop]).burnt_kg
                require(left_kg / model.unit_kg == 0)
        return casadi.horzcat(*pressures_pa)

    def _pose_limits_and_goal(self) -> None:
        params, model, given = self.params, self.model, Given(*casadi.vertsplit(self.given))
        require, bounded = self.problem.subject_to, self.problem.bounded
        low_rad, high_rad = self.pitch_range_rad
        most_yaw_rad = 0.0 if params.planar else 1.0
        require(bounded(low_rad, self.controls[PITCH, :], high_rad))
        require(bounded(-most_yaw_rad, self.controls[YAW, :], most_yaw_rad))
        require(casadi.sum1(self.times) <= params.deadline_s / model.unit_s)
        require(
            (norm(model.node(self.states[:, 1:-1]).position_m) - params.radius_m) / model.unit_m
            >= 0
        )

        end = model.node(self.states[:, -1])
        require(self._conditions(end, given, casadi.sum1(self.times) * model.unit_s))
        roughness = casadi.sumsqr(casadi.diff(self.controls, 1, 1))
        self.problem.minimize(100 * (end.burnt_kg / model.unit_kg + SMOOTHING * roughness))

    def _clock_s(self, times_s: Array) -> Array:
        return np.cumsum([0, *np.repeat(times_s / self.intervals, self.intervals)])

    def _start_from_guess(self, start: Any) -> None:
        times_s = np.array([phase.guess_s for phase in self.phases])
        path, controls = self._guess(start, self._clock_s(times_s))
        self.problem.set_initial(self.states, self.model.scaled(path))
        self.problem.set_initial(self.controls, controls)
        self.problem.set_initial(self.times, times_s / self.model.unit_s)

    def solve(self, **values: float) -> Optimum:
        """With these of the task's `ranges`, and all the propellant that the last stage needs."""
        start = self.task.starting(self.params, **values)
        if (key := np.asarray(start).tobytes()) not in self._solved:
            self._solved[key] = self._search(start)
        return self._solved[key]

    def _search(self, start: Any) -> Optimum:
        problem = self.problem
        first = Node(read(start.position_m), read(start.velocity_m_s), 0.0, 0.0)
        problem.set_value(self.first, self.model.scaled(first))
        problem.set_value(self.given, Given.of(start))
        problem.set_value(self.goal, np.array([start[name] for name in self.goal_fields]))
        for answer in [None] if self._answer is None else [self._answer, None]:
            if answer is None:
                self._start_from_guess(start)
            else:
                problem.set_initial(problem.x, answer)
            try:
                found = problem.solve()
            except RuntimeError:
                continue
            self._answer = found.value(problem.x) if self._answer is None else self._answer
            return self._optimum(found, start)
        status = problem.stats()["return_status"].replace("_", " ").lower()
        raise PeriluneError(f"The search for the optimum did not converge: {status}.")

    def _optimum(self, found: Any, start: Any) -> Optimum:
        path, dynamic_pa = self.model.node(found.value(self.states)), found.value(self.dynamic_pa)
        clock_s = self._clock_s(np.atleast_1d(found.value(self.times)) * self.model.unit_s)
        burning = np.repeat([phase.burns for phase in self.phases], self.intervals)
        controls = found.value(self.controls)
        pitch_rad = np.append(np.where(burning, controls[PITCH], np.nan), np.nan)
        columns: dict[str, Any] = {
            "time_s": clock_s,
            "altitude_m": norm(path.position_m) - self.params.radius_m,
            "vertical_speed_m_s": dot(path.velocity_m_s, unit(path.position_m)),
            "pitch_deg": np.degrees(pitch_rad),
            "throttle": np.append(burning * controls[THROTTLE], np.nan),
            "dynamic_pressure_pa": np.append(dynamic_pa, dynamic_pa[-1]),
        } | self._columns(start, path, clock_s, pitch_rad)
        figures = {
            "propellant_kg": path.burnt_kg,
            "delta_v_m_s": path.delta_v_m_s,
            "time_s": clock_s,
        }
        return Optimum({name: float(values[-1]) for name, values in figures.items()}, columns)
