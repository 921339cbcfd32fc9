"""The observation: the drone and the clock, then eight places for obstacles, then each robot."""

import math
from typing import Any

import numpy as np

from perilune.missions.herding.autopilot import travel_s
from perilune.missions.herding.dynamics import can_tap, pending_turn_rad, speed_m_s
from perilune.missions.herding.records import (
    CYCLE_S,
    CYCLE_STEPS,
    HALF_SIDE_M,
    LAST_POLE_HIT,
    ROBOT_M_S,
    STEP_S,
    Order,
    Params,
    State,
    Status,
)
from perilune.missions.herding.settings import MAX_OBSTACLES
from perilune.physics.scalars import clip
from perilune.sim.compiling import compiled
from perilune.sim.observation import Observation
from perilune.sim.random import normal, seed_stream
from perilune.sim.records import Fields
from perilune.sim.sets import Members

GRAVITY_M_S2 = 9.81
MOST_SIGMAS = 5.0  # noise is cut off here, so that an observation has bounds
MAX_TRAVEL_S, MAX_OFFSET_M = 20.0, 2 * HALF_SIDE_M
FARTHEST_M = HALF_SIDE_M + 2  # of anything from the middle


@compiled
def _noisy(state: State, value: float, sigma: float) -> float:
    return value + sigma * clip(normal(state.noise), -MOST_SIGMAS, MOST_SIGMAS) if sigma else value


@compiled
def _add(out: Observation, name: str, value: float, most: float, sigma: float) -> None:
    """An input that lies within ±`most`, but for noise of this size."""
    out.add(name, value, 1.0, -most - MOST_SIGMAS * sigma, most + MOST_SIGMAS * sigma)


@compiled
def observe(state: State, params: Params, out: Observation) -> None:
    """The bounds are tight, since a network over a set takes its input scale from them."""
    seed_stream(state.noise, state.noise_seed + state.steps)  # looking twice shows the same
    drone, target, limits = state.drone, state.target, params.limits
    sigma_m, sigma_m_s = params.position_noise_m, params.velocity_noise_m_s
    x_m, y_m = _noisy(state, drone.x_m, sigma_m), _noisy(state, drone.y_m, sigma_m)
    z_m, margin_m = _noisy(state, drone.z_m, sigma_m), MOST_SIGMAS * sigma_m
    vx_m_s, vy_m_s = _noisy(state, drone.vx_m_s, sigma_m_s), _noisy(state, drone.vy_m_s, sigma_m_s)
    phase = state.steps % CYCLE_STEPS / CYCLE_STEPS

    _add(out, "x_m", x_m, FARTHEST_M, sigma_m)
    _add(out, "y_m", y_m, FARTHEST_M, sigma_m)
    out.add("z_m", z_m, 1.0, -margin_m, limits.ceiling_m + margin_m)
    _add(out, "roll_rad", math.atan(-drone.ay_m_s2 / GRAVITY_M_S2), math.pi / 2, 0.0)
    _add(out, "pitch_rad", math.atan(drone.ax_m_s2 / GRAVITY_M_S2), math.pi / 2, 0.0)
    _add(out, "vx_m_s", vx_m_s, limits.speed_m_s, sigma_m_s)
    _add(out, "vy_m_s", vy_m_s, limits.speed_m_s, sigma_m_s)
    _add(out, "vz_m_s", _noisy(state, drone.vz_m_s, sigma_m_s), limits.climb_m_s, sigma_m_s)
    _add(out, "target_x_m", _noisy(state, target.x_m, sigma_m), FARTHEST_M, sigma_m)
    _add(out, "target_y_m", _noisy(state, target.y_m, sigma_m), FARTHEST_M, sigma_m)
    out.add("target_z_m", target.z_m, 1.0, -margin_m, params.onboard.limits.ceiling_m + margin_m)
    out.add("can_tap", 1.0 * can_tap(drone), 1.0, 0.0, 1.0)
    out.add("tap_wait_s", drone.wait_s, 1.0, 0.0, max(limits.tap_wait_s, 1.0))
    out.add("pole_hits", float(state.pole_hits), 1.0, 0.0, float(LAST_POLE_HIT))
    out.add("still_needed", 1 - state.home / params.needed, 1.0, 0.0, 1.0)
    out.add("time_s", state.steps * STEP_S, 1.0, 0.0, (params.deadline_steps + 1) * STEP_S)
    out.add("cycle_s", phase * CYCLE_S, 1.0, 0.0, CYCLE_S)
    _add(out, "cycle_cos", math.cos(math.tau * phase), 1.0, 0.0)
    _add(out, "cycle_sin", math.sin(math.tau * phase), 1.0, 0.0)

    for index in range(MAX_OBSTACLES):  # the state of one that is not there is all zeros
        obstacle, there = state.obstacles[index], 1.0 * (index < params.obstacles)
        noise_m, noise_m_s = there * sigma_m, there * sigma_m_s
        _add(out, "obstacle_x_m", _noisy(state, obstacle.x_m, noise_m), FARTHEST_M, sigma_m)
        _add(out, "obstacle_y_m", _noisy(state, obstacle.y_m, noise_m), FARTHEST_M, sigma_m)
        _add(
            out, "obstacle_vx_m_s", _noisy(state, obstacle.vx_m_s, noise_m_s), ROBOT_M_S, sigma_m_s
        )
        _add(
            out, "obstacle_vy_m_s", _noisy(state, obstacle.vy_m_s, noise_m_s), ROBOT_M_S, sigma_m_s
        )
    for index in range(params.robots):
        _add_robot(state, params, index, (x_m, y_m, vx_m_s, vy_m_s), out)


