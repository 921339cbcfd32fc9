"""The rules of the game: the start, the reward and the endings."""

import math
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from perilune.missions.herding import autopilot, dynamics
from perilune.missions.herding.dynamics import NOBODY, length
from perilune.missions.herding.records import (
    CYCLE_STEPS,
    HALF_SIDE_M,
    LAST_POLE_HIT,
    ORBIT_M,
    POLE_HEIGHTS_M,
    STEP_S,
    Order,
    Params,
    Robot,
    State,
    Status,
)
from perilune.sim.compiling import compiled
from perilune.sim.random import Stream, next_seed, uniform
from perilune.sim.records import Array

START_RING_M, START_SPACING_M = 1.0, 0.4  # more than 15 robots need a wider ring


class Outcome(IntEnum):
    FLYING = 0
    HERDED = 1  # enough robots are home, however the game ended
    TOO_FEW = 2  # every robot has left the arena
    OUT_OF_TIME = 3
    HIT_POLES = 4


class Reward(NamedTuple):
    home: float
    lost: float
    pole: float
    haste: float
    motion: float
    clustering: float
    place: float
    heading: float


class Metrics(NamedTuple):
    robots_home: float
    seventh_home_s: float  # when enough were home, or else the deadline
    robots_lost: float
    taps: float
    blocks: float
    pole_hits: float
    ended_on_pole: float


@compiled
def reset(state: State, params: Params, stream: Stream) -> None:
    ring_m = max(START_RING_M, params.robots * START_SPACING_M / math.tau)
    first = uniform(stream, 0.0, 1.0)
    for index in range(params.robots):
        robot = state.robots[index]
        dynamics.set_heading(robot, math.tau * (first + index) / params.robots)
        robot.x_m, robot.y_m = ring_m * robot.cos, ring_m * robot.sin
    first = uniform(stream, 0.0, 1.0)
    for index in range(params.obstacles):
        obstacle, at_rad = state.obstacles[index], math.tau * (first + index) / params.obstacles
        obstacle.x_m, obstacle.y_m = ORBIT_M * math.cos(at_rad), ORBIT_M * math.sin(at_rad)
        obstacle.pole_m = uniform(stream, POLE_HEIGHTS_M[0], POLE_HEIGHTS_M[1])
    state.drone.x_m = state.target.x_m = -HALF_SIDE_M
    state.drone.armed = True
    state.noise_seed = next_seed(stream)


@compiled
def place_value(x_m: float, y_m: float) -> float:
    """Highest at the middle of the goal."""
    return (y_m + HALF_SIDE_M) ** 2 - (HALF_SIDE_M / 2 - x_m) ** 2 - (HALF_SIDE_M / 2 + x_m) ** 2


@compiled
def heading_factor(steps: int, flips: bool) -> float:
    """From 1 to −1 over a cycle: late in it, a robot that faces away will soon face the goal."""
    falling = 1 - 2 * (steps % CYCLE_STEPS) / CYCLE_STEPS
    return (1.0 if falling > 0 else -1.0) if flips else falling


@compiled
def _to_goal_m(robot: Robot) -> float:
    return length(robot.x_m, robot.y_m - HALF_SIDE_M)


@compiled
def _move_robots(state: State, params: Params) -> float:
    """Returns how much nearer they all came to the middle of the goal."""
    nearer_m = 0.0
    for index in range(params.robots):
        robot = state.robots[index]
        if robot.status != Status.IN_PLAY:
            continue
        before_m = _to_goal_m(robot)
        dynamics.drive(robot)
        nearer_m += before_m - _to_goal_m(robot)
        if robot.y_m > HALF_SIDE_M and robot.y_m > abs(robot.x_m):
            robot.status, state.home = Status.HOME, state.home + 1
        elif max(abs(robot.x_m), -robot.y_m) > HALF_SIDE_M:
            robot.status, state.lost = Status.LOST, state.lost + 1
    return nearer_m


@compiled
def _make_contacts(state: State, params: Params) -> None:
    target, tapped = state.target, dynamics.tap(state, params)
    state.taps += tapped != NOBODY
    if target.order == Order.TAP and tapped == target.robot:
        target.order = Order.FOLLOW
    for index in range(params.robots):
        robot = state.robots[index]
        if robot.status == Status.IN_PLAY and dynamics.bump(state, params, robot):
            state.blocks += 1
            if target.order == Order.BLOCK and index == target.robot:
                target.order = Order.FOLLOW
    for index in range(params.obstacles):
        state.pole_hits += dynamics.hits_pole(state.drone, state.obstacles[index])


