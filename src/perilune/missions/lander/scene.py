"""What the landing looks like."""

from collections.abc import Callable
from typing import Any

import numpy as np

from perilune.missions.lander.body import (
    GROUND_POINTS,
    HULL_M,
    LEG_M,
    PX_M,
    SEGMENT_M,
    WORLD_HEIGHT_M,
    WORLD_WIDTH_M,
    Params,
    State,
    hinge_m,
)
from perilune.missions.lander.task import PAD_HALF_WIDTH_M, PAD_X_M
from perilune.sim.compiling import compiled
from perilune.sim.drawing.coverage import Placement, collect
from perilune.sim.records import Array
from perilune.sim.shapes import Colour, Line, Scene, Shape

SKY, GROUND, POLE, FLAG = (8, 10, 24), (214, 214, 220), (255, 255, 255), (240, 200, 40)
HULL, LEGS, FLAME, TRACK = (128, 102, 230), (176, 160, 245), (255, 140, 40), (90, 200, 250)
GHOST_HULL, GHOST_LEGS = (52, 44, 100), (66, 60, 110)
GHOSTS = 8  # earlier poses in the picture of a whole flight

POLE_M = np.array([(-PX_M / 2, 0), (PX_M / 2, 0), (PX_M / 2, 1.7), (-PX_M / 2, 1.7)])
FLAG_M = np.array([(0, 1.7), (0, 1.35), (0.8, 1.52)])
STRUT_M = np.vstack([LEG_M[2:], (0.0, 0.0)])

Pen = Callable[[Any, Array, Placement, Colour], None]  # (paper, points, where, colour)


@compiled
def draw(state: State, pen: Pen, paper: Any) -> None:
    """One moment, for replays and, compiled, for the camera."""
    _ground(state, pen, paper)
    _flames(state, pen, paper)
    _lander(state, pen, paper, HULL, LEGS)


def scene(states: Any, moment: int, params: Params) -> Scene:
    shapes: list[Shape] = []
    draw(states[moment], collect, shapes)
    return _framed(shapes)


def path_scene(states: Any, params: Params) -> Scene:
    track_m = np.column_stack(hinge_m(states))
    flown_m = np.cumsum(np.linalg.norm(np.diff(track_m, axis=0, prepend=track_m[:1]), axis=1))
    shapes: list[Shape] = []
    _ground(states[0], collect, shapes)
    for index in np.searchsorted(flown_m, np.linspace(0, flown_m[-1], GHOSTS, endpoint=False)):
        _lander(states[index], collect, shapes, GHOST_HULL, GHOST_LEGS)
    _lander(states[-1], collect, shapes, HULL, LEGS)
    return _framed([*shapes, Line(track_m, TRACK, 1.5)])


def _framed(shapes: list[Shape]) -> Scene:
    return Scene((0.0, 0.0), (WORLD_WIDTH_M, WORLD_HEIGHT_M), (600, 400), SKY, shapes)


@compiled
def _ground(state: State, pen: Pen, paper: Any) -> None:
    outline_m = np.zeros((GROUND_POINTS + 2, 2))
    for point in range(GROUND_POINTS):
        outline_m[point + 1, 0], outline_m[point + 1, 1] = point * SEGMENT_M, state.ground_m[point]
    outline_m[-1, 0] = WORLD_WIDTH_M
    pen(paper, outline_m, Placement(0.0, 0.0, 0.0, 1.0), GROUND)
    for x_m in (PAD_X_M - PAD_HALF_WIDTH_M, PAD_X_M + PAD_HALF_WIDTH_M):
        foot = Placement(x_m, state.ground_m[GROUND_POINTS // 2], 0.0, 1.0)
        pen(paper, POLE_M, foot, POLE)
        pen(paper, FLAG_M, foot, FLAG)


@compiled
def _lander(state: State, pen: Pen, paper: Any, hull: Colour, legs: Colour) -> None:
    x_m, y_m = hinge_m(state)
    for leg in (state.right, state.left):
        swung = Placement(x_m, y_m, state.angle_rad + leg.side * leg.fold_rad, leg.side)
        pen(paper, LEG_M, swung, legs)
        pen(paper, STRUT_M, swung, legs)
    pen(paper, HULL_M, Placement(x_m, y_m, state.angle_rad, 1.0), hull)


@compiled
def _flames(state: State, pen: Pen, paper: Any) -> None:
    x_m, y_m = hinge_m(state)
    main, side = state.main_throttle, state.side_throttle
    if main:
        flame_m = np.array([(-0.2, -0.33), (0.2, -0.33), (0.0, -0.33 - 1.1 * main)])
        pen(paper, flame_m, Placement(x_m, y_m, state.angle_rad, 1.0), FLAME)
    if side:
        flame_m = np.array([(0.48, 0.37), (0.48, 0.55), (0.48 + 0.6 * abs(side), 0.46)])
        pen(paper, flame_m, Placement(x_m, y_m, state.angle_rad, -np.sign(side)), FLAME)
