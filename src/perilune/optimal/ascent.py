"""The least-propellant ascent, by direct multiple shooting with IPOPT."""

import itertools
import warnings
from typing import Any, NamedTuple

import casadi
import numpy as np

from perilune.core.errors import PeriluneError
from perilune.core.records import Array
from perilune.missions.rocket import vehicle
from perilune.missions.rocket.packing import Draws, standing
from perilune.missions.rocket.planets import Planet
from perilune.missions.rocket.records import Params, State
from perilune.optimal import Optimum
from perilune.optimal.point_mass import (
    CONTROLS,
    PITCH,
    STATES,
    THROTTLE,
    YAW,
    Given,
    Node,
    PointMass,
)
from perilune.physics.vectors import Vector, cross, dot, norm, read

BURN_INTERVALS, SHORT_INTERVALS = 60, 20
PITCH_RANGE_RAD = (-1.4, 1.9)  # any wider, and thrusting backward is a false local optimum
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


def _phases(params: Params, stages: int) -> list[Phase]:
    """A burn for each stage, after its delay. A last stage that can stop may coast, then burn."""
    phases, left_s, short_s = [], params.ascent_s, params.ascent_s / 20
    for index, stage in enumerate(params.stages[:stages]):
        if stage["ignition_delay_s"]:
            phases.append(Phase(index, False, 4, 1.0, stage["ignition_delay_s"], fixed=True))
        burn_s = min(stage["propellant_kg"] / stage["flow_kg_s"], max(left_s, short_s))
        phases.append(Phase(index, True, BURN_INTERVALS, stage["min_throttle"], burn_s))
        left_s -= burn_s + stage["ignition_delay_s"]
    if phases[-1].least_throttle == 0:
        # Stopping is left to the coast, or the solver would wander between two ways to say it.
        phases[-1] = phases[-1]._replace(least_throttle=0.3)
        phases.append(Phase(index, False, SHORT_INTERVALS, 1.0, params.ascent_s / 3))
        phases.append(Phase(index, True, SHORT_INTERVALS // 4, 1.0, params.ascent_s / 100))
    return phases


class Ascent:
    """A flight on the first `stages` stages. Later solves start from the first one's answer."""

    def __init__(self, planet: Planet, params: Params, stages: int) -> None:
        self.params = params
        self.model = PointMass(planet, params)
        self.phases = _phases(params, stages)
        self.held_kg = self.model.burnt_by_kg[stages - 1]
        self.intervals = [phase.intervals for phase in self.phases]
        self.problem: Any = casadi.Opti()
        self.states = self.problem.variable(STATES, sum(self.intervals) + 1)
        self.controls = self.problem.variable(len(CONTROLS), sum(self.intervals))
        self.times = self.problem.variable(len(self.phases))  # as shares of the estimated ascent
        self.first, self.given = (self.problem.parameter(n) for n in (STATES, len(Given._fields)))
        self._answer: Array | None = None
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
            step_s = self.times[index] * params.ascent_s / phase.intervals
            steps = model.stepper(phase.stage, phase.burns).map(phase.intervals)
            ends, dynamic_pa = steps(states[:, start:stop], controls, step_s, self.given)
            pressures_pa.append(dynamic_pa)
            require(states[:, start + 1 : stop + 1] == ends)
            require(bounded(phase.least_throttle, controls[THROTTLE, :], 1.0))
            least_s, most_s = (phase.guess_s,) * 2 if phase.fixed else (0.0, params.deadline_s)
            require(bounded(least_s / params.ascent_s, self.times[index], most_s / params.ascent_s))
            if phase.burns and phase.stage < self.phases[-1].stage:
                left_kg = model.burnt_by_kg[phase.stage] - model.node(states[:, stop]).burnt_kg
                require(left_kg / model.unit_kg == 0)
        return casadi.horzcat(*pressures_pa)

    def _pose_limits_and_goal(self) -> None:
        params, model, given = self.params, self.model, Given(*casadi.vertsplit(self.given))
        require, bounded = self.problem.subject_to, self.problem.bounded
        most_yaw_rad = 0.0 if params.planar else 1.0
        require(bounded(PITCH_RANGE_RAD[0], self.controls[PITCH, :], PITCH_RANGE_RAD[1]))
        require(bounded(-most_yaw_rad, self.controls[YAW, :], most_yaw_rad))
        require(casadi.sum1(self.times) <= params.deadline_s / params.ascent_s)
        require(
            (norm(model.node(self.states[:, 1:]).position_m) - params.radius_m) / model.unit_m >= 0
        )
        if params.has_air and np.isfinite(params.max_dynamic_pa):
            require(self.dynamic_pa / params.max_dynamic_pa <= 1)

        end = model.node(self.states[:, -1])
        up, ahead, _ = vehicle.local_axes(end.position_m)
        require(
            (norm(end.position_m) - params.radius_m - given.goal_altitude_m) / model.unit_m == 0
        )
        require((dot(end.velocity_m_s, up) - params.goal_climb_m_s) / model.unit_m_s == 0)
        require((dot(end.velocity_m_s, ahead) - given.goal_speed_m_s) / model.unit_m_s == 0)
        if not params.planar:
            require(end.position_m.z / model.unit_m == 0)
            require(end.velocity_m_s.z / model.unit_m_s == 0)
        roughness = casadi.sumsqr(casadi.diff(self.controls, 1, 1))
        self.problem.minimize(100 * (end.burnt_kg / model.unit_kg + SMOOTHING * roughness))

    def _clock_s(self, times_s: Array) -> Array:
        return np.cumsum([0, *np.repeat(times_s / self.intervals, self.intervals)])

    def _guess(self, pad: State) -> None:
        """A smooth climb, with the speed building up as the burn goes on."""
        params, times_s = self.params, np.array([phase.guess_s for phase in self.phases])
        clock_s = self._clock_s(times_s)
        done, steps_s = clock_s / clock_s[-1], np.diff(clock_s, prepend=0)
        speed_m_s = pad.velocity_m_s[1] + (pad.goal_speed_m_s - pad.velocity_m_s[1]) * done**1.6
        radius_m = params.radius_m + pad.goal_altitude_m * done**2 * (3 - 2 * done)
        arc_rad = np.cumsum(steps_s * speed_m_s / radius_m)
        up = Vector(np.cos(arc_rad), np.sin(arc_rad), 0 * done)
        velocity_m_s = Vector(-up.y, up.x, up.z) * speed_m_s + up * np.gradient(radius_m, clock_s)
        flows_kg_s = [
            params.stages[phase.stage]["flow_kg_s"] * phase.burns for phase in self.phases
        ]
        burnt_kg = np.cumsum(steps_s * [0, *np.repeat(flows_kg_s, self.intervals)])
        path = Node(
            up * radius_m,
            velocity_m_s,
            np.minimum(burnt_kg, self.model.unit_kg),
            done * params.ascent_m_s,
        )
        controls = np.zeros(self.controls.shape)
        controls[PITCH], controls[THROTTLE] = 1.2 * (1 - done[1:]) ** 2, 1.0
        self.problem.set_initial(self.states, self.model.scaled(path))
        self.problem.set_initial(self.controls, controls)
        self.problem.set_initial(self.times, times_s / params.ascent_s)

    def solve(self, draws: Draws) -> Optimum:
        """The last stage is taken to hold as much propellant as the flight needs."""
        problem, pad = self.problem, standing(self.params, draws)
        start = Node(read(pad.position_m), read(pad.velocity_m_s), 0.0, 0.0)
        problem.set_value(self.first, self.model.scaled(start))
        problem.set_value(self.given, Given(*draws[:3], pad.goal_speed_m_s, *pad.planet_spin_rad_s))
        for answer in [None] if self._answer is None else [self._answer, None]:
            if answer is None:
                self._guess(pad)
            else:
                problem.set_initial(problem.x, answer)
            try:
                found = problem.solve()
            except RuntimeError:
                continue
            self._answer = found.value(problem.x) if self._answer is None else self._answer
            return self._optimum(found, pad)
        status = problem.stats()["return_status"].replace("_", " ").lower()
        raise PeriluneError(f"The search for the optimum did not converge: {status}.")

    def _optimum(self, found: Any, pad: State) -> Optimum:
        path, dynamic_pa = self.model.node(found.value(self.states)), found.value(self.dynamic_pa)
        clock_s = self._clock_s(np.atleast_1d(found.value(self.times)) * self.params.ascent_s)
        burning = np.repeat([phase.burns for phase in self.phases], self.intervals)
        pitch_rad = np.append(np.where(burning, found.value(self.controls)[PITCH], np.nan), np.nan)
        up, ahead, _ = vehicle.local_axes(path.position_m)
        flow = path.velocity_m_s - cross(read(pad.planet_spin_rad_s), path.position_m)
        columns: dict[str, Any] = {
            "time_s": clock_s,
            "altitude_m": norm(path.position_m) - self.params.radius_m,
            "horizontal_speed_m_s": dot(path.velocity_m_s, ahead),
            "vertical_speed_m_s": dot(path.velocity_m_s, up),
            "pitch_deg": np.degrees(pitch_rad),
            "angle_of_attack_deg": np.degrees(
                pitch_rad - np.arctan2(dot(flow, up) + 1e-3, dot(flow, ahead))
            ),
            "dynamic_pressure_pa": np.append(dynamic_pa, dynamic_pa[-1]),
        }
        figures = {
            "propellant_kg": path.burnt_kg,
            "delta_v_m_s": path.delta_v_m_s,
            "time_s": clock_s,
        }
        return Optimum({name: float(values[-1]) for name, values in figures.items()}, columns)
