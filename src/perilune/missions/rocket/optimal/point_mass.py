"""The rocket as a point mass that turns at will, in CasADi's symbols.

It feels the simulator's own gravity, thrust and drag, but no wind and no normal force.
"""

from typing import Any, NamedTuple

import casadi
import numpy as np

from perilune.missions.rocket.model import forces, vehicle
from perilune.missions.rocket.model.records import State
from perilune.missions.rocket.model.sensors import Engine
from perilune.missions.rocket.model.settings import MAX_DRAG_POINTS, RocketSettings
from perilune.physics.atmosphere import pressure_pa
from perilune.physics.rigid_body import RUNGE_KUTTA
from perilune.physics.vectors import Vector, cross, dot, norm
from perilune.sim.records import Array

STATES = 8
PITCH, YAW, THROTTLE = CONTROLS = range(3)
CORNER_MACH = 0.01  # the drag table's corners are rounded over this, for the solver's sake


class Node(NamedTuple):
    """In the simulator's world axes. Its parts are numbers, arrays or symbols."""

    position_m: Vector
    velocity_m_s: Vector
    burnt_kg: Any
    delta_v_m_s: Any


class Given(NamedTuple):
    """What it feels of an episode's dispersions."""

    thrust_factor: Any
    dry_mass_factor: Any
    drag_excess: Any
    spin_x_rad_s: Any
    spin_y_rad_s: Any
    spin_z_rad_s: Any

    @classmethod
    def of(cls, state: State) -> "Given":
        return cls(*(getattr(state, name) for name in cls._fields[:-3]), *state.planet_spin_rad_s)

    @property
    def spin_rad_s(self) -> Vector:
        return Vector(*self[-3:])


class PointMass:
    """The solver sees each node scaled to about 1."""

    def __init__(self, settings: RocketSettings, params: Any) -> None:
        self.planet, self.params = settings.planet, params
        self.burnt_by_kg = np.cumsum(
            params.vehicle.stages["propellant_kg"][: params.vehicle.stage_count]
        )
        scales = params.onboard
        self.unit_s, self.unit_m, self.unit_m_s = scales.scale_s, scales.scale_m, scales.scale_m_s
        self.unit_kg = self.burnt_by_kg[-1]
        self._units = np.array(
            [*[self.unit_m] * 3, *[self.unit_m_s] * 3, self.unit_kg, self.unit_m_s]
        )
        self._origin = params.radius_m * np.eye(STATES)[0]

    def node(self, scaled: Any) -> Node:
        values = [scaled[row, :] * self._units[row] + self._origin[row] for row in range(STATES)]
        return Node(Vector(*values[:3]), Vector(*values[3:6]), values[6], values[7])

    def scaled(self, node: Node) -> Array:
        rows = np.vstack([*node.position_m, *node.velocity_m_s, node.burnt_kg, node.delta_v_m_s])
        return (rows - self._origin[:, None]) / self._units[:, None]

    def stepper(self, stage: int, burns: bool) -> Any:
        """From (node, controls, time, given) to the next node, and the first's dynamic pressure."""
        sizes = STATES, len(CONTROLS), 1, len(Given._fields)
        start, controls, time_s, given = (casadi.SX.sym("x", size) for size in sizes)
        outputs = self._rates(
            stage, burns, self.node(start), controls, Given(*casadi.vertsplit(given))
        )
        rates = casadi.Function("rates", [start, controls, given], outputs)
        trial = end = start
        for reach, weight in RUNGE_KUTTA:
            rate = rates(trial, controls, given)[0]
            end, trial = end + rate * weight * time_s, start + rate * reach * time_s
        return casadi.Function("step", [start, controls, time_s, given], [end, outputs[1]])

    def _rates(self, index: int, burns: bool, node: Node, controls: Any, given: Given) -> list[Any]:
        params, stage = self.params, self.params.vehicle.stages[index]
        left_kg = self.burnt_by_kg[index] - node.burnt_kg
        engine = Engine(index, left_kg, 0.0, given.thrust_factor, given.dry_mass_factor)
        mass_kg = vehicle.mass_kg(engine, params.vehicle)
        force_n, ambient_pa, dynamic_pa = Vector(0.0, 0.0, 0.0), 0.0, 0.0
        if params.has_air:
            air = self.planet.air(norm(node.position_m) - self.planet.radius_m)
            flow = node.velocity_m_s - cross(given.spin_rad_s, node.position_m)
            airspeed_m_s, density = casadi.sqrt(dot(flow, flow) + 1e-4), air.density_kg_m3
            drag_m2 = params.vehicle.area_m2 * self._drag_coefficient(airspeed_m_s / air.sound_m_s)
            force_n = forces.drag_n(density, airspeed_m_s, flow, drag_m2 * (1 + given.drag_excess))
            ambient_pa = pressure_pa(density, air.sound_m_s)
            dynamic_pa = forces.dynamic_pa(density, flow)

        thrust_n = flow_kg_s = 0.0
        if burns:
            pitch_rad, yaw_rad, throttle = casadi.vertsplit(controls)
            up, ahead, side = vehicle.local_axes(node.position_m)
            nose = up * casadi.sin(pitch_rad) + ahead * casadi.cos(pitch_rad)
            nose = nose * casadi.cos(yaw_rad) + side * casadi.sin(yaw_rad)
            vacuum_n = stage["thrust_n"] * given.thrust_factor
            thrust_n = forces.thrust_n(vacuum_n, throttle, stage["nozzle_m2"], ambient_pa)
            force_n = force_n + nose * thrust_n
            flow_kg_s = stage["flow_kg_s"] * given.thrust_factor * throttle
        gravity_m_s2 = forces.gravity_m_s2(params.mu_m3_s2, node.position_m)
        acceleration = gravity_m_s2 + force_n * (1 / mass_kg)
        rates = casadi.vertcat(*node.velocity_m_s, *acceleration, flow_kg_s, thrust_n / mass_kg)
        return [rates / self._units, dynamic_pa]

    def _drag_coefficient(self, mach: Any) -> Any:
        """`vehicle.drag_coefficient` as a sum of ramps, since symbols cannot look a table up."""
        corners, coefficients = self.params.drag.rows[: self.params.drag.points].T
        if len(corners) > MAX_DRAG_POINTS:  # each ramp costs the solver time
            fewer = np.quantile(corners, np.linspace(0, 1, MAX_DRAG_POINTS) ** 2)
            corners, coefficients = fewer, np.interp(fewer, corners, coefficients)
        bends = np.diff([0, *np.diff(coefficients) / np.diff(corners), 0])
        ramps = ((mach - at + casadi.sqrt((mach - at) ** 2 + CORNER_MACH**2)) / 2 for at in corners)
        return coefficients[0] + sum(bend * ramp for bend, ramp in zip(bends, ramps, strict=True))
