"""The arena from above."""

from typing import Any

import numpy as np

from perilune.missions.herding.records import (
    CYCLE_S,
    DRONE_RADIUS_M,
    HALF_SIDE_M,
    ROBOT_RADIUS_M,
    STEP_S,
    Order,
    Params,
    Status,
)
from perilune.sim.shapes import Label, Line, Polygon, Scene, Shape, circle, disc

NIGHT, FLOOR, GRID, TEXT = (8, 10, 24), (22, 26, 46), (38, 44, 70), (200, 206, 230)
GOAL, EDGE, POLE = (90, 220, 130), (214, 84, 84), (240, 190, 70)
ROBOT, TURNING, DRONE, TRACK = (235, 238, 250), (190, 140, 255), (90, 200, 250), (46, 84, 116)
COLOURS = {Status.IN_PLAY: ROBOT, Status.HOME: GOAL, Status.LOST: EDGE}
LOWER_LEFT, UPPER_RIGHT, SIZE_PX = (-11.0, -12.0), (11.0, 12.5), (484, 539)
ENLARGED = 1.5  # robots are shown larger than they are
TRAIL_STEPS, TRAIL_EVERY_STEPS = 60, 5
ARROW = np.array([(0.75, 0.0), (0.1, 0.2), (0.1, -0.2)])


def scene(states: Any, moment: int, params: Params) -> Scene:
    return _scene_of(states[max(moment - TRAIL_STEPS, 0) : moment + 1], params)


def path_scene(states: Any, params: Params) -> Scene:
    return _scene_of(states, params)


def _scene_of(past: Any, params: Params) -> Scene:
    """The last of these states, with the tracks of them all."""
    now, trail = past[-1], past[::-TRAIL_EVERY_STEPS]
    shapes, robots = _floor(), trail.robots
    if len(trail) > 1:
        shapes.append(Line(_places(trail.drone), TRACK))
        for index in range(params.robots):
            colour = np.add(COLOURS[now.robots[index].status], FLOOR) // 2
            shapes.append(Line(_places(robots[:, index]), tuple(colour.tolist())))
    for obstacle in _places(now.obstacles[: params.obstacles]):
        shapes += [disc(obstacle, ENLARGED * ROBOT_RADIUS_M, POLE), disc(obstacle, 0.09, NIGHT)]
    for robot in now.robots[: params.robots]:
        shapes += _robot(robot)
    shapes += _drone(now)

    time_s = now.steps * STEP_S
    count = f"home {now.home} of {params.robots}   lost {now.lost}   pole hits {now.pole_hits}"
    clock = f"{time_s // 60:.0f}:{time_s % 60 // 1:02.0f}"
    clock += f"   reversal in {CYCLE_S - time_s % CYCLE_S:.0f} s"
    shapes += [Label((-HALF_SIDE_M, -10.7), count, TEXT), Label((3.4, -10.7), clock, TEXT)]
    return Scene(LOWER_LEFT, UPPER_RIGHT, SIZE_PX, NIGHT, shapes)


def _places(things: Any) -> Any:
    return np.stack([things.x_m, things.y_m], axis=-1)


def _floor() -> list[Shape]:
    side = HALF_SIDE_M
    corners = [(-side, side), (-side, -side), (side, -side), (side, side)]
    shapes: list[Shape] = [Polygon(corners, FLOOR)]
    for at in np.arange(-side + 2, side, 2):
        shapes += [Line([(at, -side), (at, side)], GRID), Line([(-side, at), (side, at)], GRID)]
    return [*shapes, Line(corners, EDGE, 1.5), Line([corners[0], corners[3]], GOAL, 3)]


def _robot(robot: Any) -> list[Shape]:
    place, cos, sin = _places(robot), robot.cos, robot.sin
    turning = robot.turn_rad > 0 and robot.status == Status.IN_PLAY
    colour = TURNING if turning else COLOURS[robot.status]
    nose = Polygon(place + ARROW @ np.array([(cos, sin), (-sin, cos)]), colour)
    return [nose, disc(place, ENLARGED * ROBOT_RADIUS_M, colour)]


def _drone(state: Any) -> list[Shape]:
    """A ring, filled once it has landed, and a line to its target: + to tap, a square to land."""
    place, target = _places(state.drone), _places(state.target)
    shapes: list[Shape] = [Line([place, target], DRONE)]
    if state.target.order == Order.BLOCK:
        shapes.append(
            Line(target + 0.3 * np.array([(1, 1), (-1, 1), (-1, -1), (1, -1), (1, 1)]), DRONE)
        )
    elif state.target.order != Order.FOLLOW:
        shapes += [Line([target - arm, target + arm], DRONE) for arm in 0.55 * np.eye(2)]
    if state.drone.z_m == 0:
        shapes.append(disc(place, DRONE_RADIUS_M, DRONE))
    return [*shapes, Line(circle(place, DRONE_RADIUS_M + 0.1), DRONE, 2.5)]
