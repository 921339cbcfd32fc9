"""What the goals' scenes share: the rocket close up, and a side view of a flight near its site."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from perilune.missions.rocket.model.actuators import throttle_of
from perilune.missions.rocket.model.controls import steering_axes
from perilune.missions.rocket.model.records import Params, State
from perilune.missions.rocket.model.sensors import nose_of, true_over_ground
from perilune.missions.rocket.model.site import places_m
from perilune.physics.rigid_body import attitude_of
from perilune.sim.records import Array
from perilune.sim.shapes import Label, Line, Polygon, Scene, Shape, disc

SPACE, PANEL, GROUND, AIR = (8, 10, 24), (20, 24, 46), (104, 110, 126), (22, 40, 78)
GOAL = (90, 220, 130)
TRACK = (90, 200, 250)
FLAME = (255, 140, 40)
HULL = (236, 238, 245)
TEXT = (160, 168, 200)
BRAKES = (250, 90, 90)
WIDTH_PX, HEIGHT_PX, MAP_PX, GROUND_PX = 720, 400, 520, 36
GIMBAL_GAIN = 3  # the plume's deflection is rendered this much larger, to be seen

Marks = Callable[[Array, float], list[Shape]]  # the goal, from the site's pixel and the scale


def _throttle(state: State, params: Params) -> float:
    burns = state.wait_s == 0 and state.time_s > 0 and state.propellant_kg > 0
    return throttle_of(state, params) * burns


def _gimbal_rad(state: State) -> float:
    yaw_axis = steering_axes(attitude_of(state.rotor))[1]  # it lies in the plane of the pitch
    return math.asin(state.gimbal_y * yaw_axis.y + state.gimbal_z * yaw_axis.z)


def engine_lines(state: State, params: Params) -> list[str]:
    gimbal = f"gimbal {math.degrees(_gimbal_rad(state)):.1f}° (shown x{GIMBAL_GAIN})"
    throttle = f"stage {state.stage + 1}, throttle {_throttle(state, params):.0%}"
    return [throttle, gimbal] if params.vehicle.gimbal_sin > 0 else [throttle]


def _turned(points_px: Any, angle_rad: float, about_px: Any) -> Array:
    sin, cos = math.sin(angle_rad), math.cos(angle_rad)
    return np.array(points_px) @ [(cos, sin), (-sin, cos)] + about_px


def with_close_up(
    flight: list[Shape], state: State, params: Params, pitch_rad: float, lines: list[str]
) -> Scene:
    """Beside the flight: the pitch above the local horizon, the actuators, and lines of text."""
    centre_px = np.array([(WIDTH_PX + MAP_PX) / 2, 0.68 * HEIGHT_PX])
    craft, whole_m = params.vehicle, params.vehicle.stages[0].length_m
    length_px = 90 * math.sqrt(craft.stages[state.stage].length_m / whole_m)
    half_px = min(max(45 * craft.diameter_m / whole_m, 5), 22)

    def mirrored(side_px: Any, colour: tuple[int, int, int]) -> Polygon:
        outline_px = [*side_px, *np.array(side_px)[::-1] * (1, -1)]
        return Polygon(_turned(outline_px, pitch_rad, centre_px), colour)

    tail_px, nozzle_px = -length_px / 2, 0.8 * min(half_px, 8)
    plume_px = [(0, -nozzle_px), (-55 * min(_throttle(state, params), 1.2), 0), (0, nozzle_px)]
    plume_rad = pitch_rad + GIMBAL_GAIN * _gimbal_rad(state)
    shapes: list[Shape] = [
        *flight,
        Polygon([(MAP_PX, 0), (WIDTH_PX, 0), (WIDTH_PX, HEIGHT_PX), (MAP_PX, HEIGHT_PX)], PANEL),
        Line([(MAP_PX + 10, centre_px[1]), (WIDTH_PX - 10, centre_px[1])], AIR),
        Polygon(_turned(plume_px, plume_rad, _turned((tail_px, 0), pitch_rad, centre_px)), FLAME),
    ]
    if params.damping_m4 > 0:  # it has fins
        fin_px, brake_px = half_px + 11, half_px + 14 * state.brakes
        shapes += [
            mirrored([(tail_px, fin_px), (tail_px + 7, fin_px), (tail_px + 20, half_px)], TEXT),
            mirrored([(-8, brake_px), (-3, brake_px)], BRAKES),
        ]
    shapes.append(mirrored([(tail_px, half_px), (-tail_px - 18, half_px), (-tail_px, 0)], HULL))
    shapes += [Label((MAP_PX + 14, 136 - 20 * row), line, TEXT) for row, line in enumerate(lines)]
    return Scene((0, 0), (WIDTH_PX, HEIGHT_PX), (WIDTH_PX, HEIGHT_PX), SPACE, shapes)


def side_view(
    states: Any, moment: int, params: Params, lines: list[str], marks: Marks, top_m: float = 0.0
) -> Scene:
    """To scale, over level ground, and at least this high, with the close-up."""
    path_m = places_m(states, params)[:, [1, 0]]
    low_m = np.minimum(path_m.min(axis=0), 0)
    high_m = np.maximum(path_m.max(axis=0), (0, top_m))
    room_px = np.array([0.85 * MAP_PX, 0.85 * (HEIGHT_PX - GROUND_PX)])
    px_per_m = (room_px / np.fmax(high_m - low_m, 1.0)).min()
    site_px = np.array([MAP_PX / 2 - (low_m[0] + high_m[0]) / 2 * px_per_m, GROUND_PX])
    track_px = site_px + path_m[: moment + 1] * px_per_m

    def band(top_px: float) -> list[tuple[float, float]]:
        return [(0, 0), (MAP_PX, 0), (MAP_PX, top_px), (0, top_px)]

    shapes: list[Shape] = [Polygon(band(HEIGHT_PX), AIR)] * int(params.has_air)
    shapes.append(Polygon(band(GROUND_PX), GROUND))
    bar_m = 10 ** math.floor(math.log10(0.4 * MAP_PX / px_per_m))
    shapes += [
        *marks(site_px, px_per_m),
        Line([(10, 8), (10 + bar_m * px_per_m, 8)], HULL, 2),
        Label((10, 28), f"{bar_m:,g} m", HULL),
        Line(track_px, TRACK, 2),
        disc(track_px[-1], 3, HULL),
    ]
    nose = nose_of(true_over_ground(states[moment], params))
    return with_close_up(shapes, states[moment], params, math.atan2(nose.x, nose.y), lines)
