"""What the scripted pilots predict: where a robot will be if nothing but its clock turns it."""

import math
from typing import NamedTuple

import numpy as np

from perilune.missions.herding.autopilot import BLOCK_AHEAD_M, NOTHING_NEW, travel_s
from perilune.missions.herding.observation import NAMES, PER_ROBOT
from perilune.missions.herding.records import CYCLE_S, REVERSAL_S, ROBOT_M_S, DroneLimits
from perilune.sim.compiling import compiled
from perilune.sim.records import Array

# Places in the observation. A robot's are those of the first.
X, Y, VX, VY, WAIT, CYCLE, NEEDED = map(
    NAMES.index, ("x_m", "y_m", "vx_m_s", "vy_m_s", "tap_wait_s", "cycle_s", "still_needed")
)
IN_PLAY, ROBOT_X, ROBOT_Y, TURN, BOUND_COS, BOUND_SIN, TO_TAP, TO_BLOCK = (
    NAMES.index(f"robot_{name}")
    for name in (
        "in_play",
        "x_m",
        "y_m",
        "turn_rad",
        "bound_cos",
        "bound_sin",
        "to_tap",
        "to_block",
    )
)
TURN_S_PER_RAD = REVERSAL_S / math.pi


class RobotCourse(NamedTuple):
    """A robot that drives on from this place at this time, counted from a reversal's start."""

    x_m: float
    y_m: float
    cos: float
    sin: float
    time_s: float


@compiled
def seen(observation: Array, place: int, robot: int = 0) -> float:
    return np.float64(observation[place + robot * PER_ROBOT])


@compiled
def robot_course(observation: Array, index: int) -> RobotCourse:
    return RobotCourse(
        seen(observation, ROBOT_X, index),
        seen(observation, ROBOT_Y, index),
        seen(observation, BOUND_COS, index),
        seen(observation, BOUND_SIN, index),
        seen(observation, CYCLE) + seen(observation, TURN, index) * TURN_S_PER_RAD,
    )


@compiled
def later(course: RobotCourse, now_s: float, time_s: float) -> RobotCourse:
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
    return RobotCourse(x_m + driven_m * cos, y_m + driven_m * sin, cos, sin, max(time_s, from_s))


class DroneCourse(NamedTuple):
    """The drone, at a time on the same clock."""

    x_m: float
    y_m: float
    vx_m_s: float
    vy_m_s: float
    time_s: float
    can_tap_s: float


@compiled
def drone_course(observation: Array) -> DroneCourse:
    x_m, y_m, now_s = seen(observation, X), seen(observation, Y), seen(observation, CYCLE)
    vx_m_s, vy_m_s = seen(observation, VX), seen(observation, VY)
    return DroneCourse(x_m, y_m, vx_m_s, vy_m_s, now_s, now_s + seen(observation, WAIT))


@compiled
def meeting(
    limits: DroneLimits, drone: DroneCourse, course: RobotCourse, now_s: float, blocks: bool
) -> RobotCourse:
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
        blocks = seen(observation, TO_BLOCK, index) > 0
        if blocks or seen(observation, TO_TAP, index):
            return action_for(robots, index, blocks)
    return NOTHING_NEW
