"""The planner: one robot's value, by value iteration, and the best next two robots to serve.

The table knows that a robot shares the drone: each second it is offered a turn only by chance, and
pays for the drone's time.
"""

import functools
import math
from typing import Annotated, NamedTuple

import numpy as np

from perilune.missions.herding.autopilot import NOTHING_NEW
from perilune.missions.herding.prediction import (
    CYCLE,
    IN_PLAY,
    NEEDED,
    DroneCourse,
    RobotCourse,
    action_for,
    drone_course,
    meeting,
    order_in,
    robot_course,
    seen,
)
from perilune.missions.herding.records import (
    CYCLE_S,
    HALF_SIDE_M,
    MAX_VEER_RAD,
    REVERSAL_S,
    ROBOT_M_S,
    STEP_S,
    TAP_TURN_S,
    VEER_EVERY_S,
    DroneLimits,
)
from perilune.missions.herding.settings import MAX_ROBOTS
from perilune.sim.compiling import compiled, kernel
from perilune.sim.random import Stream
from perilune.sim.records import Array, Record

PLACES, HEADINGS, SECONDS = 21, 32, round(CYCLE_S) + 1  # the table's grid: 1 m, 11.25°, 1 s
PER_TAP, HALF_TURN = HEADINGS // 8, HEADINGS // 2
CYCLES = 8  # of value iteration
FIRST_SECOND = round(REVERSAL_S)  # before it, robots are reversing
MAX_TAPS = 5  # in one visit
WORTH_A_LOOK = 0.5  # of the best rate so far; a poorer first visit gets no second
TAP_S, BLOCK_S = STEP_S * math.ceil(TAP_TURN_S / STEP_S), 0.4  # of the drone's time, once there
_OFFSETS = np.arange(-2, 3)
_VEERS = np.clip(MAX_VEER_RAD * HEADINGS / math.tau + 0.5 - abs(_OFFSETS), 0, 1)
VEER_SHARES = _VEERS / _VEERS.sum()  # of veers that end at each of these offsets on the grid
_HEADINGS_RAD = np.arange(HEADINGS) * math.tau / HEADINGS
DRIVE_M = ROBOT_M_S * np.array([np.cos(_HEADINGS_RAD), np.sin(_HEADINGS_RAD)])  # in a second

# These were found by search, on games that no benchmark uses. A robot at home has the value 1.
DISCOUNT = 0.996  # a second
LOSS = 1.75  # what a lost robot costs
CHANCE = 0.15  # that a robot is offered a turn, in a second
FEE = 0.01  # for each second of the drone's time, in the table
OVERHEAD_S = 0.35  # added to a plan's time, when plans are compared by gain a second
LOYALTY = 1.03  # the present order's advantage, which keeps the drone from wavering
SECOND_WEIGHT = 0.95  # of the second robot's gain
LAGGARD_WEIGHT = 0.2  # of a robot that is not needed yet,
SAFE_VALUE = 0.1  # unless its value is below this


class PilotParams(Record):
    """All that a scripted pilot knows besides the observation, and its room to work in."""

    robots: int
    needed: int
    limits: DroneLimits  # as the controller believes them
    table: Annotated[Array, np.float32, SECONDS, PLACES, PLACES, HEADINGS]
    robot_values: Annotated[Array, float, MAX_ROBOTS]
    weights: Annotated[Array, float, MAX_ROBOTS]
    stream: Stream


@compiled
def _between_taps_s(pilot: PilotParams) -> float:
    return max(TAP_S, pilot.limits.tap_wait_s)


