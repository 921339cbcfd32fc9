"""Scripted pilots: one that does nothing, and proportional navigation."""

import math

import numpy as np

from perilune.missions.spaceship.dynamics import STEP_S, Control, Params
from perilune.missions.spaceship.senses import take_vector
from perilune.physics.vectors import X_AXIS, Y_AXIS, Z_AXIS, Vector, cross, dot, norm, read, unit
from perilune.sim.compiling import compiled
from perilune.sim.records import Array

NAVIGATION_GAIN = 3.0
CRUISE_SPEED, CRUISE_GAIN_PER_S = 5.0, 1.0
TURN_PER_RAD, TURN_PER_RAD_S = 2.0, 0.35


@compiled
def coast(observation: Array, params: Params, action: Array) -> None:
    action[:] = 0.0


@compiled
def _sight(observation: Array, params: Params) -> tuple[Vector, Vector, float, float]:
    """In ship axes, the goal's direction and the drift across it; its distance; closing speed."""
    first, second = take_vector(observation, params, 0), take_vector(observation, params, 1)
    if params.feels_gravity:
        at = 4 * params.dimensions
        return first, second, np.float64(observation[at]), np.float64(observation[at + 1])
    nose, side, up = X_AXIS, Y_AXIS, Z_AXIS
    if params.control == Control.NOSE:
        nose, side = take_vector(observation, params, 2), take_vector(observation, params, 3)
        up = cross(nose, side)
    offset = read(params.goal) - first
    ahead = unit(Vector(dot(offset, nose), dot(offset, side), dot(offset, up)))
    velocity = Vector(dot(second, nose), dot(second, side), dot(second, up))
    return ahead, velocity - ahead * dot(velocity, ahead), norm(offset), dot(velocity, ahead)


@compiled
def homing(observation: Array, params: Params, action: Array) -> None:
    """Cancel the drift in the time that is left, and keep up speed. It avoids nothing."""
    ahead, drift, distance, closing = _sight(observation, params)
    wanted = ahead * (CRUISE_GAIN_PER_S * max(CRUISE_SPEED - closing, 0.0))
    wanted = wanted - drift * (NAVIGATION_GAIN * max(closing, CRUISE_SPEED) / distance)

    if params.control == Control.KICKS:
        change, least = wanted * (params.decision_steps * STEP_S), math.inf
        for choice in range(len(params.kicks)):
            miss = norm(change - read(params.kicks[choice]) * params.kick_steps)
            if miss < least:
                action[0], least = choice, miss
    elif params.control == Control.THRUST:
        for axis in range(params.dimensions):
            action[axis] = wanted[axis] / max(params.acceleration, norm(wanted))
    else:
        action[0] = wanted.x / params.acceleration if wanted.x > 0.7 * norm(wanted) else 0.0
        swing = unit(cross(X_AXIS, wanted)) * math.atan2(math.hypot(wanted.y, wanted.z), wanted.x)
        spins = len(action) - 1
        first_spin = len(observation) - spins - int(params.fuel < math.inf)
        for index in range(spins):
            turn = TURN_PER_RAD * swing[3 - spins + index]
            action[1 + index] = turn - TURN_PER_RAD_S * observation[first_spin + index]
        for index in range(len(action)):
            action[index] = min(max(action[index], -1.0), 1.0)
