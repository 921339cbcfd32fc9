"""What a landing looks like: the path down to the pad, and the lander close up."""

import math
from typing import Any

from perilune.missions.rocket.landing.records import Params
from perilune.missions.rocket.model.scene import GOAL, engine_lines, side_view
from perilune.missions.rocket.model.sensors import true_over_ground
from perilune.sim.records import Array
from perilune.sim.shapes import Line, Scene, Shape


def scene(states: Any, moment: int, params: Params) -> Scene:
    state = states[moment]
    fix = true_over_ground(state, params)
    place_m, speed_m_s = fix.position_m, fix.velocity_m_s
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

    return side_view(states, moment, params, lines, pad)
