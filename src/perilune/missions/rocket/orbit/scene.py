"""What the ascent looks like: the path over the curved planet, and the rocket close up."""

import math
from typing import Any

import numpy as np

from perilune.missions.rocket.model.scene import (
    AIR,
    GOAL,
    GROUND,
    HEIGHT_PX,
    HULL,
    MAP_PX,
    TRACK,
    engine_lines,
    with_close_up,
)
from perilune.missions.rocket.model.sensors import true_fix
from perilune.missions.rocket.orbit.observation import navigate
from perilune.missions.rocket.orbit.records import Params
from perilune.sim.records import Array
from perilune.sim.shapes import Label, Line, Polygon, Scene, Shape, disc


def scene(states: Any, moment: int, params: Params) -> Scene:
    state = states[moment]
    seen = navigate(true_fix(state))
    lines = [
        f"altitude {(np.linalg.norm(state.position_m) - params.radius_m) / 1000:,.1f} km",
        f"horizontal {seen.speed_m_s:,.0f} m/s",
        f"climb {seen.climb_m_s:,.0f} m/s",
        f"pitch {math.degrees(seen.pitch_rad):.0f}°",
        *engine_lines(state, params),
    ]
    return with_close_up(_map(states, moment, params), state, params, seen.pitch_rad, lines)


def _map(states: Any, moment: int, params: Params) -> list[Shape]:
    """To scale along the ground. Heights are stretched where they would be too small to see."""
    x_m, y_m, _ = states.position_m.T
    arcs_rad, goal_m = np.unwrap(np.arctan2(y_m, x_m)), states[0].goal_altitude_m
    heights_m = np.linalg.norm(states.position_m, axis=1) - params.radius_m
    least_m = 0.3 * params.onboard.scale_s * params.onboard.scale_m_s
    span_rad = min(max(np.abs(arcs_rad).max(), least_m / params.radius_m), 2.0)
    px_per_m = 0.8 * MAP_PX / (2 * math.sin(span_rad / 2) * params.radius_m)
    top_m = min(max(heights_m.max(), goal_m), 3 * goal_m)
    stretch = max(1, int(0.4 * HEIGHT_PX / (top_m * px_per_m)))
    px_per_m = min(
        px_per_m,
        0.42 * MAP_PX / (math.sin(span_rad / 2) * (params.radius_m + stretch * top_m)),
        0.55 * HEIGHT_PX / top_m,
    )

    def placed(arc_rad: Any, height_m: Any) -> Array:
        radius_m, turn_rad = params.radius_m + stretch * height_m, arc_rad - span_rad / 2
        across_m, up_m = radius_m * np.sin(turn_rad), radius_m * np.cos(turn_rad) - params.radius_m
        return np.column_stack([across_m, up_m]) * px_per_m + (MAP_PX / 2, 0.27 * HEIGHT_PX)

    half_rad = math.asin(min(0.6 * MAP_PX / (params.radius_m * px_per_m), 1.0))
    around_rad = span_rad / 2 + np.linspace(-half_rad, half_rad, 80)
    layers = [(params.air.thick_m, AIR)] * int(params.has_air) + [(0.0, GROUND)]
    shapes: list[Shape] = [
        Polygon(
            [
                *placed(around_rad, height_m),
                (MAP_PX * 1.1, -HEIGHT_PX),
                (-0.1 * MAP_PX, -HEIGHT_PX),
            ],
            colour,
        )
        for height_m, colour in layers
    ]
    track_px = placed(arcs_rad[: moment + 1], heights_m[: moment + 1])
    shapes += [
        Line(placed(around_rad, goal_m), GOAL),
        Line(track_px, TRACK, 2),
        disc(track_px[-1], 3, HULL),
    ]
    return [*shapes, *[Label((10, 22), f"heights x{stretch}", HULL)] * (stretch > 1)]
