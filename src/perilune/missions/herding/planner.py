"""The planner: one robot's worth, by value iteration, and the best next two robots to serve.

The table knows that a robot shares the drone: each second it is offered a turn only by chance, and
pays for the drone's time.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from perilune.missions.herding import senses
from perilune.missions.herding.autopilot import NOTHING_NEW
from perilune.missions.herding.config import MAX_ROBOTS
from perilune.missions.herding.foresight import (
    Course,
    Flier,
    action_for,
    course_of,
    flier_of,
    meeting,
    order_in,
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
    Params,
)
from perilune.sim.compiling import compiled, kernel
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


class Tuning(NamedTuple):
    """Found by search on games that no benchmark uses. A robot at home is worth 1."""

    discount: float = 0.996  # a second
    loss: float = 1.75  # what a lost robot costs
    chance: float = 0.15  # that a robot is offered a turn, in a second
    fee: float = 0.01  # for each second of the drone's time, in the table
    overhead_s: float = 0.35  # added to a plan's time, when plans are compared by gain a second
    loyalty: float = 1.03  # the present order's advantage, which keeps the drone from wavering
    second: float = 0.95  # the weight of the second robot's gain
    laggard: float = 0.2  # the weight of a robot that is not needed yet,
    safe_worth: float = 0.1  # unless it is worth less than this


class Plan(Record):
    values: Annotated[Array, np.float32, SECONDS, PLACES, PLACES, HEADINGS]
    tuning: Annotated[Array, float, len(Tuning._fields)]
    tap_s: float  # from one tap to the next
    worths: Annotated[Array, float, MAX_ROBOTS]  # room to work in
    weights: Annotated[Array, float, MAX_ROBOTS]


@compiled
def _tuning(plan: Plan) -> Tuning:
    t = plan.tuning
    return Tuning(t[0], t[1], t[2], t[3], t[4], t[5], t[6], t[7], t[8])


@compiled
def _at(plan: Plan, second: int, x_m: float, y_m: float, heading: int) -> float:
    """Between the grid's places, and beyond its edges."""
    if y_m > HALF_SIDE_M:
        return 1.0
    if max(abs(x_m), -y_m) > HALF_SIDE_M:
        return -_tuning(plan).loss
    column, row = min(int(x_m + HALF_SIDE_M), PLACES - 2), min(int(y_m + HALF_SIDE_M), PLACES - 2)
    right, up = x_m + HALF_SIDE_M - column, y_m + HALF_SIDE_M - row
    table, heading = plan.values, heading & (HEADINGS - 1)
    low = (1 - right) * table[second, column, row, heading]
    high = (1 - right) * table[second, column, row + 1, heading]
    low += right * table[second, column + 1, row, heading]
    high += right * table[second, column + 1, row + 1, heading]
    return (1 - up) * low + up * high


@compiled
def worth(plan: Plan, x_m: float, y_m: float, heading: float, time_s: float) -> float:
    """Of a robot that drives on at this time of the cycle. `heading` counts the grid's steps."""
    time_s = min(max(time_s, FIRST_SECOND), CYCLE_S)  # a reversal waits for a turn to end
    second, first = min(int(time_s), SECONDS - 2), math.floor(heading)
    late, on, total = time_s - second, heading - first, 0.0
    for corner in range(4):
        then, beside = corner >> 1, corner & 1
        weight = (late if then else 1 - late) * (on if beside else 1 - on)
        if weight > 0:
            total += weight * _at(plan, second + then, x_m, y_m, first + beside)
    return total


@compiled
def _turned(
    plan: Plan, x_m: float, y_m: float, heading: float, time_s: float, taps: int
) -> tuple[float, float]:
    """A robot's worth after so many taps, or else a block; and the drone's time for that."""
    busy_s = (taps - 1) * plan.tap_s + STEP_S if taps else BLOCK_S
    turning_s = busy_s + (TAP_TURN_S if taps else REVERSAL_S)
    heading -= PER_TAP * taps if taps else HALF_TURN
    patience = 1 - (1 - _tuning(plan).discount) * turning_s
    return patience * worth(plan, x_m, y_m, heading, time_s + turning_s), busy_s


@compiled
def _most_taps(plan: Plan) -> int:
    """A robot drives off between slow taps, so then each is planned alone."""
    return MAX_TAPS if plan.tap_s < 2 * TAP_S else 1


@compiled
def _back_up(plan: Plan, second: int, x_m: float, y_m: float, heading: int, step_m: Array) -> float:
    tuning, to_x_m, to_y_m = _tuning(plan), x_m + step_m[0, heading], y_m + step_m[1, heading]
    left_alone = 0.0
    if second % VEER_EVERY_S:
        left_alone = _at(plan, second + 1, to_x_m, to_y_m, heading)
    else:
        for index in range(len(VEER_SHARES)):
            veered = heading + _OFFSETS[index]
            left_alone += VEER_SHARES[index] * _at(plan, second + 1, to_x_m, to_y_m, veered)
    best = left_alone = tuning.discount * left_alone
    for taps in range(_most_taps(plan) + 1):
        value, busy_s = _turned(plan, x_m, y_m, float(heading), float(second), taps)
        best = max(best, value - tuning.fee * (busy_s + tuning.overhead_s))
    return left_alone + tuning.chance * (best - left_alone)


