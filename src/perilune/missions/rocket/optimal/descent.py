"""The least-propellant landing: at rest on the pad, and above the ground on the way."""

from typing import Any

import numpy as np

from perilune.missions.rocket.landing import task
from perilune.missions.rocket.landing.records import State
from perilune.missions.rocket.model import forces, vehicle
from perilune.missions.rocket.optimal.point_mass import PITCH, THROTTLE, Given, Node, PointMass
from perilune.missions.rocket.optimal.shooting import Phase, Shooting
from perilune.physics.rigid_body import to_body, to_world
from perilune.physics.vectors import X_AXIS, Vector, cross, dot, read
from perilune.sim.records import Array

INTERVALS = 100


class Descent(Shooting):
    pitch_range_rad = (-np.pi / 2, 3 * np.pi / 2)
    task = task

    def __init__(self, model: PointMass) -> None:
        least = model.params.vehicle.stages[0]["min_throttle"]
        super().__init__(model, [Phase(0, True, INTERVALS, least, model.unit_s)])

    def _conditions(self, end: Node, given: Given, time_s: Any) -> list[Any]:
        turn = vehicle.planet_turn(given.spin_rad_s, time_s)
        pad_m = to_world(turn, X_AXIS * self.params.radius_m)
        off = (end.position_m - pad_m) * (1 / self.model.unit_m)
        moving = (end.velocity_m_s - cross(given.spin_rad_s, pad_m)) * (1 / self.model.unit_m_s)
        axes = 2 if self.params.planar else 3
        return [miss == 0 for miss in (*off[:axes], *moving[:axes])]

    def _guess(self, start: State, clock_s: Array) -> tuple[Node, Array]:
        """A cubic from the start to the pad, at a steady throttle."""
        params, done, whole_s = self.params, clock_s / clock_s[-1], clock_s[-1]
        spin_rad_s, pad_m = read(start.planet_spin_rad_s), X_AXIS * params.radius_m
        off_m = read(start.position_m) - pad_m
        moving_m = (read(start.velocity_m_s) - cross(spin_rad_s, read(start.position_m))) * whole_s
        place_m = pad_m + off_m * ((1 + 2 * done) * (1 - done) ** 2)
        place_m += moving_m * (done * (1 - done) ** 2)
        place_m = to_world(vehicle.planet_turn(spin_rad_s, clock_s), place_m)
        speed_m_s = Vector(*np.gradient(place_m, clock_s, axis=1))
        thrust = Vector(*np.gradient(speed_m_s, clock_s, axis=1))
        thrust -= forces.gravity_m_s2(params.mu_m3_s2, place_m)
        up, ahead, _ = vehicle.local_axes(place_m)
        controls = np.zeros(self.controls.shape)
        controls[PITCH] = np.pi / 2 - np.arctan2(dot(thrust, ahead), np.abs(dot(thrust, up)))[:-1]
        controls[THROTTLE] = (1 + self.phases[0].least_throttle) / 2
        burnt_kg = clock_s * params.vehicle.stages[0]["flow_kg_s"] * controls[THROTTLE, 0]
        burnt_kg = np.minimum(burnt_kg, self.model.unit_kg)
        return Node(place_m, speed_m_s, burnt_kg, done * self.model.unit_m_s), controls

    def _columns(
        self, start: State, path: Node, clock_s: Array, pitch_rad: Array
    ) -> dict[str, Any]:
        spin_rad_s = read(start.planet_spin_rad_s)
        place_m = to_body(vehicle.planet_turn(spin_rad_s, clock_s), path.position_m)
        over_ground_m_s = path.velocity_m_s - cross(spin_rad_s, path.position_m)
        return {
            "downrange_m": self.params.radius_m * np.arctan2(place_m.y, place_m.x),
            "downrange_speed_m_s": dot(over_ground_m_s, vehicle.local_axes(path.position_m)[1]),
        }
