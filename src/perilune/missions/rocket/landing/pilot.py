"""A scripted landing: the ZEM/ZEV law, kept off the ground, with the vertical served first."""

import math

from perilune.core.compiling import compiled
from perilune.core.records import Array
from perilune.missions.rocket.landing.autopilot import FULL_TILT_RAD
from perilune.missions.rocket.landing.senses import AXIS, DESCENT, Axis, Descent, demand_m_s2
from perilune.missions.rocket.records import Params
from perilune.physics.scalars import TINY, clip

_ACCELERATION, _TIME, _ALTITUDE, _CLIMB = map(
    Descent._fields.index, ("acceleration", "time_to_go", "altitude", "climb")
)
_PLACE, _SPEED = (DESCENT + Axis._fields.index(name) for name in ("place", "speed"))


@compiled
def zem_zev(observation: Array, params: Params, action: Array) -> None:
    gravity = params.mu_m3_s2 / params.radius_m**2
    full, time_s = observation[_ACCELERATION] * gravity, observation[_TIME] * params.usual_s
    altitude_m = observation[_ALTITUDE] * params.usual_m
    climb_m_s = observation[_CLIMB] * params.usual_m_s
    side = 0 if params.planar else AXIS
    ahead_m, side_m = observation[_PLACE], observation[_PLACE + side] * (side > 0)
    ahead_m, side_m = ahead_m * params.usual_m, side_m * params.usual_m
    ahead_m_s = observation[_SPEED] * params.usual_m_s
    side_m_s = observation[_SPEED + side] * (side > 0) * params.usual_m_s
    gravity -= (ahead_m_s**2 + side_m_s**2) / params.radius_m

    level_s = max(params.tune[5] * time_s, params.tune[6] * params.response_s)
    ahead, across = demand_m_s2(ahead_m, ahead_m_s, level_s), demand_m_s2(side_m, side_m_s, level_s)
    # It aims above the ground until it is over the pad and slow, and then sinks steadily.
    astray_m = math.hypot(ahead_m, side_m) + math.hypot(ahead_m_s, side_m_s) * params.tune[7]
    clear_m = min(params.tune[8] * max(astray_m - params.pad_radius_m / 2, 0.0), params.tune[9])
    sink_m_s = params.touchdown_m_s / 2
    height_m = altitude_m - clear_m
    up = demand_m_s2(height_m, climb_m_s + sink_m_s / 2, level_s)
    if climb_m_s < -sink_m_s and 3 * height_m < -climb_m_s * level_s:
        up = (climb_m_s**2 - sink_m_s**2) / (2 * max(height_m, sink_m_s * params.decision_s))
    up = clip(gravity + up, 0.1 * gravity, full)

    level = math.hypot(ahead, across)
    least = full * params.stages[0].min_throttle
    most = math.sqrt(max(full**2 - up**2, 0.0))
    most = min(most, up * (params.touchdown_tilt_rad / 2 + altitude_m / params.pad_radius_m / 3))
    kept = min(level, most)
    thrust = max(math.hypot(up, kept), least)
    per_m_s2 = math.asin(min(kept / thrust, 1.0)) / (FULL_TILT_RAD * (level + TINY))
    action[0] = ahead * per_m_s2
    if not params.planar:
        action[1] = across * per_m_s2
    action[-1] = min(2 * (thrust - least) / (full - least) - 1, 1.0) / params.tune[4]
