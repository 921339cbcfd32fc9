"""What a landing looks like: the path down to the pad, and the lander close up."""

import math
from typing import Any

from perilune.missions.rocket.records import Params
from perilune.missions.rocket.scene import engine_lines, side_view, with_close_up
from perilune.missions.rocket.sensors import nose_of, over_ground, true_fix
from perilune.sim.shapes import Scene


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
    flight = side_view(states, moment, params, 0.0)
    return with_close_up(flight, state, params, math.atan2(nose.x, nose.y), lines)
