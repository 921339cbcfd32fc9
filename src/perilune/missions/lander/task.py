"""The rules of the landing: the start, the observation, the reward and the endings."""

import math
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from perilune.missions.lander import contact, dynamics
from perilune.missions.lander.body import (
    CENTRE_M,
    GROUND_POINTS,
    MASS_KG,
    PX_M,
    SEGMENT_M,
    STEP_S,
    WORLD_HEIGHT_M,
    WORLD_WIDTH_M,
    Params,
    State,
    hinge_m,
    hull_velocity_m_s,
)
from perilune.missions.lander.dynamics import QUIET_STEPS
from perilune.sim.compiling import compiled
from perilune.sim.observation import Observation
from perilune.sim.random import Stream, integer, uniform
from perilune.sim.records import Array

PAD_X_M, PAD_Y_M, PAD_HALF_WIDTH_M = WORLD_WIDTH_M / 2, WORLD_HEIGHT_M / 4, SEGMENT_M
SMOOTHING = 0.33  # not a third, so the pad lies 1% below PAD_Y_M

KICK_N = 1000.0  # the most that the first step's random push gives, on each axis
# Measured in Box2D, whose legs start off their hinges and snap into place in the first step.
KICK_SPIN_RAD_S_PER_N, START_LIFT_M, START_FOLD_RAD = -4.579e-4, 0.0061, 0.15

# What one unit of each observation stands for.
X_UNIT_M, Y_UNIT_M = WORLD_WIDTH_M / 2, WORLD_HEIGHT_M / 2
VX_UNIT_M_S, VY_UNIT_M_S, SPIN_UNIT_RAD_S = 1 / (X_UNIT_M * STEP_S), 1 / (Y_UNIT_M * STEP_S), 2.5
ZERO_HEIGHT_M = PAD_Y_M + 18 * PX_M

SHAPING_WEIGHT, LEG_BONUS, MAIN_COST, SIDE_COST, ENDING_REWARD = 100.0, 10.0, 0.3, 0.03, 100.0


class Choice(IntEnum):
    COAST = 0
    PUSH_LEFT = 1  # which also turns the lander anticlockwise
    MAIN = 2
    PUSH_RIGHT = 3


class Outcome(IntEnum):
    FLYING = 0
    LANDED = 1  # at rest on both legs, between the flags, the hull untouched
    OFF_PAD = 2  # at rest, but not so
    CRASHED = 3
    OUT_OF_BOUNDS = 4


class Reward(NamedTuple):
    shaping: float
    main_engine: float
    side_engines: float
    ending: float


class Metrics(NamedTuple):
    flight_time_s: float
    offset_m: float  # from the middle of the pad
    touchdown_speed_m_s: float  # just before the first contact, or else at the end
    main_burn_s: float  # as if at full throttle


