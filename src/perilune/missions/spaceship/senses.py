"""What the ship observes: its own state, or the goal and the gravity that it feels."""

import math

import numpy as np

from perilune.missions.spaceship.dynamics import Control, Params, State, to_goal
from perilune.physics.rigid_body import attitude_of, to_body, to_world
from perilune.physics.vectors import X_AXIS, Y_AXIS, ZERO, Vector, dot, norm, read, unit
from perilune.sim.compiling import compiled
from perilune.sim.records import Array

LIMIT = 1e4  # observations are clipped to this
FAR = 20.0  # what the critic is told where there is no body


def names(params: Params) -> tuple[list[str], list[str]]:
    """Of the observation's elements, and of the critic's own, in `observe`'s order."""

    def each(*vectors: str) -> list[str]:
        return [f"{name}_{axis}" for name in vectors for axis in "xyz"[: params.dimensions]]

    if params.feels_gravity:
        seen = [
            *each("goal", "drift", "gravity", "jerk"),
            "distance",
            "closing_speed",
            "gravity_ahead",
        ]
        hidden = ["time_left", *each("body", "body_velocity"), "body_gap"]
    else:
        seen, hidden = each("position", "velocity"), ["time_left"]
    if params.control == Control.NOSE:
        seen += [] if params.feels_gravity else each("nose", "side")
        seen += each("spin") if params.dimensions == 3 else ["spin_z"]
    return seen + ["fuel"] * math.isfinite(params.fuel), hidden


@compiled
def _put(observation: Array, at: int, value: float) -> int:
    observation[at] = min(max(value, -LIMIT), LIMIT)
    return at + 1


@compiled
def _put_vector(observation: Array, at: int, params: Params, vector: Vector) -> int:
    for axis in range(params.dimensions):
        at = _put(observation, at, vector[axis])
    return at


@compiled
def take_vector(observation: Array, params: Params, number: int) -> Vector:
    """One of the vectors with which an observation starts."""
    at = number * params.dimensions
    z = np.float64(observation[at + 2]) if params.dimensions == 3 else 0.0
    return Vector(np.float64(observation[at]), np.float64(observation[at + 1]), z)


@compiled
def _logarithmic(vector: Vector) -> Vector:
    """Gravity spans decades, so it is felt as ln(1 + its size), in its own direction."""
    return unit(vector) * math.log1p(norm(vector))


@compiled
def observe(state: State, params: Params, observation: Array) -> None:
    system, ship, attitude = state.system, state.system.bodies[0], attitude_of(state.rotor)
    position, velocity, at = read(ship.position), read(ship.velocity), 0
    if params.feels_gravity:
        ahead, gravity = unit(to_goal(state)), _logarithmic(read(ship.gravity))
        drift = velocity - ahead * dot(velocity, ahead)
        for vector in (ahead, drift, gravity, _logarithmic(read(ship.jerk))):
            at = _put_vector(observation, at, params, to_body(attitude, vector))
        for value in (norm(to_goal(state)), dot(velocity, ahead), dot(gravity, ahead)):
            at = _put(observation, at, value)
    else:
        for vector in (position, velocity):
            at = _put_vector(observation, at, params, vector)
    if params.control == Control.NOSE:
        if not params.feels_gravity:
            for axis in (X_AXIS, Y_AXIS):
                at = _put_vector(observation, at, params, to_world(attitude, axis))
        for index in range(0 if params.dimensions == 3 else 2, 3):
            at = _put(observation, at, state.rotor.spin_rad_s[index])
    if params.fuel < math.inf:
        at = _put(observation, at, 1 - state.delta_v / params.fuel)

    # The rest is for the critic only.
    at = _put(observation, at, 1 - state.steps / params.deadline_steps)
    if params.feels_gravity:
        gap, offset, closing = FAR, ZERO, ZERO  # of the nearest body
        for index in range(1, system.count):
            body = system.bodies[index]
            its_gap = norm(read(body.position) - position) - body.radius
            if its_gap < gap:
                gap, offset = its_gap, read(body.position) - position
                closing = read(body.velocity) - velocity
        for vector in (offset, closing):
            at = _put_vector(observation, at, params, to_body(attitude, vector))
        _put(observation, at, math.log1p(max(gap, 0.0)))
