"""The observation: the drone and the clock, then eight places for obstacles, then each robot."""

import math
from typing import Any, NamedTuple

import numpy as np

from perilune.missions.herding.autopilot import travel_s
from perilune.missions.herding.config import MAX_OBSTACLES, MissionSettings
from perilune.missions.herding.dynamics import can_tap, pending_turn_rad, speed_m_s
from perilune.missions.herding.records import (
    CYCLE_S,
    CYCLE_STEPS,
    HALF_SIDE_M,
    ROBOT_M_S,
    STEP_S,
    Order,
    Params,
    Place,
    State,
)
from perilune.sim.compiling import compiled
from perilune.sim.random import normal, seed_stream
from perilune.sim.records import Array
from perilune.sim.sets import Members, SetBox

GRAVITY_M_S2 = 9.81
MOST_SIGMAS = 5.0  # noise is cut off here, so that an observation has bounds
MAX_TRAVEL_S, MAX_OFFSET_M = 20.0, 2 * HALF_SIDE_M
FARTHEST_M = HALF_SIDE_M + 2  # of the drone from the middle; each value is clipped to its bounds


class Shared(NamedTuple):
    x_m: float
    y_m: float
    z_m: float
    roll_rad: float  # about x, and about y: the drone does not yaw
    pitch_rad: float
    vx_m_s: float
    vy_m_s: float
    vz_m_s: float
    target_x_m: float
    target_y_m: float
    target_z_m: float
    can_tap: float
    tap_wait_s: float
    pole_hits: float
    still_needed: float  # the robots that must yet come home, as a share of all that must
    time_s: float
    cycle_s: float  # since the last reversal began
    cycle_cos: float
    cycle_sin: float


class SeenObstacle(NamedTuple):
    x_m: float
    y_m: float
    vx_m_s: float
    vy_m_s: float


class SeenRobot(NamedTuple):
    """All zero once it has left the arena."""

    in_play: float
    x_m: float
    y_m: float
    vx_m_s: float
    vy_m_s: float
    heading_cos: float
    heading_sin: float
    turn_rad: float  # clockwise, before it drives on
    bound_cos: float  # its heading after that
    bound_sin: float
    offset_x_m: float  # from the drone
    offset_y_m: float
    travel_s: float
    to_tap: float  # the autopilot's order
    to_block: float


SHARED, PER_OBSTACLE, PER_ROBOT = (len(part._fields) for part in (Shared, SeenObstacle, SeenRobot))
FIRST_ROBOT = SHARED + MAX_OBSTACLES * PER_OBSTACLE
X, Y, VX, VY, WAIT, CYCLE, NEEDED = map(
    Shared._fields.index,
    ("x_m", "y_m", "vx_m_s", "vy_m_s", "tap_wait_s", "cycle_s", "still_needed"),
)


def names(robots: int) -> tuple[str, ...]:
    parts = (("obstacle", MAX_OBSTACLES, SeenObstacle), ("robot", robots, SeenRobot))
    return Shared._fields + tuple(
        f"{kind}_{index}_{name}"
        for kind, count, part in parts
        for index in range(count)
        for name in part._fields
    )


def space(settings: MissionSettings) -> SetBox:
    def within(most: float, noise: float = 0.0) -> tuple[float, float]:
        return -most - MOST_SIGMAS * noise, most + MOST_SIGMAS * noise

    drone, blur_m, blur_m_s = settings.drone, settings.noise.position_m, settings.noise.velocity_m_s
    far, crawl = within(FARTHEST_M, blur_m), within(ROBOT_M_S, blur_m_s)
    speed, climb = within(drone.speed_m_s, blur_m_s), within(drone.climb_m_s, blur_m_s)
    height = (within(0, blur_m)[0], within(drone.ceiling_m, blur_m)[1])
    tilt, unit, flag = within(math.pi / 2), within(1), (0, 1)
    offset, wait = within(MAX_OFFSET_M), (0, max(drone.tap_wait_s, 1))
    shared = [far, far, height, tilt, tilt, speed, speed, climb, far, far, height, flag, wait]
    shared += [(0, 2), flag, (0, settings.arena.deadline_s + STEP_S), (0, CYCLE_S), unit, unit]
    robot = [flag, far, far, crawl, crawl, unit, unit, (0, math.tau), unit, unit, offset, offset]
    robot += [(0, MAX_TRAVEL_S), flag, flag]
    rows = shared + [far, far, crawl, crawl] * MAX_OBSTACLES + robot * settings.arena.robots
    choices = 2 if settings.autopilot.actions == "robots" else 0
    low, high = np.array(rows, np.float32).T
    return SetBox(low, high, Members(SHARED, FIRST_ROBOT, PER_ROBOT, choices))


@compiled
def _put(observation: Array, at: int, values: Any) -> None:
    for index in range(len(values)):
        observation[at + index] = values[index]


