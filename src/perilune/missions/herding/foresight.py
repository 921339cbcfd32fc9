"""What the scripted pilots know: where a robot will be if nothing but its clock turns it."""

import math
from typing import NamedTuple

import numpy as np

from perilune.missions.herding import senses
from perilune.missions.herding.autopilot import BLOCK_AHEAD_M, NOTHING_NEW, travel_s
from perilune.missions.herding.records import CYCLE_S, REVERSAL_S, ROBOT_M_S, Limits
from perilune.sim.compiling import compiled
from perilune.sim.records import Array

TURN_S_PER_RAD = REVERSAL_S / math.pi


class Course(NamedTuple):
    """A robot that drives on from this place at this time, counted from a reversal's start."""

    x_m: float
    y_m: float
    cos: float
    sin: float
    time_s: float


@compiled
def course_of(observation: Array, index: int) -> Course:
    robot = senses.seen_robot(observation, index)
    return Course(
        np.float64(robot.x_m),
        np.float64(robot.y_m),
        np.float64(robot.bound_cos),
        np.float64(robot.bound_sin),
        observation[senses.CYCLE] + robot.turn_rad * TURN_S_PER_RAD,
    )


@compiled
def later(course: Course, now_s: float, time_s: float) -> Course:
    """The course from the first moment, at `time_s` or after, at which the robot is driving.

    It was seen at `now_s`, so a reversal that began before then is already part of it.
    """
    x_m, y_m, cos, sin, from_s = course
    reversal_s = CYCLE_S * (math.floor(now_s / CYCLE_S) + 1)
    while reversal_s <= max(time_s, from_s):
        driven_m = ROBOT_M_S * max(reversal_s - from_s, 0.0)
        x_m, y_m, cos, sin = x_m + driven_m * cos, y_m + driven_m * sin, -cos, -sin
        from_s, reversal_s = max(reversal_s, from_s) + REVERSAL_S, reversal_s + CYCLE_S
    driven_m = ROBOT_M_S * max(time_s - from_s, 0.0)
    return Course(x_m + driven_m * cos, y_m + driven_m * sin, cos, sin, max(time_s, from_s))


class Flier(NamedTuple):
    """The drone, at a time on the same clock."""

    x_m: float
    y_m: float
    vx_m_s: float
    vy_m_s: float
    time_s: float
    can_tap_s: float


@compiled
def flier_of(observation: Array) -> Flier:
    return Flier(
        np.float64(observation[senses.X]),
        np.float64(observation[senses.Y]),
        np.float64(observation[senses.VX]),
        np.float64(observation[senses.VY]),
        np.float64(observation[senses.CYCLE]),
        np.float64(observation[senses.CYCLE] + observation[senses.WAIT]),
    )


@compiled
def meeting(limits: Limits, drone: Flier, course: Course, now_s: float, blocks: bool) -> Course:
    """The robot's course when the drone has come to block it, or to tap it."""
    met, ahead_m = later(course, now_s, drone.time_s), BLOCK_AHEAD_M if blocks else 0.0
    for _ in range(2):  # the robot is slow, so this settles at once
        x_m, y_m = met.x_m + ahead_m * met.cos - drone.x_m, met.y_m + ahead_m * met.sin - drone.y_m
        there_s = drone.time_s + travel_s(limits, x_m, y_m, drone.vx_m_s, drone.vy_m_s)
        met = later(course, now_s, there_s if blocks else max(there_s, drone.can_tap_s))
    return met


@compiled
def action_for(robots: int, index: int, blocks: bool) -> int:
    return 1 + index + robots * blocks


@compiled
def order_in(observation: Array, robots: int) -> int:
    """The action that the autopilot is carrying out, or `NOTHING_NEW` if it is done."""
    for index in range(robots):
        robot = senses.seen_robot(observation, index)
        if robot.to_tap or robot.to_block:
            return action_for(robots, index, robot.to_block > 0)
    return NOTHING_NEW
