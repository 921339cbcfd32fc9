"""A scripted landing: the ZEM/ZEV law, kept off the ground, with the vertical served first."""

import math

from perilune.missions.rocket.landing.autopilot import FULL_TILT_RAD, THROTTLE_GAIN
from perilune.missions.rocket.landing.senses import AXIS, DESCENT, Axis, Descent, demand_m_s2
from perilune.missions.rocket.records import Params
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

_ACCELERATION, _TIME, _ALTITUDE, _CLIMB = map(
    Descent._fields.index, ("acceleration", "time_to_go", "altitude", "climb")
)
_PLACE, _SPEED = (DESCENT + Axis._fields.index(name) for name in ("place", "speed"))


@compiled
def _level(observation: Array, at: int, unit: float, params: Params) -> Vector:
    side = 0.0 if params.planar else observation[at + AXIS] * unit
    return Vector(0.0, observation[at] * unit, side)


@compiled
def _rising_m_s2(params: Params, height_m: float, climb_m_s: float, time_s: float) -> float:
    """To meet this height while sinking gently: by the law, or steadily where the law would dip."""
    sink_m_s = params.touchdown_m_s / 2
    if climb_m_s < -sink_m_s and 3 * height_m < -climb_m_s * time_s:
        return (climb_m_s**2 - sink_m_s**2) / (2 * max(height_m, sink_m_s * params.decision_s))
    return demand_m_s2(height_m, climb_m_s + sink_m_s / 2, time_s)


@compiled
def zem_zev(observation: Array, params: Params, action: Array) -> None:
    altitude_m = observation[_ALTITUDE] * params.usual_m
    place_m = _level(observation, _PLACE, params.usual_m, params)
    speed_m_s = _level(observation, _SPEED, params.usual_m_s, params)
    surface_m_s2 = params.mu_m3_s2 / params.radius_m**2
    gravity = max(surface_m_s2 - dot(speed_m_s, speed_m_s) / params.radius_m, surface_m_s2 / 100)
    full = observation[_ACCELERATION] * surface_m_s2
    least = full * params.stages[0].min_throttle
    down_s = TIME_MARGIN * observation[_TIME] * params.usual_s
    down_s = max(down_s, LEAST_RESPONSES * params.response_s)
    turn_s = math.sqrt(params.touchdown_tilt_rad / params.full_turn_rad_s2)

    astray_m = max(norm(place_m) + norm(speed_m_s) * ASTRAY_S - params.pad_radius_m / 2, 0.0)
    height_m = altitude_m - min(CLEAR_SLOPE * astray_m, CLEAR_PAD_RADII * params.pad_radius_m)
    rising = _rising_m_s2(params, height_m, observation[_CLIMB] * params.usual_m_s, down_s)
    up = clip(gravity + rising, LEAST_LIFT * gravity, full)

    level_s = max(down_s, LEAST_TURNS * turn_s)
    ahead = demand_m_s2(place_m.y, speed_m_s.y, level_s)
    across = demand_m_s2(place_m.z, speed_m_s.z, level_s)
    upright_m = params.touchdown_m_s * UPRIGHT_TURNS * max(params.response_s, turn_s)
    most_slope = params.touchdown_tilt_rad / 2 + max(altitude_m, 0.0) / upright_m
    level = math.hypot(ahead, across)
    kept = min(level, math.sqrt(max(full**2 - up**2, 0.0)), up * most_slope)

    thrust = max(math.hypot(up, kept), least)
    per_m_s2 = math.asin(min(kept / thrust, 1.0)) / (FULL_TILT_RAD * (level + TINY))
    action[0] = ahead * per_m_s2
    if not params.planar:
        action[1] = across * per_m_s2
    action[-1] = (2 * (thrust - least) / (full - least) - 1) / THROTTLE_GAIN
