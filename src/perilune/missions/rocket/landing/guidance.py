"""The guidance estimate of a landing: the physics that the reward and the observation contain.

To come to rest on the pad from the place r and the velocity v in a time T, with the least squared
thrust, the acceleration changes linearly. That is the zero-effort-miss and zero-effort-velocity
(ZEM/ZEV) law, which starts at

    a = -6 r / T² - 4 v / T,  and has  T ∫ a² dt = v² + 12 (r + v T/2)² / T²

The thrust also holds up the weight g. Its root mean square times T is about the Δv that it spends:

    Δv² = (g T)² - 2 g T v_up + T ∫ a² dt

The time to go is the cheapest T that the engine has the thrust for, which is where Δv ≤ thrust T.
"""

import math
from typing import NamedTuple

from perilune.missions.rocket.landing.records import OnboardParams
from perilune.missions.rocket.model import vehicle
from perilune.missions.rocket.model.sensors import Engine, Fix
from perilune.physics.scalars import clip
from perilune.physics.vectors import dot
from perilune.sim.compiling import compiled

# The share of the thrust beyond the weight that the plan may use. A policy learns to keep whatever
# margin the plan keeps, and pays for it in propellant.
PLANNED = 0.97
LEAST_PLANNED = 1.05  # in weights, for a lander that is still too heavy to hover
SOFTENING_DECISIONS = 6  # keeps a miss's cost finite as the time runs out
PASSES = 5
LATER = 1.3  # the ratio between the times that are tried
LEAST_M = 1e-3


class Sensors(NamedTuple):
    """All that the flight computer is told. The fix is relative to the pad."""

    fix: Fix
    engine: Engine


@compiled
def gravity_m_s2(fix: Fix, onboard: OnboardParams) -> float:
    """Less the relief of flying round the planet."""
    radius_m, speed = onboard.radius_m + fix.position_m.x, fix.velocity_m_s
    return max(onboard.mu_m3_s2 / radius_m**2 - (speed.y**2 + speed.z**2) / radius_m, 0.0)


@compiled
def demand_m_s2(place_m: float, speed_m_s: float, time_s: float) -> float:
    """The law's first acceleration."""
    return -(6 * place_m / time_s + 4 * speed_m_s) / time_s


@compiled
def descent_s(altitude_m: float, climb_m_s: float, time_s: float) -> float:
    """The law's path would dip into the ground, unless the descent is over by this time."""
    reach_m = 3 * max(altitude_m, LEAST_M)
    return time_s * reach_m / max(reach_m, -climb_m_s * time_s)


@compiled
def _squared_m2_s2(fix: Fix, onboard: OnboardParams, time_s: float) -> float:
    """T ∫ a² dt, where the descent may be over before the level flight is."""
    place, speed, soft_s = (
        fix.position_m,
        fix.velocity_m_s,
        SOFTENING_DECISIONS * onboard.decision_s,
    )
    miss = place + speed * (time_s / 2)
    level = speed.y**2 + speed.z**2 + 12 * (miss.y**2 + miss.z**2) / (time_s + soft_s) ** 2
    down_s = descent_s(place.x, speed.x, time_s)
    upright = speed.x**2 + 12 * ((place.x + speed.x * down_s / 2) / (down_s + soft_s)) ** 2
    return level + upright * (time_s + soft_s) / (down_s + soft_s)


@compiled
def _delta_v_m_s(fix: Fix, onboard: OnboardParams, gravity: float, time_s: float) -> float:
    holding = gravity * time_s * (gravity * time_s - 2 * fix.velocity_m_s.x)
    return math.sqrt(max(holding + _squared_m2_s2(fix, onboard, time_s), 0.0))


@compiled
def _least_s(fix: Fix, onboard: OnboardParams, gravity: float, full: float) -> float:
    """The time in which the law needs as much thrust as the plan may use."""
    planned = max(gravity + PLANNED * (full - gravity), LEAST_PLANNED * gravity)
    spare, sinking = planned**2 - gravity**2, -gravity * fix.velocity_m_s.x
    time_s = math.sqrt(math.sqrt(12 * dot(fix.position_m, fix.position_m) / spare))
    time_s += math.sqrt(dot(fix.velocity_m_s, fix.velocity_m_s) / spare) + onboard.decision_s / 10
    for _ in range(PASSES):  # (planned T)² = (gravity T)² + 2 sinking T + squared, by damped steps
        root = math.sqrt(sinking**2 + spare * _squared_m2_s2(fix, onboard, time_s))
        time_s = math.sqrt(time_s * max((sinking + root) / spare, onboard.decision_s / 10))
    return time_s


@compiled
def estimate(told: Sensors, onboard: OnboardParams) -> tuple[float, float]:
    """The time and the Δv to go. A parabola through three times finds the cheapest."""
    fix, gravity = told.fix, gravity_m_s2(told.fix, onboard)
    least_s = _least_s(
        fix, onboard, gravity, vehicle.full_thrust_m_s2(told.engine, onboard.vehicle)
    )
    soon = _delta_v_m_s(fix, onboard, gravity, least_s)
    later = _delta_v_m_s(fix, onboard, gravity, least_s * LATER)
    latest = _delta_v_m_s(fix, onboard, gravity, least_s * LATER**2)
    bend = max(soon - 2 * later + latest, 1e-3)
    time_s = least_s * LATER ** clip(1 + (soon - latest) / (2 * bend), 0.0, 2.0)
    return time_s, _delta_v_m_s(fix, onboard, gravity, time_s)
