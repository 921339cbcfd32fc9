"""The least-propellant ascent of a point mass, by direct multiple shooting with CasADi and IPOPT.

The point mass points its thrust at will. It feels the simulator's own gravity, thrust and drag,
but no wind and no normal force.
"""

import itertools
import warnings
from typing import Any, NamedTuple

import casadi
import numpy as np

from perilune.core.errors import PeriluneError
from perilune.core.records import Array
from perilune.missions.rocket import forces, task, vehicle
from perilune.missions.rocket.config import MissionSettings
from perilune.missions.rocket.records import Params, State
from perilune.optimal import Optimum
from perilune.physics.atmosphere import pressure_pa
from perilune.physics.rigid_body import RUNGE_KUTTA
from perilune.physics.vectors import Vector, cross, dot, norm, read

BURN_INTERVALS, SHORT_INTERVALS = 60, 20
CORNER_MACH = 0.01  # the drag table's corners are rounded over this, for the solver's sake
IPOPT = {"print_level": 0, "sb": "yes", "max_iter": 400, "tol": 1e-8, "mu_init": 1e-4}


class Draws(NamedTuple):
    thrust_factor: float
    dry_mass_factor: float
    goal_altitude_m: float
    azimuth_rad: float


class Phase(NamedTuple):
    stage: int
    burns: bool
    intervals: int
    least_s: float
    most_s: float


class Node(NamedTuple):
    """The point mass, in the simulator's world axes."""

    position_m: Vector
    velocity_m_s: Vector
    burnt_kg: Any
    delta_v_m_s: Any


