"""What a landing looks like: the path down to the pad, and the lander close up."""

import math
from typing import Any

from perilune.missions.rocket.landing.records import Params
from perilune.missions.rocket.model.scene import GOAL, engine_lines, side_view, with_close_up
from perilune.missions.rocket.model.sensors import nose_of, over_ground, true_fix
from perilune.sim.records import Array
from perilune.sim.shapes import Line, Scene, Shape


def scene(states: Any, moment: int, params: Params) -> Scene:
    state = states[moment]
    fix = over_ground(true_fix(state), state, params)
    place_m, speed_m_s, nose = fix.position_m, fix.velocity_m_s, nose_of(fix)
    lines = [
        f"altitude {max(place_m.x, 0):,.1f} m",
        f"from the pad {math.hypot(place_m.y, place_m.z):,.1f} m",
        f"climb {speed_m_s.x:,.1f} m/s",
        f"horizontal {math.hypot(speed_m_s.y, speed_m_s.z):,.1f} m/s",
        *engine_lines(state, params),
    ]

    def pad(site_px: Array, px_per_m: float) -> list[Shape]:
        half_px = max(params.pad_radius_m * px_per_m, 3), 0
        return [Line([site_px - half_px, site_px + half_px], GOAL, 4)]

    flight = side_view(states, moment, params, 0.0, pad)
    return with_close_up(flight, state, params, math.atan2(nose.x, nose.y), lines)
