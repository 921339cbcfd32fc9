"""A scripted pilot: ZEM/ZEV guidance over a plain attitude controller."""

import math

from perilune.missions.rocket.orbit import observation as seen
from perilune.missions.rocket.orbit.records import OnboardParams
from perilune.physics.scalars import clip
from perilune.sim.compiling import compiled
from perilune.sim.records import Array

TURN_GAIN, RATE_GAIN = 0.5, 0.9  # for each decision
MISS_GAIN = 1.4  # above 1, since a rocket that lightens as it burns mends a miss less well
FADE_DECISIONS = 20  # over these last ones, the altitude is let go and the turning stops
CLIMB_MARGIN, LOW = 1.15, 0.05  # while this low, hold up this many times the weight
# Under a limit on dynamic pressure: how far the pitch's sine may fall inside the air, and from
# what share of the limit the throttle comes down.
LEAN_IN_AIR, THROTTLE_FROM, THROTTLE_GAIN = 0.7, 0.8, 8.0


@compiled
def _steer(axis: Array, onboard: OnboardParams, least_sine: float, decisions: float) -> float:
    per_rad = 1 / (onboard.full_turn_rad_s2 * onboard.decision_s**2)
    correction = MISS_GAIN * axis[seen.MISS] * min(decisions / FADE_DECISIONS, 1.0)
    sine = math.sin(axis[seen.ANGLE]) - axis[seen.EXCESS] + correction
    error = (math.asin(min(max(sine, least_sine, -0.7), 1.0)) - axis[seen.ANGLE]) * per_rad
    rate = math.copysign(min(TURN_GAIN * abs(error), 0.7 * math.sqrt(abs(error))), error)
    rate -= 2 * correction / (decisions + 1) * per_rad  # the correction changes sign half way
    return clip(RATE_GAIN * (rate - axis[seen.RATE]) - axis[seen.DISTURBANCE], -1.0, 1.0)


@compiled
def zem_zev(observation: Array, onboard: OnboardParams, action: Array) -> None:
    least_sine = (
        CLIMB_MARGIN / observation[seen.ACCELERATION] if observation[seen.ALTITUDE] < LOW else -1.0
    )
    if onboard.max_dynamic_pa < math.inf and onboard.thick_air_m > 0:
        through_air = observation[seen.ALTITUDE] * onboard.scale_m / onboard.thick_air_m
        least_sine = max(least_sine, 1 - LEAN_IN_AIR * through_air)
        if onboard.throttles:
            action[-1] = clip(THROTTLE_GAIN * (THROTTLE_FROM - observation[seen.LOAD]), -1.0, 0.0)
    decisions = math.expm1(observation[seen.LOG_TIME_TO_GO])
    action[0] = _steer(observation[seen.PITCH :], onboard, least_sine, decisions)
    if not onboard.planar:
        action[1] = _steer(observation[seen.YAW :], onboard, -1.0, decisions)
        action[2] = clip(-RATE_GAIN * observation[seen.ROLL_RATE], -1.0, 1.0)


@compiled
def coast(observation: Array, onboard: OnboardParams, action: Array) -> None:
    """No steering, at the least throttle."""
    if onboard.throttles:
        action[-1] = -1.0