@compiled
def _clip(value: float, most: float) -> float:
    return min(max(value, -most), most)


@compiled
def _noisy(state: State, value: float, noise: float, most: float) -> float:
    error = noise * _clip(normal(state.noise), MOST_SIGMAS) if noise else 0.0
    return _clip(value, most) + error


@compiled
def observe(state: State, params: Params, observation: Array) -> None:
    seed_stream(state.noise, state.noise_seed + state.steps)  # looking twice shows the same
    drone, target, limits = state.drone, state.target, params.limits
    blur_m, blur_m_s = params.position_noise_m, params.velocity_noise_m_s
    phase = state.steps % CYCLE_STEPS / CYCLE_STEPS
    shared = Shared(
        _noisy(state, drone.x_m, blur_m, FARTHEST_M),
        _noisy(state, drone.y_m, blur_m, FARTHEST_M),
        _noisy(state, drone.z_m, blur_m, limits.ceiling_m),
        math.atan(-drone.ay_m_s2 / GRAVITY_M_S2),
        math.atan(drone.ax_m_s2 / GRAVITY_M_S2),
        _noisy(state, drone.vx_m_s, blur_m_s, limits.speed_m_s),
        _noisy(state, drone.vy_m_s, blur_m_s, limits.speed_m_s),
        _noisy(state, drone.vz_m_s, blur_m_s, limits.climb_m_s),
        _noisy(state, target.x_m, blur_m, FARTHEST_M),
        _noisy(state, target.y_m, blur_m, FARTHEST_M),
        target.z_m,
        1.0 if can_tap(drone) else 0.0,
        drone.wait_s,
        float(min(state.pole_hits, 2)),
        max(1 - state.home / params.needed, 0.0),
        state.steps * STEP_S,
        phase * CYCLE_S,
        math.cos(math.tau * phase),
        math.sin(math.tau * phase),
    )
    _put(observation, 0, shared)
    observation[SHARED:] = 0.0

    for index in range(params.obstacles):
        obstacle = state.obstacles[index]
        seen_obstacle = SeenObstacle(
            _noisy(state, obstacle.x_m, blur_m, FARTHEST_M),
            _noisy(state, obstacle.y_m, blur_m, FARTHEST_M),
            _noisy(state, obstacle.vx_m_s, blur_m_s, ROBOT_M_S),
            _noisy(state, obstacle.vy_m_s, blur_m_s, ROBOT_M_S),
        )
        _put(observation, SHARED + index * PER_OBSTACLE, seen_obstacle)
    for index in range(params.robots):
        if state.robots[index].place == Place.IN_PLAY:
            _put(observation, FIRST_ROBOT + index * PER_ROBOT, _see(state, params, index, shared))


@compiled
def _see(state: State, params: Params, index: int, drone: Shared) -> SeenRobot:
    robot, target = state.robots[index], state.target
    x_m = _noisy(state, robot.x_m, params.position_noise_m, FARTHEST_M)
    y_m = _noisy(state, robot.y_m, params.position_noise_m, FARTHEST_M)
    heading_rad = _noisy(state, robot.heading_rad, params.heading_noise_rad, math.inf)
    cos, sin, turn_rad = robot.cos, robot.sin, pending_turn_rad(robot)
    if params.heading_noise_rad:
        cos, sin = math.cos(heading_rad), math.sin(heading_rad)
    offset_x_m, offset_y_m = x_m - drone.x_m, y_m - drone.y_m
    travel = travel_s(params.limits, offset_x_m, offset_y_m, drone.vx_m_s, drone.vy_m_s)
    return SeenRobot(
        1.0,
        x_m,
        y_m,
        _noisy(state, speed_m_s(robot) * cos, params.velocity_noise_m_s, ROBOT_M_S),
        _noisy(state, speed_m_s(robot) * sin, params.velocity_noise_m_s, ROBOT_M_S),
        cos,
        sin,
        turn_rad,
        math.cos(heading_rad - turn_rad) if turn_rad else cos,
        math.sin(heading_rad - turn_rad) if turn_rad else sin,
        _clip(offset_x_m, MAX_OFFSET_M),
        _clip(offset_y_m, MAX_OFFSET_M),
        min(max(travel, 0.0), MAX_TRAVEL_S),
        1.0 if target.order == Order.TAP and target.robot == index else 0.0,
        1.0 if target.order == Order.BLOCK and target.robot == index else 0.0,
    )


@compiled
def seen_robot(observation: Array, index: int) -> SeenRobot:
    """One robot's part of an observation."""
    at = FIRST_ROBOT + index * PER_ROBOT
    part = observation[at : at + PER_ROBOT]
    return SeenRobot(
        part[0], part[1], part[2], part[3], part[4], part[5], part[6], part[7],
        part[8], part[9], part[10], part[11], part[12], part[13], part[14],
    )  # fmt: skip
