"""Scripted pilots: one that does nothing, and proportional navigation."""

import math

import numpy as np

from perilune.missions.spaceship.records import STEP_S, Params, Steering
from perilune.physics.scalars import clip
from perilune.physics.vectors import X_AXIS, Y_AXIS, Z_AXIS, Vector, cross, dot, norm, read, unit
from perilune.sim.compiling import compiled
from perilune.sim.records import Array

NAVIGATION_GAIN = 3.0
CRUISE_SPEED, CRUISE_GAIN_PER_S = 5.0, 1.0
TURN_PER_RAD, TURN_PER_RAD_S = 2.0, 0.35  # a PD law for the attitude
ALIGNED_COS = 0.7  # it burns once its nose is within about 45° of the wanted direction


@compiled
def coast(observation: Array, params: Params, action: Array) -> None:
    action[:] = 0.0


@compiled
def _vector(observation: Array, params: Params, number: int) -> Vector:
    """One of the vectors with which an observation starts."""
    at = number * params.dimensions
    z = np.float64(observation[at + 2]) if params.dimensions == 3 else 0.0
    return Vector(np.float64(observation[at]), np.float64(observation[at + 1]), z)


@compiled
def _sight(observation: Array, params: Params) -> tuple[Vector, Vector, float, float]:
    """In ship axes, the goal's direction and the drift across it; its distance; closing speed."""
    first, second = _vector(observation, params, 0), _vector(observation, params, 1)
    if params.feels_gravity:
        at = 4 * params.dimensions
        return first, second, np.float64(observation[at]), np.float64(observation[at + 1])
    nose, side, up = X_AXIS, Y_AXIS, Z_AXIS
    if params.steering == Steering.NOSE:
        nose, side = _vector(observation, params, 2), _vector(observation, params, 3)
        up = cross(nose, side)
    offset = read(params.goal) - first
    ahead = unit(Vector(dot(offset, nose), dot(offset, side), dot(offset, up)))
    velocity = Vector(dot(second, nose), dot(second, side), dot(second, up))
    return ahead, velocity - ahead * dot(velocity, ahead), norm(offset), dot(velocity, ahead)


@compiled
def homing(observation: Array, params: Params, action: Array) -> None:
    """Cancel the drift in the time that is left, and keep up speed. It avoids nothing."""
    engine = params.onboard
    ahead, drift, distance, closing = _sight(observation, params)
    # Along the line of sight, a = k (cruise − closing). Across it, a = −N drift / time to go.
    wanted = ahead * (CRUISE_GAIN_PER_S * max(CRUISE_SPEED - closing, 0.0))
    wanted = wanted - drift * (NAVIGATION_GAIN * max(closing, CRUISE_SPEED) / distance)

    if params.steering == Steering.KICKS:
        change, least = wanted * (engine.decision_steps * STEP_S), math.inf
        for choice in range(params.choices):
            miss = norm(change - read(engine.kicks[choice]) * engine.kick_steps)
            if miss < least:
                action[0], least = choice, miss
    elif params.steering == Steering.THRUST:
        for axis in range(params.dimensions):
            action[axis] = wanted[axis] / max(engine.acceleration, norm(wanted))
    else:
        action[0] = wanted.x / engine.acceleration if wanted.x > ALIGNED_COS * norm(wanted) else 0.0
        swing = unit(cross(X_AXIS, wanted)) * math.atan2(math.hypot(wanted.y, wanted.z), wanted.x)
        spins = len(action) - 1
        first_spin = len(observation) - spins - int(engine.fuel < math.inf)
        for index in range(spins):
            turn = TURN_PER_RAD * swing[3 - spins + index]
            action[1 + index] = turn - TURN_PER_RAD_S * observation[first_spin + index]
        for index in range(len(action)):
            action[index] = clip(action[index], -1.0, 1.0)
