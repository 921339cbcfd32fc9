"""A scripted pilot: ZEM/ZEV guidance over a plain attitude controller."""

import math

from perilune.missions.rocket.orbit.senses import AXIS, PROGRESS, Axis, Progress
from perilune.missions.rocket.records import Params
from perilune.sim.compiling import compiled
from perilune.sim.records import Array

TURN_GAIN, RATE_GAIN = 0.5, 0.9  # for each decision
MISS_GAIN = 1.4  # above 1, since a rocket that lightens as it burns mends a miss less well
FADE_DECISIONS = 20  # over these last ones, the altitude is let go and the turning stops
CLIMB_MARGIN, LOW = 1.15, 0.05  # while this low, hold up this many times the weight
# Under a limit on dynamic pressure: how far the pitch's sine may fall inside the air, and from
# what share of the limit the throttle comes down.
LEAN_IN_AIR, THROTTLE_FROM, THROTTLE_GAIN = 0.7, 0.8, 8.0

_ALTITUDE, _ACCELERATION, _LOAD, _LOG_TIME = map(
    Progress._fields.index, ("altitude", "acceleration", "dynamic_pressure", "log_time_to_go")
)
_ANGLE, _RATE, _DISTURBANCE, _EXCESS, _MISS = map(
    Axis._fields.index, ("angle", "rate", "disturbance", "excess", "miss")
)


@compiled
def _steer(axis: Array, params: Params, least_sine: float, decisions: float) -> float:
    per_rad = 1 / (params.full_turn_rad_s2 * params.decision_s**2)
    correction = MISS_GAIN * axis[_MISS] * min(decisions / FADE_DECISIONS, 1.0)
    sine = math.sin(axis[_ANGLE]) - axis[_EXCESS] + correction
    error = (math.asin(min(max(sine, least_sine, -0.7), 1.0)) - axis[_ANGLE]) * per_rad
    rate = math.copysign(min(TURN_GAIN * abs(error), 0.7 * math.sqrt(abs(error))), error)
    rate -= 2 * correction / (decisions + 1) * per_rad  # the correction changes sign half way
    return min(max(RATE_GAIN * (rate - axis[_RATE]) - axis[_DISTURBANCE], -1.0), 1.0)


@compiled
def zem_zev(observation: Array, params: Params, action: Array) -> None:
    least_sine = CLIMB_MARGIN / observation[_ACCELERATION] if observation[_ALTITUDE] < LOW else -1.0
    if params.max_dynamic_pa < math.inf and params.has_air:
        through_air = observation[_ALTITUDE] * params.goal_altitude_m / params.thick_air_m
        least_sine = max(least_sine, 1 - LEAN_IN_AIR * through_air)
        if params.throttles:
            action[-1] = min(max(THROTTLE_GAIN * (THROTTLE_FROM - observation[_LOAD]), -1.0), 0.0)
    decisions = math.expm1(observation[_LOG_TIME])
    action[0] = _steer(observation[PROGRESS:], params, least_sine, decisions)
    if not params.planar:
        action[1] = _steer(observation[PROGRESS + AXIS :], params, -1.0, decisions)
        action[2] = min(max(-RATE_GAIN * observation[2 * AXIS + PROGRESS], -1.0), 1.0)
