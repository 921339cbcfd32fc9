"""The guidance estimate of a coast: where it would top out, at a steady opening of the brakes.

A vertical coast slows by dv/dt = -g - k v², where k = rho CdA / 2m. With g and k held at their
values a third of the way to the goal, since most drag comes early, it rises by

    Δh = ln(1 + k v² / g) / 2k
"""

import math

from perilune.missions.rocket.apogee.filter import gravity_m_s2
from perilune.missions.rocket.apogee.records import OnboardParams
from perilune.physics.scalars import clip, signed_log
from perilune.sim.compiling import compiled

FINE_TOLERANCES = 0.1  # where the logarithm of a miss turns linear


@compiled
def drag_per_m(onboard: OnboardParams, altitude_m: float, opening: float) -> float:
    """k, in air that thins exponentially."""
    site_per_m = onboard.shut_per_m + opening * (onboard.open_per_m - onboard.shut_per_m)
    return site_per_m * math.exp(-max(altitude_m, 0.0) / onboard.scale_height_m)


@compiled
def _miss_m(
    onboard: OnboardParams, altitude_m: float, climb_m_s: float, goal_m: float, opening: float
) -> float:
    typical_m = altitude_m + (goal_m - altitude_m) / 3
    per_m = drag_per_m(onboard, typical_m, opening) + 1e-9
    weights = per_m * max(climb_m_s, 0.0) ** 2 / gravity_m_s2(onboard, typical_m)
    return altitude_m - goal_m + math.log1p(weights) / (2 * per_m)


@compiled
def misses(
    onboard: OnboardParams, altitude_m: float, climb_m_s: float, goal_m: float
) -> tuple[float, float, float, float]:
    """Signed logarithms of the miss when shut, half open and open; and the opening needed."""
    shut_m = _miss_m(onboard, altitude_m, climb_m_s, goal_m, 0.0)
    half_m = _miss_m(onboard, altitude_m, climb_m_s, goal_m, 0.5)
    open_m = _miss_m(onboard, altitude_m, climb_m_s, goal_m, 1.0)
    fine_m = FINE_TOLERANCES * onboard.tolerance_m
    return (
        signed_log(shut_m / fine_m),
        signed_log(half_m / fine_m),
        signed_log(open_m / fine_m),
        clip(0.5 + half_m / (shut_m - open_m + fine_m), -0.5, 1.5),
    )
