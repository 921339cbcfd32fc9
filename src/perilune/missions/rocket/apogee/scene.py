"""What a flight to apogee looks like: the climb to the goal, and the brakes close up."""

from typing import Any

from perilune.missions.rocket.apogee.records import Params
from perilune.missions.rocket.model.scene import GOAL, MAP_PX, side_view
from perilune.missions.rocket.model.sensors import true_over_ground
from perilune.sim.records import Array
from perilune.sim.shapes import Label, Line, Scene, Shape


def scene(states: Any, moment: int, params: Params) -> Scene:
    state = states[moment]
    fix = true_over_ground(state, params)
    lines = [
        f"altitude {fix.position_m.x:,.1f} m",
        f"filtered {state.memory.altitude_m:,.1f} m",
        f"climb {max(fix.velocity_m_s.x, 0):,.0f} m/s",
        f"brakes {state.brakes:.0%} open",
    ]

    def goal(site_px: Array, px_per_m: float) -> list[Shape]:
        goal_px = site_px[1] + state.goal_altitude_m * px_per_m
        label = Label((10, goal_px - 4), f"goal {state.goal_altitude_m:,.0f} m", GOAL)
        return [Line([(0, goal_px), (MAP_PX, goal_px)], GOAL), label]

    return side_view(states, moment, params, lines, goal, state.goal_altitude_m)