@compiled
def _at(pilot: PilotParams, second: int, x_m: float, y_m: float, heading: int) -> float:
    """Between the grid's places, and beyond its edges."""
    if y_m > HALF_SIDE_M:
        return 1.0
    if max(abs(x_m), -y_m) > HALF_SIDE_M:
        return -LOSS
    column, row = min(int(x_m + HALF_SIDE_M), PLACES - 2), min(int(y_m + HALF_SIDE_M), PLACES - 2)
    right, up = x_m + HALF_SIDE_M - column, y_m + HALF_SIDE_M - row
    table, heading = pilot.table, heading & (HEADINGS - 1)
    low = (1 - right) * table[second, column, row, heading]
    high = (1 - right) * table[second, column, row + 1, heading]
    low += right * table[second, column + 1, row, heading]
    high += right * table[second, column + 1, row + 1, heading]
    return (1 - up) * low + up * high


@compiled
def value_of(pilot: PilotParams, x_m: float, y_m: float, heading: float, time_s: float) -> float:
    """Of a robot that drives on at this time of the cycle. `heading` counts the grid's steps."""
    time_s = min(max(time_s, FIRST_SECOND), CYCLE_S)  # a reversal waits for a turn to end
    second, first = min(int(time_s), SECONDS - 2), math.floor(heading)
    late, on, total = time_s - second, heading - first, 0.0
    for corner in range(4):
        then, beside = corner >> 1, corner & 1
        weight = (late if then else 1 - late) * (on if beside else 1 - on)
        if weight > 0:
            total += weight * _at(pilot, second + then, x_m, y_m, first + beside)
    return total


@compiled
def _turned(
    pilot: PilotParams, x_m: float, y_m: float, heading: float, time_s: float, taps: int
) -> tuple[float, float]:
    """A robot's value after so many taps, or else a block; and the drone's time for that."""
    busy_s = (taps - 1) * _between_taps_s(pilot) + STEP_S if taps else BLOCK_S
    turning_s = busy_s + (TAP_TURN_S if taps else REVERSAL_S)
    heading -= PER_TAP * taps if taps else HALF_TURN
    # γᵗ ≈ 1 − (1 − γ) t, over the few seconds of a turn.
    discount = 1 - (1 - DISCOUNT) * turning_s
    return discount * value_of(pilot, x_m, y_m, heading, time_s + turning_s), busy_s


@compiled
def _most_taps(pilot: PilotParams) -> int:
    """A robot drives off between slow taps, so then each is planned alone."""
    return MAX_TAPS if _between_taps_s(pilot) < 2 * TAP_S else 1


@compiled
def _back_up(pilot: PilotParams, second: int, x_m: float, y_m: float, heading: int) -> float:
    """V = A + p (max(A, T) − A): A is its value left alone, T after the best turn, p `CHANCE`."""
    to_x_m, to_y_m, left_alone = x_m + DRIVE_M[0, heading], y_m + DRIVE_M[1, heading], 0.0
    if second % VEER_EVERY_S:
        left_alone = _at(pilot, second + 1, to_x_m, to_y_m, heading)
    else:
        for index in range(len(VEER_SHARES)):
            veered = heading + _OFFSETS[index]
            left_alone += VEER_SHARES[index] * _at(pilot, second + 1, to_x_m, to_y_m, veered)
    best = left_alone = DISCOUNT * left_alone
    for taps in range(_most_taps(pilot) + 1):
        value, busy_s = _turned(pilot, x_m, y_m, float(heading), float(second), taps)
        best = max(best, value - FEE * (busy_s + OVERHEAD_S))
    return left_alone + CHANCE * (best - left_alone)


def _iterate(pilots: Array) -> None:
    """Fill in the table, backward in time."""
    pilot, waiting = pilots[0], DISCOUNT**REVERSAL_S
    for _ in range(CYCLES):
        for second in range(SECONDS - 1, FIRST_SECOND - 1, -1):
            for cell in range(PLACES * PLACES):
                column, row = divmod(cell, PLACES)
                x_m, y_m = column - HALF_SIDE_M, row - HALF_SIDE_M
                for heading in range(HEADINGS):
                    if second == SECONDS - 1:
                        value = waiting * _at(pilot, FIRST_SECOND, x_m, y_m, heading + HALF_TURN)
                    else:
                        value = _back_up(pilot, second, x_m, y_m, heading)
                    pilot.table[second, column, row, heading] = value