@kernel
def iterate(plans: Array, step_m: Array) -> None:
    """Fill in the table, backward in time. `step_m` is a second's drive at each heading."""
    plan = plans[0]
    waiting = _tuning(plan).discount ** REVERSAL_S
    for _ in range(CYCLES):
        for second in range(SECONDS - 1, FIRST_SECOND - 1, -1):
            for cell in range(PLACES * PLACES):
                column, row = divmod(cell, PLACES)
                x_m, y_m = column - HALF_SIDE_M, row - HALF_SIDE_M
                for heading in range(HEADINGS):
                    if second == SECONDS - 1:
                        value = waiting * _at(plan, FIRST_SECOND, x_m, y_m, heading + HALF_TURN)
                    else:
                        value = _back_up(plan, second, x_m, y_m, heading, step_m)
                    plan.values[second, column, row, heading] = value


def make_plan(tap_wait_s: float, tuning: Tuning) -> Array:
    plan = Plan.pack(tuning=tuning, tap_s=max(TAP_S, tap_wait_s))
    headings_rad = np.arange(HEADINGS) * math.tau / HEADINGS
    iterate(plan, ROBOT_M_S * np.array([np.cos(headings_rad), np.sin(headings_rad)]))
    return plan


class Visit(NamedTuple):
    gain: float
    action: int
    drone: Flier  # when it is over


@compiled
def _in_table(course: Course) -> tuple[float, float, float, float]:
    heading = math.atan2(course.sin, course.cos) * (HEADINGS / math.tau)
    return course.x_m, course.y_m, heading, course.time_s % CYCLE_S


@compiled
def _best_visit(plan: Plan, game: Params, observation: Array, drone: Flier, index: int) -> Visit:
    """Of the ways to serve one robot, that which gains most in a second."""
    now_s, course = np.float64(observation[senses.CYCLE]), course_of(observation, index)
    best, best_rate = Visit(0.0, NOTHING_NEW, drone), 0.0
    for blocks in (False, True):
        met = meeting(game.limits, drone, course, now_s, blocks)
        x_m, y_m, heading, time_s = _in_table(met)
        left_alone = worth(plan, x_m, y_m, heading, time_s)
        for taps in range(0, 1) if blocks else range(1, _most_taps(plan) + 1):
            value, busy_s = _turned(plan, x_m, y_m, heading, time_s, taps)
            gain, done_s = plan.weights[index] * (value - left_alone), met.time_s + busy_s
            rate = gain / (done_s - drone.time_s + _tuning(plan).overhead_s)
            if rate > best_rate:
                can_tap_s = drone.can_tap_s if blocks else done_s + game.limits.tap_wait_s
                after = Flier(x_m, y_m, 0.0, 0.0, done_s, can_tap_s)
                best, best_rate = Visit(gain, action_for(game.robots, index, blocks), after), rate
    return best


@compiled
def _weigh(plan: Plan, game: Params, observation: Array) -> None:
    """Robots that are not needed yet count for less, and absent ones not at all."""
    worths, needed = plan.worths, round(observation[senses.NEEDED] * game.needed)
    for index in range(game.robots):
        x_m, y_m, heading, time_s = _in_table(course_of(observation, index))
        in_play = senses.seen_robot(observation, index).in_play
        worths[index] = worth(plan, x_m, y_m, heading, time_s) if in_play else -math.inf
    for index in range(game.robots):
        ahead = 0
        for other in range(game.robots):
            ahead += worths[other] > worths[index]
        lags = 0 < needed <= ahead and worths[index] > _tuning(plan).safe_worth
        weight = _tuning(plan).laggard if lags else 1.0
        plan.weights[index] = weight if worths[index] > -math.inf else 0.0


@compiled
def choose(plan: Plan, game: Params, observation: Array) -> int:
    """The first of the two visits that together gain most in a second."""
    _weigh(plan, game, observation)
    tuning, drone = _tuning(plan), flier_of(observation)
    order, choice, best_rate = order_in(observation, game.robots), NOTHING_NEW, 0.0
    for index in range(game.robots):
        if not plan.weights[index]:
            continue
        first = _best_visit(plan, game, observation, drone, index)
        rate = alone = first.gain / (first.drone.time_s - drone.time_s + tuning.overhead_s)
        if alone <= WORTH_A_LOOK * best_rate:
            continue
        for other in range(game.robots):
            if other != index and plan.weights[other]:
                second = _best_visit(plan, game, observation, first.drone, other)
                both_s = second.drone.time_s - drone.time_s + tuning.overhead_s
                rate = max(rate, (first.gain + tuning.second * second.gain) / both_s)
        rate *= tuning.loyalty if first.action == order else 1.0
        if rate > best_rate:
            choice, best_rate = first.action, rate
    return choice
