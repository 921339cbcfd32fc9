"""What a flight to apogee looks like: the climb to the goal, and the brakes close up."""

import math
from typing import Any

from perilune.missions.rocket.records import Params
from perilune.missions.rocket.scene import side_view, with_close_up
from perilune.missions.rocket.sensors import nose_of, over_ground, true_fix
from perilune.sim.shapes import Scene


def scene(states: Any, moment: int, params: Params) -> Scene:
    state = states[moment]
    fix = over_ground(true_fix(state), state, params)
    nose = nose_of(fix)
    lines = [
        f"altitude {fix.position_m.x:,.1f} m",
        f"filtered {state.estimate.altitude_m:,.1f} m",
        f"climb {max(fix.velocity_m_s.x, 0):,.0f} m/s",
        f"brakes {state.brakes:.0%} open",
    ]
    flight = side_view(states, moment, params, state.goal_altitude_m)
    return with_close_up(flight, state, params, math.atan2(nose.x, nose.y), lines)