@compiled
def _sample_height_m(stream: Stream, point: int) -> float:
    on_pad = abs(point - GROUND_POINTS // 2) <= 2
    return PAD_Y_M if on_pad else uniform(stream, 0.0, WORLD_HEIGHT_M / 2)


@compiled
def reset(state: State, params: Params, stream: Stream) -> None:
    # Each point of the ground is the smoothed sum of three heights; the two ends share one.
    beyond_m = _sample_height_m(stream, -1)
    before_m, here_m = beyond_m, _sample_height_m(stream, 0)
    for point in range(GROUND_POINTS):
        after_m = _sample_height_m(stream, point + 1) if point + 1 < GROUND_POINTS else beyond_m
        state.ground_m[point] = SMOOTHING * (before_m + here_m + after_m)
        state.peak_m = max(state.peak_m, state.ground_m[point])
        before_m, here_m = here_m, after_m

    state.x_m, state.y_m, state.cos = PAD_X_M, WORLD_HEIGHT_M + CENTRE_M + START_LIFT_M, 1.0
    state.right.side, state.left.side = 1.0, -1.0
    state.right.fold_rad = state.left.fold_rad = START_FOLD_RAD
    state.right.gap_m = state.left.gap_m = state.hull_gap_m = contact.FAR_M

    kick_x_n, kick_y_n = uniform(stream, -KICK_N, KICK_N), uniform(stream, -KICK_N, KICK_N)
    state.vx_m_s, state.vy_m_s = kick_x_n * STEP_S / MASS_KG, kick_y_n * STEP_S / MASS_KG
    state.spin_rad_s = kick_x_n * KICK_SPIN_RAD_S_PER_N
    state.wind_phase = integer(stream, -9999, 9999)
    state.turbulence_phase = integer(stream, -9999, 9999)

    dynamics.blow(state, params)  # an episode opens with one step that nobody sees
    dynamics.move(state, params)
    state.potential = potential(state)


@compiled
def observe(state: State, params: Params, observation: Observation) -> None:
    x_m, y_m = hinge_m(state)
    vx_m_s, vy_m_s = hull_velocity_m_s(state)
    observation.add("x_m", x_m - PAD_X_M, X_UNIT_M, -2.5, 2.5, "right of the pad")
    observation.add("y_m", y_m - ZERO_HEIGHT_M, Y_UNIT_M, -2.5, 2.5, "above the pad")
    observation.add("vx_m_s", vx_m_s, VX_UNIT_M_S, -10.0, 10.0)
    observation.add("vy_m_s", vy_m_s, VY_UNIT_M_S, -10.0, 10.0)
    observation.add("angle_rad", state.angle_rad, 1.0, -math.tau, math.tau)
    observation.add("spin_rad_s", state.spin_rad_s, SPIN_UNIT_RAD_S, -10.0, 10.0)
    observation.add("right_leg", state.right.sensed, 1.0, 0.0, 1.0, "1 if it touches")
    observation.add("left_leg", state.left.sensed, 1.0, 0.0, 1.0, "1 if it touches")


@compiled
def potential(state: State) -> float:
    """Highest when still and upright on the pad. The shaping reward is its change."""
    x_m, y_m = hinge_m(state)
    vx_m_s, vy_m_s = hull_velocity_m_s(state)
    x, y = (x_m - PAD_X_M) * (1 / X_UNIT_M), (y_m - ZERO_HEIGHT_M) * (1 / Y_UNIT_M)
    vx, vy = vx_m_s * (1 / VX_UNIT_M_S), vy_m_s * (1 / VY_UNIT_M_S)
    distance, speed = math.sqrt(x**2 + y**2), math.sqrt(vx**2 + vy**2)
    legs = int(state.right.sensed) + int(state.left.sensed)
    return LEG_BONUS * legs - SHAPING_WEIGHT * (distance + speed + abs(state.angle_rad))


@compiled
def throttles(action: Array, continuous: bool) -> tuple[float, float]:
    """The main and side throttles. A continuous engine is off, or gives 50 to 100%."""
    if continuous:
        main, side = action[0], action[1]
        return (main + 1) / 2 if main > 0 else 0.0, side if abs(side) > 0.5 else 0.0
    choice = int(action[0])
    side = float(int(choice == Choice.PUSH_RIGHT) - int(choice == Choice.PUSH_LEFT))
    return float(int(choice == Choice.MAIN)), side


@compiled
def judge(at_rest: bool, hull_hit: bool, on_both_legs: bool, offset_m: float) -> Outcome:
    if hull_hit:
        return Outcome.CRASHED
    if at_rest:
        return Outcome.LANDED if on_both_legs and offset_m < PAD_HALF_WIDTH_M else Outcome.OFF_PAD
    return Outcome.OUT_OF_BOUNDS if offset_m >= WORLD_WIDTH_M / 2 else Outcome.FLYING


@compiled
def _offset_m(state: State) -> float:
    return abs(hinge_m(state)[0] - PAD_X_M)


@compiled
def step(state: State, params: Params, action: Array, stream: Stream) -> tuple[Reward, Outcome]:
    main, side = throttles(action, params.continuous)
    state.main_throttle, state.side_throttle = main, side
    dynamics.advance(state, params, stream)

    state.steps += 1
    state.burn_s += main * STEP_S
    state.has_touched |= state.right.sensed or state.left.sensed
    if not state.has_touched:
        state.touchdown_m_s = math.sqrt(state.vx_m_s**2 + state.vy_m_s**2)

    at_rest = state.quiet_steps >= QUIET_STEPS
    on_both_legs = state.right.touching and state.left.touching
    outcome = judge(at_rest, state.hull_hit, on_both_legs, _offset_m(state))
    if outcome != Outcome.FLYING:  # the ending's reward replaces the step's
        return Reward(0.0, 0.0, 0.0, ENDING_REWARD if at_rest else -ENDING_REWARD), outcome
    before, state.potential = state.potential, potential(state)
    return Reward(state.potential - before, -MAIN_COST * main, -SIDE_COST * abs(side), 0.0), outcome


@compiled
def measure(state: State, params: Params) -> Metrics:
    return Metrics(state.steps * STEP_S, _offset_m(state), state.touchdown_m_s, state.burn_s)


def sampled(states: Any, params: Params) -> dict[str, Array]:
    vx_m_s, vy_m_s = hull_velocity_m_s(states)
    samples = {"start_vx_m_s": np.asarray(vx_m_s), "start_vy_m_s": np.asarray(vy_m_s)}
    samples["highest_ground_m"] = states.peak_m - states.ground_m[:, GROUND_POINTS // 2]
    if params.windy:
        gust = np.vectorize(dynamics.gust)
        samples["start_wind_n"] = params.wind_n * gust(states.wind_phase)
        samples["start_turbulence_n_m"] = params.turbulence_n_m * gust(states.turbulence_phase)
    return samples


def columns(states: Any, params: Params) -> dict[str, Array]:
    x_m, y_m = hinge_m(states)
    vx_m_s, vy_m_s = hull_velocity_m_s(states)
    return {
        "time_s": states.steps * STEP_S,
        "x_m": np.subtract(x_m, PAD_X_M),
        "y_m": np.subtract(y_m, states.ground_m[:, GROUND_POINTS // 2]),
        "vx_m_s": np.asarray(vx_m_s),
        "vy_m_s": np.asarray(vy_m_s),
        "angle_rad": states.angle_rad,
        "spin_rad_s": states.spin_rad_s,
        "right_leg": states.right.sensed.astype(int),
        "left_leg": states.left.sensed.astype(int),
    }
