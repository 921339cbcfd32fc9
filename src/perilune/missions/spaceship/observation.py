"""What the ship observes: its own state, or the goal and the gravity that it feels."""

import math
from typing import NamedTuple

from perilune.missions.spaceship.dynamics import to_goal
from perilune.missions.spaceship.records import Params, State, Steering
from perilune.physics.rigid_body import attitude_of, to_body, to_world
from perilune.physics.vectors import X_AXIS, Y_AXIS, ZERO, Vector, dot, norm, read, unit
from perilune.sim.compiling import compiled
from perilune.sim.observation import Observation

LIMIT = 1e4  # of every input
FAR = 20.0  # the gap that the critic is told where there is no body


class Planar(NamedTuple):
    x: float
    y: float


@compiled
def _add(out: Observation, name: str, value: float | Planar | Vector) -> None:
    out.add(name, value, 1.0, -LIMIT, LIMIT)


@compiled
def _add_vector(out: Observation, name: str, vector: Vector, params: Params) -> None:
    if params.dimensions == 3:
        _add(out, name, vector)
    else:
        _add(out, name, Planar(vector.x, vector.y))


@compiled
def _logarithmic(vector: Vector) -> Vector:
    """Gravity spans decades, so it is felt as ln(1 + its size), in its own direction."""
    return unit(vector) * math.log1p(norm(vector))


@compiled
def observe(state: State, params: Params, out: Observation) -> None:
    system, ship, attitude = state.system, state.system.bodies[0], attitude_of(state.rotor)
    position, velocity = read(ship.position), read(ship.velocity)
    turns, full = params.steering == Steering.NOSE, params.onboard.fuel
    if params.feels_gravity:
        ahead, gravity = unit(to_goal(state)), _logarithmic(read(ship.gravity))
        closing_speed = dot(velocity, ahead)
        _add_vector(out, "goal", to_body(attitude, ahead), params)
        _add_vector(out, "drift", to_body(attitude, velocity - ahead * closing_speed), params)
        _add_vector(out, "gravity", to_body(attitude, gravity), params)
        _add_vector(out, "jerk", to_body(attitude, _logarithmic(read(ship.jerk))), params)
        _add(out, "distance", norm(to_goal(state)))
        _add(out, "closing_speed", closing_speed)
        _add(out, "gravity_ahead", dot(gravity, ahead))
    else:
        _add_vector(out, "position", position, params)
        _add_vector(out, "velocity", velocity, params)
        if turns:
            _add_vector(out, "nose", to_world(attitude, X_AXIS), params)
            _add_vector(out, "side", to_world(attitude, Y_AXIS), params)
    if turns and params.dimensions == 3:
        _add(out, "spin", read(state.rotor.spin_rad_s))
    elif turns:
        _add(out, "spin.z", state.rotor.spin_rad_s[2])
    if full < math.inf:  # the gauge's range is the tank that the controller was made for
        out.add("fuel", min(params.engine.fuel - state.delta_v, full), full, -LIMIT, LIMIT)

    out.for_critic()
    _add(out, "time_left", 1 - state.steps / params.deadline_steps)
    if params.feels_gravity:
        gap, offset, relative_velocity = FAR, ZERO, ZERO  # of the nearest body
        for index in range(1, system.count):
            body = system.bodies[index]
            its_gap = norm(read(body.position) - position) - body.radius
            if its_gap < gap:
                gap, offset = its_gap, read(body.position) - position
                relative_velocity = read(body.velocity) - velocity
        _add_vector(out, "body", to_body(attitude, offset), params)
        _add_vector(out, "body_velocity", to_body(attitude, relative_velocity), params)
        _add(out, "body_gap", math.log1p(max(gap, 0.0)))
