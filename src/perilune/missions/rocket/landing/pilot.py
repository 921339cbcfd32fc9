"""A scripted landing: the ZEM/ZEV law, kept off the ground, with the vertical served first."""

import math

from perilune.missions.rocket.landing import observation as seen
from perilune.missions.rocket.landing.autopilot import FULL_TILT_RAD, THROTTLE_GAIN
from perilune.missions.rocket.landing.guidance import demand_m_s2
from perilune.missions.rocket.landing.records import OnboardParams
from perilune.physics.scalars import TINY, clip
from perilune.physics.vectors import Vector, dot, norm
from perilune.sim.compiling import compiled
from perilune.sim.records import Array

TIME_MARGIN = 1.03
LEAST_RESPONSES, LEAST_TURNS = 12, 6  # the law is never given less time than these
# It aims above the ground, by this slope of how far it is or soon will be from the pad.
CLEAR_SLOPE, ASTRAY_S, CLEAR_PAD_RADII = 0.15, 2.5, 5
UPRIGHT_TURNS = 8  # over about this long before the touch-down, the tilt is taken out
LEAST_LIFT = 0.1  # in weights


@compiled
def _level(observation: Array, at: int, unit: float, onboard: OnboardParams) -> Vector:
    side = 0.0 if onboard.planar else observation[at + seen.AXIS] * unit
    return Vector(0.0, observation[at] * unit, side)


@compiled
def _rising_m_s2(onboard: OnboardParams, height_m: float, climb_m_s: float, time_s: float) -> float:
    """To meet this height while sinking gently: by the law, or steadily where the law would dip."""
    sink_m_s = onboard.touchdown_m_s / 2
    if climb_m_s < -sink_m_s and 3 * height_m < -climb_m_s * time_s:
        return (climb_m_s**2 - sink_m_s**2) / (2 * max(height_m, sink_m_s * onboard.decision_s))
    return demand_m_s2(height_m, climb_m_s + sink_m_s / 2, time_s)


@compiled
def zem_zev(observation: Array, onboard: OnboardParams, action: Array) -> None:
    altitude_m = observation[seen.ALTITUDE] * onboard.scale_m
    place_m = _level(observation, seen.PLACE, onboard.scale_m, onboard)
    speed_m_s = _level(observation, seen.SPEED, onboard.scale_m_s, onboard)
    surface_m_s2 = onboard.mu_m3_s2 / onboard.radius_m**2
    gravity = max(surface_m_s2 - dot(speed_m_s, speed_m_s) / onboard.radius_m, surface_m_s2 / 100)
    full = observation[seen.ACCELERATION] * surface_m_s2
    least = full * onboard.vehicle.stages[0].min_throttle
    down_s = TIME_MARGIN * observation[seen.TIME_TO_GO] * onboard.scale_s
    down_s = max(down_s, LEAST_RESPONSES * onboard.response_s)
    turn_s = math.sqrt(onboard.touchdown_tilt_rad / onboard.full_turn_rad_s2)

    astray_m = max(norm(place_m) + norm(speed_m_s) * ASTRAY_S - onboard.pad_radius_m / 2, 0.0)
    height_m = altitude_m - min(CLEAR_SLOPE * astray_m, CLEAR_PAD_RADII * onboard.pad_radius_m)
    rising = _rising_m_s2(onboard, height_m, observation[seen.CLIMB] * onboard.scale_m_s, down_s)
    up = clip(gravity + rising, LEAST_LIFT * gravity, full)

    level_s = max(down_s, LEAST_TURNS * turn_s)
    ahead = demand_m_s2(place_m.y, speed_m_s.y, level_s)
    across = demand_m_s2(place_m.z, speed_m_s.z, level_s)
    upright_m = onboard.touchdown_m_s * UPRIGHT_TURNS * max(onboard.response_s, turn_s)
    most_slope = onboard.touchdown_tilt_rad / 2 + max(altitude_m, 0.0) / upright_m
    level = math.hypot(ahead, across)
    kept = min(level, math.sqrt(max(full**2 - up**2, 0.0)), up * most_slope)

    thrust = max(math.hypot(up, kept), least)
    per_m_s2 = math.asin(min(kept / thrust, 1.0)) / (FULL_TILT_RAD * (level + TINY))
    action[0] = ahead * per_m_s2
    if not onboard.planar:
        action[1] = across * per_m_s2
    action[-1] = (2 * (thrust - least) / (full - least) - 1) / THROTTLE_GAIN


@compiled
def coast(observation: Array, onboard: OnboardParams, action: Array) -> None:
    """Upright, at the least throttle."""
    action[-1] = -1.0
