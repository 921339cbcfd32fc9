"""What the ascent looks like: the path over the curved planet, and the rocket close up."""

import math
from typing import Any

import numpy as np

from perilune.core.records import Array
from perilune.core.shapes import Label, Line, Polygon, Scene, Shape, disc
from perilune.missions.rocket.controls import steering_axes, throttle_of
from perilune.missions.rocket.records import Params, State
from perilune.missions.rocket.senses import navigate

SPACE, PANEL, GROUND, AIR = (8, 10, 24), (20, 24, 46), (104, 110, 126), (22, 40, 78)
GOAL = (90, 220, 130)
TRACK = (90, 200, 250)
FLAME = (255, 140, 40)
HULL = (236, 238, 245)
TEXT = (160, 168, 200)
WIDTH_PX, HEIGHT_PX, MAP_PX = 720, 400, 520
GIMBAL_GAIN = 3  # the plume's deflection is drawn this much larger, to be seen


def scene(states: Any, moment: int, params: Params) -> Scene:
    shapes = [*_map(states, moment, params), *_close_up(states[moment], params)]
    return Scene((0, 0), (WIDTH_PX, HEIGHT_PX), (WIDTH_PX, HEIGHT_PX), SPACE, shapes)


def path_scene(states: Any, params: Params) -> Scene:
    return scene(states, len(states) - 1, params)


def _map(states: Any, moment: int, params: Params) -> list[Shape]:
    """To scale along the ground. Heights are stretched where they would be too small to see."""
    x_m, y_m, _ = states.position_m.T
    arcs_rad, goal_m = np.unwrap(np.arctan2(y_m, x_m)), states[0].goal_altitude_m
    heights_m = np.linalg.norm(states.position_m, axis=1) - params.radius_m
    span_rad = min(
        max(np.abs(arcs_rad).max(), 0.3 * params.ascent_s * params.ascent_m_s / params.radius_m),
        2.0,
    )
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
    layers = [(params.thick_air_m, AIR)] * int(params.has_air) + [(0.0, GROUND)]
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


def _close_up(state: State, params: Params) -> list[Shape]:
    """The pitch above the local horizon, the gimbal and the plume."""
    seen, centre_px = navigate(state, params), np.array([(WIDTH_PX + MAP_PX) / 2, 0.68 * HEIGHT_PX])
    length_px = 90 * math.sqrt(params.stages[state.stage].length_m / params.stages[0].length_m)
    half_px = min(max(45 * params.diameter_m / params.stages[0].length_m, 5), 22)

    def turned(points_px: Any, angle_rad: float, about_px: Array) -> Array:
        sin, cos = math.sin(angle_rad), math.cos(angle_rad)
        return np.array(points_px) @ [(cos, sin), (-sin, cos)] + about_px

    shapes: list[Shape] = [
        Polygon([(MAP_PX, 0), (WIDTH_PX, 0), (WIDTH_PX, HEIGHT_PX), (MAP_PX, HEIGHT_PX)], PANEL),
        Line([(MAP_PX + 10, centre_px[1]), (WIDTH_PX - 10, centre_px[1])], AIR),
    ]
    throttle = throttle_of(state, params) * (state.wait_s == 0 and state.time_s > 0)
    yaw_axis = steering_axes(state)[1]  # it lies in the plane of the pitch
    gimbal_rad = math.asin(state.gimbal_y * yaw_axis.y + state.gimbal_z * yaw_axis.z)
    tail_px = turned((-length_px / 2, 0), seen.pitch_rad, centre_px)
    plume_px = [(0, -0.8 * min(half_px, 8)), (-55 * throttle, 0), (0, 0.8 * min(half_px, 8))]
    shapes.append(
        Polygon(turned(plume_px, seen.pitch_rad + GIMBAL_GAIN * gimbal_rad, tail_px), FLAME)
    )
    side_px = np.array(
        [(-length_px / 2, half_px), (length_px / 2 - 18, half_px), (length_px / 2, 0)]
    )
    shapes.append(
        Polygon(turned([*side_px, *side_px[::-1] * (1, -1)], seen.pitch_rad, centre_px), HULL)
    )

    lines = [
        f"altitude {seen.altitude_m / 1000:,.1f} km",
        f"horizontal {seen.speed_m_s:,.0f} m/s",
        f"climb {seen.climb_m_s:,.0f} m/s",
        f"pitch {math.degrees(seen.pitch_rad):.0f}°",
        f"stage {state.stage + 1}, throttle {throttle:.0%}",
        *[f"gimbal {math.degrees(gimbal_rad):.1f}° (drawn x{GIMBAL_GAIN})"]
        * int(params.gimbal_sin > 0),
    ]
    return shapes + [
        Label((MAP_PX + 14, 136 - 20 * row), line, TEXT) for row, line in enumerate(lines)
    ]