class Ascent:
    def __init__(self, settings: MissionSettings, params: Params) -> None:
        self.planet, self.params = settings.planet, params
        self.phases = _phases(params)
        self.propellant_kg = np.cumsum([0, *params.stages["propellant_kg"][: params.stage_count]])
        length_m, speed_m_s = params.goal_altitude_m, params.ascent_m_s
        self._units = np.array(
            [*[length_m] * 3, *[speed_m_s] * 3, self.propellant_kg[-1], speed_m_s]
        )
        self._origin = np.array([params.radius_m, *[0.0] * 7])
        self._start: Array | None = None  # the last solution, which starts the next solve
        with warnings.catch_warnings():  # CasADi's notice of a new default; either one serves
            warnings.filterwarnings("ignore", category=FutureWarning, module="casadi")
            self._pose()

    def _node(self, scaled: Any) -> Node:
        values = [
            scaled[index] * unit + self._origin[index] for index, unit in enumerate(self._units)
        ]
        return Node(Vector(*values[:3]), Vector(*values[3:6]), values[6], values[7])

    def _rates(self, phase: Phase, scaled: Any, control: Any, given: Any) -> tuple[Any, Any]:
        """The scaled state's rate of change, and the dynamic pressure."""
        params, node, stage = self.params, self._node(scaled), self.params.stages[phase.stage]
        thrust_factor, dry_mass_factor, spin = (
            given[0],
            given[1],
            Vector(given[4], given[5], given[6]),
        )
        left_kg = self.propellant_kg[phase.stage + 1] - node.burnt_kg
        mass_kg = stage["dry_kg"] * dry_mass_factor + stage["upper_kg"] + left_kg
        force_n, ambient_pa, dynamic_pa = Vector(0.0, 0.0, 0.0), 0.0, 0.0
        if params.has_air:
            air = self.planet.air(norm(node.position_m) - params.radius_m)
            flow = node.velocity_m_s - cross(spin, node.position_m)
            airspeed_m_s, density = casadi.sqrt(dot(flow, flow) + 1e-4), air.density_kg_m3
            drag_m2 = params.area_m2 * _drag_coefficient(params, airspeed_m_s / air.sound_m_s)
            force_n = forces.drag_n(density, airspeed_m_s, flow, drag_m2)
            ambient_pa, dynamic_pa = (
                pressure_pa(density, air.sound_m_s),
                density * airspeed_m_s**2 / 2,
            )

        pitch_rad, yaw_rad, throttle = casadi.vertsplit(control)
        thrust_n = flow_kg_s = 0.0
        if phase.burns:
            up, ahead, side = vehicle.local_axes(node.position_m)
            nose = (up * casadi.sin(pitch_rad) + ahead * casadi.cos(pitch_rad)) * casadi.cos(
                yaw_rad
            )
            thrust_n = forces.thrust_n(
                stage["thrust_n"] * thrust_factor, throttle, stage["nozzle_m2"], ambient_pa
            )
            force_n = force_n + (nose + side * casadi.sin(yaw_rad)) * thrust_n
            flow_kg_s = stage["flow_kg_s"] * thrust_factor * throttle
        acceleration = forces.gravity_m_s2(params.mu_m3_s2, node.position_m) + force_n * (
            1 / mass_kg
        )
        return casadi.vertcat(
            *node.velocity_m_s, *acceleration, flow_kg_s, thrust_n / mass_kg
        ) / self._units, dynamic_pa

    def _stepper(self, phase: Phase) -> Any:
        """(state, control, time, given) to the next state and the dynamic pressure at the first."""
        start, control, time_s, given = (casadi.SX.sym("x", size) for size in (8, 3, 1, 7))
        rates = casadi.Function(
            "rates", [start, control, given], self._rates(phase, start, control, given)
        )
        trial = end = start
        for reach, weight in RUNGE_KUTTA:
            rate = rates(trial, control, given)[0]
            end, trial = end + rate * weight * time_s, start + rate * reach * time_s
        return casadi.Function(
            "step", [start, control, time_s, given], [end, rates(start, control, given)[1]]
        )

    def _pose(self) -> None:
        params, problem = self.params, casadi.Opti()
        count = sum(phase.intervals for phase in self.phases)
        states, controls = problem.variable(8, count + 1), problem.variable(3, count)
        times, given, first = (
            problem.variable(len(self.phases)),
            problem.parameter(7),
            problem.parameter(8),
        )
        problem.subject_to(states[:, 0] == first)

        edges = np.cumsum([0, *(phase.intervals for phase in self.phases)])
        pressures_pa, idle = [], 0.0
        for index, (phase, (start, stop)) in enumerate(
            zip(self.phases, itertools.pairwise(edges), strict=True)
        ):
            step_s = times[index] * params.ascent_s / phase.intervals
            steps = self._stepper(phase).map(phase.intervals)
            ends, dynamic_pa = steps(states[:, start:stop], controls[:, start:stop], step_s, given)
            problem.subject_to(states[:, start + 1 : stop + 1] == ends)
            problem.subject_to(
                problem.bounded(
                    phase.least_s / params.ascent_s, times[index], phase.most_s / params.ascent_s
                )
            )
            least = params.stages[phase.stage]["min_throttle"] if phase.burns else 1.0
            problem.subject_to(problem.bounded(least, controls[2, start:stop], 1.0))
            if phase.burns and phase.stage + 1 < params.stage_count:
                problem.subject_to(
                    states[6, stop] == self.propellant_kg[phase.stage + 1] / self._units[6]
                )
            pressures_pa.append(dynamic_pa)
            idle += 1e-7 * casadi.sumsqr(controls[:2, start:stop])  # settles angles that do nothing
        pressure_pa = casadi.horzcat(*pressures_pa)
        if params.has_air and np.isfinite(params.max_dynamic_pa):
            problem.subject_to(pressure_pa / params.max_dynamic_pa <= 1)
        problem.subject_to(problem.bounded(-np.pi / 2, controls[0, :], np.pi))
        most_yaw_rad = 0.0 if params.planar else 1.0
        problem.subject_to(problem.bounded(-most_yaw_rad, controls[1, :], most_yaw_rad))

        path = self._node(casadi.vertsplit(states[:, 1:]))
        problem.subject_to((norm(path.position_m) - params.radius_m) / self._units[0] >= 0)
        end = self._node(states[:, -1])
        up, ahead, _ = vehicle.local_axes(end.position_m)
        problem.subject_to(
            (norm(end.position_m) - params.radius_m - given[2]) / self._units[0] == 0
        )
        problem.subject_to(
            (dot(end.velocity_m_s, up) - params.goal_climb_m_s) / self._units[3] == 0
        )
        problem.subject_to((dot(end.velocity_m_s, ahead) - given[3]) / self._units[3] == 0)
        if not params.planar:
            problem.subject_to(states[[2, 5], -1] == 0)
        problem.minimize(states[6, -1] + idle)
        problem.solver(
            "ipopt",
            {
                "expand": True,
                "print_time": False,
                "detect_simple_bounds": True,
                "show_eval_warnings": False,
            },
            IPOPT,
        )
        self._problem, self._given, self._first = problem, given, first
        self._states, self._controls, self._times, self._pressure_pa = (
            states,
            controls,
            times,
            pressure_pa,
        )

    def _guess(self, pad: Any) -> None:
        """A smooth climb, with the speed building up as the burn goes on."""
        params, problem, times_s = self.params, self._problem, []
        left_s = params.ascent_s
        for phase in self.phases:
            stage = params.stages[phase.stage]
            share = 0.05 if phase.intervals == SHORT_INTERVALS else 1.0
            wanted_s = min(
                stage["propellant_kg"] / stage["flow_kg_s"],
                left_s * share if phase.burns and share == 1 else np.inf,
            )
            times_s.append(
                wanted_s
                if phase.burns and share == 1
                else np.clip(share * params.ascent_s, phase.least_s, phase.most_s)
            )
            left_s = max(left_s - times_s[-1], 0.05 * params.ascent_s)
        clock_s = self._clock_s(np.array(times_s))
        done = clock_s / clock_s[-1]
        speed_m_s = pad.velocity_m_s[1] + (pad.goal_speed_m_s - pad.velocity_m_s[1]) * done**1.6
        radius_m = params.radius_m + pad.goal_altitude_m * done**2 * (3 - 2 * done)
        arc_rad = np.cumsum(np.diff(clock_s, prepend=0) * speed_m_s / radius_m)
        up = np.array([np.cos(arc_rad), np.sin(arc_rad), 0 * done])
        ahead = np.array([-up[1], up[0], 0 * done])
        velocity_m_s = ahead * speed_m_s + up * np.gradient(radius_m, clock_s)
        flows = np.repeat(
            [params.stages[p.stage]["flow_kg_s"] * p.burns for p in self.phases],
            [p.intervals for p in self.phases],
        )
        burnt_kg = np.minimum(np.cumsum([0, *flows * np.diff(clock_s)]), self.propellant_kg[-1])
        guess = np.vstack([up * radius_m, velocity_m_s, burnt_kg, done * params.ascent_m_s])
        problem.set_initial(self._states, (guess - self._origin[:, None]) / self._units[:, None])
        problem.set_initial(
            self._controls, np.array([1.2 * (1 - done[1:]) ** 2, 0 * done[1:], 1 + 0 * done[1:]])
        )
        problem.set_initial(self._times, np.array(times_s) / params.ascent_s)

    def _clock_s(self, times_s: Array) -> Array:
        intervals = [phase.intervals for phase in self.phases]
        return np.cumsum([0, *np.repeat(times_s / intervals, intervals)])

    def solve(self, draws: Draws) -> Optimum:
        params, problem, pad = self.params, self._problem, State.pack().view(np.recarray)[0]
        task.prepare(pad, params, *draws)
        problem.set_value(self._given, [*draws[:3], pad.goal_speed_m_s, *pad.planet_spin_rad_s])
        first = np.array([*read(pad.position_m), *read(pad.velocity_m_s), 0, 0])
        problem.set_value(self._first, (first - self._origin) / self._units)
        if self._start is None:
            self._guess(pad)
        else:
            problem.set_initial(problem.x, self._start)
        try:
            found = problem.solve()
        except RuntimeError:
            status = problem.stats()["return_status"].replace("_", " ").lower()
            raise PeriluneError(f"The search for the optimum did not converge: {status}.") from None
        self._start = found.value(problem.x)

        path, pitch_rad = self._node(found.value(self._states)), found.value(self._controls)[0]
        if path.burnt_kg[-1] > self.propellant_kg[-1]:
            raise PeriluneError(
                f"The vehicle cannot reach the goal: the best flight needs "
                f"{path.burnt_kg[-1]:,.0f} kg of propellant,"
                f" and it holds {self.propellant_kg[-1]:,.0f} kg."
            )
        clock_s = self._clock_s(np.atleast_1d(found.value(self._times)) * params.ascent_s)
        up, ahead, _ = vehicle.local_axes(path.position_m)
        flow = path.velocity_m_s - cross(read(pad.planet_spin_rad_s), path.position_m)
        burning = np.repeat([p.burns for p in self.phases], [p.intervals for p in self.phases])
        pitch_rad = np.append(np.where(burning, pitch_rad, np.nan), pitch_rad[-1])
        dynamic_pa = np.atleast_1d(found.value(self._pressure_pa))
        columns = {
            "time_s": clock_s,
            "altitude_m": norm(path.position_m) - params.radius_m,
            "horizontal_speed_m_s": dot(path.velocity_m_s, ahead),
            "vertical_speed_m_s": dot(path.velocity_m_s, up),
            "pitch_deg": np.degrees(pitch_rad),
            "angle_of_attack_deg": np.degrees(
                pitch_rad - np.arctan2(dot(flow, up) + 1e-6, dot(flow, ahead))
            ),
            "dynamic_pressure_pa": np.append(dynamic_pa, dynamic_pa[-1]),
        }
        figures = {
            "propellant_kg": path.burnt_kg[-1],
            "delta_v_m_s": path.delta_v_m_s[-1],
            "time_s": clock_s[-1],
        }
        return Optimum({name: float(value) for name, value in figures.items()}, columns)


def _phases(params: Params) -> list[Phase]:
    """A burn for each stage, after its delay. A last stage that can stop may coast, then burn."""
    phases, longest_s = [], params.deadline_s
    for index, stage in enumerate(params.stages[: params.stage_count]):
        if delay_s := stage["ignition_delay_s"]:
            phases.append(Phase(index, False, 2, delay_s, delay_s))
        phases.append(Phase(index, True, BURN_INTERVALS, 0.0, longest_s))
    if stage["min_throttle"] == 0:
        phases += [Phase(index, burns, SHORT_INTERVALS, 0.0, longest_s) for burns in (False, True)]
    return phases


def _drag_coefficient(params: Params, mach: Any) -> Any:
    """`vehicle.drag_coefficient` as a sum of ramps, since symbols cannot look a table up."""
    machs, coefficients = params.drag[: params.drag_points].T
    bends = np.diff([0, *np.diff(coefficients) / np.diff(machs), 0])
    ramps = [
        (mach - corner + casadi.sqrt((mach - corner) ** 2 + CORNER_MACH**2)) / 2 for corner in machs
    ]
    return coefficients[0] + sum(bend * ramp for bend, ramp in zip(bends, ramps, strict=True))