@compiled
def _sums_over_robots(state: State, params: Params) -> tuple[float, float, float]:
    """Over the robots in play: their pairs' squared distances, their places, their headings."""
    count = x_m = y_m = squares_m2 = places = headings = 0.0
    for index in range(params.robots):
        robot = state.robots[index]
        if robot.status == Status.IN_PLAY:
            count, x_m, y_m = count + 1, x_m + robot.x_m, y_m + robot.y_m
            squares_m2 += robot.x_m**2 + robot.y_m**2
            places, headings = places + place_value(robot.x_m, robot.y_m), headings + robot.sin
    # The sum over pairs of |rᵢ − rⱼ|² is n Σ|rᵢ|² − |Σ rᵢ|².
    return count * squares_m2 - x_m**2 - y_m**2, places, headings


@compiled
def _judge(state: State, params: Params) -> Outcome:
    if state.pole_hits >= LAST_POLE_HIT:
        ending = Outcome.HIT_POLES
    elif state.home + state.lost == params.robots:
        ending = Outcome.TOO_FEW
    elif state.steps >= params.deadline_steps:
        ending = Outcome.OUT_OF_TIME
    else:
        return Outcome.FLYING
    return Outcome.HERDED if state.home >= params.needed else ending


@compiled
def step(state: State, params: Params, action: Array, stream: Stream) -> tuple[Reward, Outcome]:
    home, lost, pole_hits, weights = state.home, state.lost, state.pole_hits, params.weights
    autopilot.set_target(state, params, action)
    vx_m_s, vy_m_s, z_m = autopilot.steer(state, params)
    nearer_m = _move_robots(state, params)
    for index in range(params.obstacles):
        dynamics.move_obstacle(state, params, state.obstacles[index])
    dynamics.fly(state, params, vx_m_s, vy_m_s, z_m)
    state.steps += 1
    dynamics.start_timed_turns(state, params, stream)
    _make_contacts(state, params)
    if home < params.needed <= state.home:
        state.enough_home_steps = state.steps

    spread_m2, places, headings = _sums_over_robots(state, params)
    reward = Reward(
        weights.home * (state.home - home),
        weights.lost * (state.lost - lost),
        weights.pole * (state.pole_hits - pole_hits),
        weights.haste * STEP_S * (home < params.needed),
        weights.motion * nearer_m,
        weights.clustering * STEP_S * (weights.clustering_reference_m2 - spread_m2),
        weights.place * STEP_S * places,
        weights.heading * STEP_S * headings * heading_factor(state.steps, weights.heading_flips),
    )
    return reward, _judge(state, params)


@compiled
def measure(state: State, params: Params) -> Metrics:
    return Metrics(
        float(state.home),
        (state.enough_home_steps or params.deadline_steps) * STEP_S,
        float(state.lost),
        float(state.taps),
        float(state.blocks),
        float(state.pole_hits),
        1.0 if state.pole_hits >= LAST_POLE_HIT else 0.0,
    )


def sampled(states: Any, params: Params) -> dict[str, Array]:
    table = {"first_robot_deg": np.degrees(states.robots.heading_rad[:, 0])}
    if params.obstacles:
        poles = states.obstacles[:, : params.obstacles]
        table["first_obstacle_deg"] = np.degrees(np.arctan2(poles.y_m, poles.x_m)[:, 0])
        table["tallest_pole_m"] = poles.pole_m.max(axis=1)
    return table


def columns(states: Any, params: Params) -> dict[str, Array]:
    table = {"time_s": states.steps * STEP_S}
    table |= {"robots_home": states.home, "robots_lost": states.lost}
    for name in ("x_m", "y_m", "z_m", "vx_m_s", "vy_m_s", "vz_m_s"):
        table[name] = states.drone[name]
    for index in range(params.robots):
        for name in ("x_m", "y_m", "heading_rad"):
            table[f"robot_{index}_{name}"] = states.robots[name][:, index]
    for index in range(params.obstacles):
        for name in ("x_m", "y_m"):
            table[f"obstacle_{index}_{name}"] = states.obstacles[name][:, index]
    return table
