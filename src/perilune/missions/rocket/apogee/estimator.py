"""The altitude filter: Kalman's, for the altitude, the climb and the accelerometer's bias.

The accelerometer drives it, and the barometer corrects it. Nothing tells it the rocket's tilt, so
it trusts the accelerometer less the more that one feels.
"""

import math
from typing import NamedTuple

from perilune.missions.rocket.records import Estimate, Params
from perilune.sim.compiling import compiled

TILT_SHARE = 0.02  # of what is felt, as noise
FIRST_BIAS_M_S2 = 0.3  # the bias's standard deviation at ignition
BIAS_WALK_M_S2 = 0.02  # and how far it wanders in a second


class Sensors(NamedTuple):
    """All that the flight computer is told."""

    time_s: float
    barometer_m: float
    accelerometer_m_s2: float
    goal_altitude_m: float


@compiled
def gravity_m_s2(params: Params, altitude_m: float) -> float:
    return params.mu_m3_s2 / (params.radius_m + altitude_m) ** 2


@compiled
def update(told: Sensors, memory: Estimate, params: Params) -> None:
    """Over the decision that has just ended. `h`, `v` and `b` name the covariance's rows."""
    if told.time_s <= 0:  # at rest on the pad, as the memory's zeros say
        memory.covariance[5] = FIRST_BIAS_M_S2**2
        return
    step_s, half_s2, expects = params.decision_s, params.decision_s**2 / 2, params.braking
    felt_m_s2 = told.accelerometer_m_s2 * math.cos(params.rail_tilt_rad)
    rising_m_s2 = felt_m_s2 - memory.bias_m_s2 - gravity_m_s2(params, memory.altitude_m)
    altitude_m = memory.altitude_m + memory.climb_m_s * step_s + rising_m_s2 * half_s2
    climb_m_s = memory.climb_m_s + rising_m_s2 * step_s

    kept = memory.covariance
    hh, hv, hb, vv, vb, bb = kept[0], kept[1], kept[2], kept[3], kept[4], kept[5]
    hh, hv = hh + step_s * hv - half_s2 * hb, hv + step_s * vv - half_s2 * vb  # the rows move on,
    hb, vv, vb = hb + step_s * vb - half_s2 * bb, vv - step_s * vb, vb - step_s * bb
    hh, hv, vv = hh + step_s * hv - half_s2 * hb, hv - step_s * hb, vv - step_s * vb  # the columns
    noise = expects.acceleration_noise_m_s2**2 + (TILT_SHARE * felt_m_s2) ** 2 / step_s
    hh, hv, vv = hh + noise * half_s2**2, hv + noise * half_s2 * step_s, vv + noise * step_s**2
    bb += BIAS_WALK_M_S2**2 * step_s

    per_m2 = 1 / (hh + expects.altitude_noise_m**2)
    surprise = (told.barometer_m - altitude_m) * per_m2
    memory.altitude_m, memory.climb_m_s = altitude_m + hh * surprise, climb_m_s + hv * surprise
    memory.bias_m_s2 += hb * surprise
    kept[0], kept[1], kept[2] = hh - hh * hh * per_m2, hv - hh * hv * per_m2, hb - hh * hb * per_m2
    kept[3], kept[4], kept[5] = vv - hv * hv * per_m2, vb - hv * hb * per_m2, bb - hb * hb * per_m2