@compiled
def _add_robot(
    state: State, params: Params, index: int, drone: tuple[float, ...], out: Observation
) -> None:
    """All zeros once it has left. `drone` is the drone's place and velocity, as observed."""
    robot, target = state.robots[index], state.target
    there = 1.0 if robot.status == Status.IN_PLAY else 0.0
    sigma_m, sigma_m_s = params.position_noise_m, params.velocity_noise_m_s
    x_m, y_m = _noisy(state, robot.x_m, there * sigma_m), _noisy(state, robot.y_m, there * sigma_m)
    heading_rad = _noisy(state, robot.heading_rad, there * params.heading_noise_rad)
    cos, sin, turn_rad = robot.cos, robot.sin, there * pending_turn_rad(robot)
    if params.heading_noise_rad:
        cos, sin = math.cos(heading_rad), math.sin(heading_rad)
    vx_m_s = _noisy(state, speed_m_s(robot) * cos, there * sigma_m_s)
    vy_m_s = _noisy(state, speed_m_s(robot) * sin, there * sigma_m_s)
    bound_cos, bound_sin = cos, sin  # of its heading after the turn
    if turn_rad:
        bound_cos, bound_sin = math.cos(heading_rad - turn_rad), math.sin(heading_rad - turn_rad)
    offset_x_m, offset_y_m = x_m - drone[0], y_m - drone[1]
    flight_s = travel_s(params.onboard.limits, offset_x_m, offset_y_m, drone[2], drone[3])
    order = target.order if there and target.robot == index else Order.WAYPOINT.value

    out.add("robot_in_play", there, 1.0, 0.0, 1.0)
    _add(out, "robot_x_m", there * x_m, FARTHEST_M, sigma_m)
    _add(out, "robot_y_m", there * y_m, FARTHEST_M, sigma_m)
    _add(out, "robot_vx_m_s", there * vx_m_s, ROBOT_M_S, sigma_m_s)
    _add(out, "robot_vy_m_s", there * vy_m_s, ROBOT_M_S, sigma_m_s)
    _add(out, "robot_heading_cos", there * cos, 1.0, 0.0)
    _add(out, "robot_heading_sin", there * sin, 1.0, 0.0)
    out.add("robot_turn_rad", turn_rad, 1.0, 0.0, math.tau)
    _add(out, "robot_bound_cos", there * bound_cos, 1.0, 0.0)
    _add(out, "robot_bound_sin", there * bound_sin, 1.0, 0.0)
    _add(out, "robot_offset_x_m", there * offset_x_m, MAX_OFFSET_M, 0.0)
    _add(out, "robot_offset_y_m", there * offset_y_m, MAX_OFFSET_M, 0.0)
    out.add("robot_travel_s", there * flight_s, 1.0, 0.0, MAX_TRAVEL_S)
    out.add("robot_to_tap", 1.0 * (order == Order.TAP), 1.0, 0.0, 1.0)
    out.add("robot_to_block", 1.0 * (order == Order.BLOCK), 1.0, 0.0, 1.0)


def _names_with_one_robot() -> list[str]:
    blank: Any = Fields(State.pack()[0]), Fields(Params.pack(robots=1)[0])
    with np.errstate(all="ignore"):
        observe(blank[0], blank[1], out := Observation())
    return [one.group for one in out.inputs]


NAMES = _names_with_one_robot()
FIRST_ROBOT = NAMES.index("robot_in_play")
PER_ROBOT = len(NAMES) - FIRST_ROBOT


def members(params: Params) -> Members:
    choices = 0 if params.by_waypoint else 2  # a tap and a block
    return Members(NAMES.index("obstacle_x_m"), FIRST_ROBOT, PER_ROBOT, choices)
