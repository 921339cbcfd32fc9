"""What the landing looks like."""

from typing import Any

import numpy as np

from perilune.core.records import Array
from perilune.core.shapes import Colour, Line, Polygon, Scene
from perilune.missions.lander.body import (
    GROUND_POINTS,
    HULL_M,
    LEG_M,
    WORLD_HEIGHT_M,
    WORLD_WIDTH_M,
    Params,
    State,
    hinge_m,
)
from perilune.missions.lander.task import PAD_HALF_WIDTH_M, PAD_X_M

SKY, GROUND, POLE, FLAG = (8, 10, 24), (214, 214, 220), (255, 255, 255), (240, 200, 40)
HULL, LEGS, FLAME, TRACK = (128, 102, 230), (176, 160, 245), (255, 140, 40), (90, 200, 250)
GHOSTS = 8  # earlier poses in the picture of a whole flight


def scene(states: Any, moment: int, params: Params) -> Scene:
    state = states[moment]
    return _framed([*_ground(state), *_flames(state), *_lander(state, HULL, LEGS)])


def path_scene(states: Any, params: Params) -> Scene:
    track_m = np.column_stack(hinge_m(states))
    flown_m = np.cumsum(np.linalg.norm(np.diff(track_m, axis=0, prepend=track_m[:1]), axis=1))
    shapes: list[Polygon | Line] = [*_ground(states[0])]
    for index in np.searchsorted(flown_m, np.linspace(0, flown_m[-1], GHOSTS, endpoint=False)):
        shapes += _lander(states[index], (52, 44, 100), (66, 60, 110))
    return _framed([*shapes, *_lander(states[-1], HULL, LEGS), Line(track_m, TRACK, 1.5)])


def _framed(shapes: list[Polygon | Line]) -> Scene:
    return Scene((0.0, 0.0), (WORLD_WIDTH_M, WORLD_HEIGHT_M), (600, 400), SKY, shapes)


def _ground(state: State) -> list[Polygon | Line]:
    surface = zip(np.linspace(0, WORLD_WIDTH_M, GROUND_POINTS), state.ground_m, strict=True)
    shapes: list[Polygon | Line] = [Polygon([(0, 0), *surface, (WORLD_WIDTH_M, 0)], GROUND)]
    for x_m in (PAD_X_M - PAD_HALF_WIDTH_M, PAD_X_M + PAD_HALF_WIDTH_M):
        foot_m = np.array([x_m, state.ground_m[GROUND_POINTS // 2]])
        shapes.append(Line(foot_m + np.array([(0, 0), (0, 1.7)]), POLE))
        shapes.append(Polygon(foot_m + np.array([(0, 1.7), (0, 1.35), (0.8, 1.52)]), FLAG))
    return shapes


def _lander(state: State, hull: Colour, legs: Colour) -> list[Polygon]:
    shapes = []
    for leg in (state.right, state.left):
        swing_rad = leg.side * leg.fold_rad
        strut_m = np.vstack([LEG_M[2:], (0.0, 0.0)])
        for part_m in (LEG_M, strut_m):
            shapes.append(Polygon(_placed(state, part_m * (leg.side, 1), swing_rad), legs))
    return [*shapes, Polygon(_placed(state, HULL_M), hull)]


def _flames(state: State) -> list[Polygon]:
    flames_m = []
    if main := state.main_throttle:
        flames_m.append([(-0.2, -0.33), (0.2, -0.33), (0.0, -0.33 - 1.1 * main)])
    if side := state.side_throttle:
        wall_m = -np.sign(side) * 0.48
        flames_m.append([(wall_m, 0.37), (wall_m, 0.55), (wall_m - 0.6 * side, 0.46)])
    return [Polygon(_placed(state, np.array(flame_m)), FLAME) for flame_m in flames_m]


def _placed(state: State, points_m: Array, swing_rad: float = 0.0) -> Array:
    """From the hull's frame to the world's."""
    sin, cos = np.sin(state.angle_rad + swing_rad), np.cos(state.angle_rad + swing_rad)
    return points_m @ np.array([(cos, sin), (-sin, cos)]) + hinge_m(state)