value_iteration = functools.cache(lambda: kernel(_iterate))  # making a kernel imports Numba


class Visit(NamedTuple):
    gain: float
    action: int
    drone: DroneCourse  # when it is over


@compiled
def _in_table(course: RobotCourse) -> tuple[float, float, float, float]:
    heading = math.atan2(course.sin, course.cos) * (HEADINGS / math.tau)
    return course.x_m, course.y_m, heading, course.time_s % CYCLE_S


@compiled
def _best_visit(pilot: PilotParams, observation: Array, drone: DroneCourse, index: int) -> Visit:
    """Of the ways to serve one robot, that which gains most in a second."""
    now_s, course = seen(observation, CYCLE), robot_course(observation, index)
    best, best_rate = Visit(0.0, NOTHING_NEW, drone), 0.0
    for blocks in (False, True):
        met = meeting(pilot.limits, drone, course, now_s, blocks)
        x_m, y_m, heading, time_s = _in_table(met)
        left_alone = value_of(pilot, x_m, y_m, heading, time_s)
        for taps in range(0, 1) if blocks else range(1, _most_taps(pilot) + 1):
            value, busy_s = _turned(pilot, x_m, y_m, heading, time_s, taps)
            gain, done_s = pilot.weights[index] * (value - left_alone), met.time_s + busy_s
            rate = gain / (done_s - drone.time_s + OVERHEAD_S)
            if rate > best_rate:
                can_tap_s = drone.can_tap_s if blocks else done_s + pilot.limits.tap_wait_s
                after = DroneCourse(x_m, y_m, 0.0, 0.0, done_s, can_tap_s)
                best, best_rate = Visit(gain, action_for(pilot.robots, index, blocks), after), rate
    return best


@compiled
def _weigh(pilot: PilotParams, observation: Array) -> None:
    """Robots that are not needed yet count for less, and absent ones not at all."""
    robot_values, needed = pilot.robot_values, round(seen(observation, NEEDED) * pilot.needed)
    for index in range(pilot.robots):
        x_m, y_m, heading, time_s = _in_table(robot_course(observation, index))
        in_play = seen(observation, IN_PLAY, index)
        robot_values[index] = value_of(pilot, x_m, y_m, heading, time_s) if in_play else -math.inf
    for index in range(pilot.robots):
        ahead = 0
        for other in range(pilot.robots):
            ahead += robot_values[other] > robot_values[index]
        lags = 0 < needed <= ahead and robot_values[index] > SAFE_VALUE
        weight = LAGGARD_WEIGHT if lags else 1.0
        pilot.weights[index] = weight if robot_values[index] > -math.inf else 0.0


@compiled
def choose(pilot: PilotParams, observation: Array) -> int:
    """The first of the two visits that together gain most in a second."""
    _weigh(pilot, observation)
    drone = drone_course(observation)
    order, choice, best_rate = order_in(observation, pilot.robots), NOTHING_NEW, 0.0
    for index in range(pilot.robots):
        if not pilot.weights[index]:
            continue
        first = _best_visit(pilot, observation, drone, index)
        rate = alone = first.gain / (first.drone.time_s - drone.time_s + OVERHEAD_S)
        if alone <= WORTH_A_LOOK * best_rate:
            continue
        for other in range(pilot.robots):
            if other != index and pilot.weights[other]:
                second = _best_visit(pilot, observation, first.drone, other)
                both_s = second.drone.time_s - drone.time_s + OVERHEAD_S
                rate = max(rate, (first.gain + SECOND_WEIGHT * second.gain) / both_s)
        rate *= LOYALTY if first.action == order else 1.0
        if rate > best_rate:
            choice, best_rate = first.action, rate
    return choice
