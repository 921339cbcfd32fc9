"""The altitude filter: Kalman's, for the altitude, the climb and the accelerometer's bias.

The accelerometer drives it, and the barometer corrects it. With the state x = (h, v, b), the step
Δt, the felt acceleration f, gravity g and the barometer's reading z:

    F = [1 Δt -Δt²/2; 0 1 -Δt; 0 0 1]    G = (Δt²/2, Δt, 0)    H = (1, 0, 0)

    predict   x = F x + G (f - g)        P = F P Fᵀ + G Gᵀ q + diag(0, 0, walk² Δt)
    correct   K = P Hᵀ / (H P Hᵀ + r)    x = x + K (z - H x)    P = P - K H P

Nothing tells it the rocket's tilt, so the accelerometer's variance q grows with what that feels.
"""

from typing import NamedTuple

from perilune.missions.rocket.apogee.records import Estimate, OnboardParams
from perilune.physics.vectors import Vector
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
def gravity_m_s2(onboard: OnboardParams, altitude_m: float) -> float:
    return onboard.mu_m3_s2 / (onboard.radius_m + altitude_m) ** 2


@compiled
def _f_times(x: Vector, step_s: float) -> Vector:
    return Vector(x.x + step_s * x.y - step_s**2 / 2 * x.z, x.y - step_s * x.z, x.z)


@compiled
def update(told: Sensors, memory: Estimate, onboard: OnboardParams) -> None:
    """Over the decision that has just ended. `h`, `v` and `b` are the rows of P."""
    p, step_s = memory.covariance, onboard.decision_s
    if told.time_s <= 0:  # at rest on the pad, as the memory's zeros say
        p[5] = FIRST_BIAS_M_S2**2
        return
    felt_m_s2 = told.accelerometer_m_s2 * onboard.rail_cos
    push = Vector(step_s**2 / 2, step_s, 0.0)  # G
    x = _f_times(Vector(memory.altitude_m, memory.climb_m_s, memory.bias_m_s2), step_s)
    x = x + push * (felt_m_s2 - gravity_m_s2(onboard, memory.altitude_m))

    first = _f_times(Vector(p[0], p[1], p[2]), step_s)  # the columns of F P
    second = _f_times(Vector(p[1], p[3], p[4]), step_s)
    third = _f_times(Vector(p[2], p[4], p[5]), step_s)
    q = onboard.acceleration_noise_m_s2**2 + (TILT_SHARE * felt_m_s2) ** 2 / step_s
    walk = Vector(0.0, 0.0, BIAS_WALK_M_S2**2 * step_s)
    h = _f_times(Vector(first.x, second.x, third.x), step_s) + push * (push.x * q)
    v = _f_times(Vector(first.y, second.y, third.y), step_s) + push * (push.y * q)
    b = _f_times(Vector(first.z, second.z, third.z), step_s) + walk

    gain = h * (1 / (h.x + onboard.altitude_noise_m**2))  # K
    memory.altitude_m, memory.climb_m_s, memory.bias_m_s2 = x + gain * (told.barometer_m - x.x)
    h, v, b = h - h * gain.x, v - h * gain.y, b - h * gain.z
    p[0], p[1], p[2], p[3], p[4], p[5] = h.x, h.y, h.z, v.y, v.z, b.z
