"""The classic value heuristic: what a robot's path is worth, and whether a turn improves it.

Headings are anticlockwise from +x, and `time_s` is the game's clock.
"""

import math
from collections.abc import Iterable

from perilune.core.errors import InputError
from perilune.missions.herding.dynamics import length
from perilune.missions.herding.records import CYCLE_S, HALF_SIDE_M, ROBOT_M_S, TAP_TURN_RAD
from perilune.missions.herding.task import place_value
from perilune.sim.compiling import compiled

HEADING_WEIGHT, HORIZON_S = 100.0, 20.0
POINTS = 3  # on each straight leg of the integral
HOME_RATE = place_value(0.0, HALF_SIDE_M) + HEADING_WEIGHT * math.pi  # the most that a second earns
LOST_RATE = place_value(HALF_SIDE_M, -HALF_SIDE_M)  # and the least


@compiled
def heading_value(x_m: float, y_m: float, cos: float, sin: float) -> float:
    """π less the angle between a heading and the mean of the bearings of the goal's two ends."""
    left_m, right_m, up_m = -HALF_SIDE_M - x_m, HALF_SIDE_M - x_m, max(HALF_SIDE_M - y_m, 1e-6)
    left, right = 1 / length(left_m, up_m), 1 / length(right_m, up_m)
    aim_x, aim_y = left_m * left + right_m * right, up_m * (left + right)
    return math.pi - abs(math.atan2(cos * aim_y - sin * aim_x, cos * aim_x + sin * aim_y))


@compiled
def _to_edge_s(place_m: float, direction: float) -> float:
    ahead_m = HALF_SIDE_M - math.copysign(1.0, direction) * place_m
    return max(ahead_m, 0.0) / max(ROBOT_M_S * abs(direction), 1e-12)


@compiled
def path_value(x_m: float, y_m: float, cos: float, sin: float, time_s: float) -> float:
    """`value`, for a heading given by its cosine and sine."""
    total, left_s, leg_s = 0.0, HORIZON_S, CYCLE_S - time_s % CYCLE_S
    for _ in range(2):  # up to the next reversal, and back from there
        side_s, end_s = _to_edge_s(x_m, cos), _to_edge_s(y_m, sin)
        inside_s = min(leg_s, side_s, end_s)
        for point in range(POINTS):
            driven_m = ROBOT_M_S * inside_s * (point + 0.5) / POINTS
            at_x_m, at_y_m = x_m + driven_m * cos, y_m + driven_m * sin
            heading = heading_value(at_x_m, at_y_m, cos, sin)
            total += (place_value(at_x_m, at_y_m) + HEADING_WEIGHT * heading) * inside_s / POINTS
        left_s -= inside_s
        if inside_s < leg_s:
            return total + left_s * (HOME_RATE if end_s <= side_s and sin > 0 else LOST_RATE)
        x_m, y_m = x_m + ROBOT_M_S * leg_s * cos, y_m + ROBOT_M_S * leg_s * sin
        cos, sin, leg_s = -cos, -sin, left_s
    return total


def value(x_m: float, y_m: float, heading_rad: float, time_s: float) -> float:
    """V(x, y, θ, t): the place and heading terms, integrated along the robot's next 20 s."""
    return path_value(x_m, y_m, math.cos(heading_rad), math.sin(heading_rad), time_s)


def gain(
    x_m: float, y_m: float, heading_rad: float, time_s: float, turn_rad: float = TAP_TURN_RAD
) -> float:
    """How much a clockwise turn, a tap's unless given, raises this robot's value."""
    return value(x_m, y_m, heading_rad - turn_rad, time_s) - value(x_m, y_m, heading_rad, time_s)


def best_robot(
    poses: Iterable[tuple[float, float, float]], time_s: float, turn_rad: float = TAP_TURN_RAD
) -> int | None:
    """Which of these (x, y, heading) gains most from the turn; None if none gains."""
    gains = [gain(*pose, time_s, turn_rad) for pose in poses]
    if not all(map(math.isfinite, gains)):
        raise InputError("Every pose, and the time, must be finite.")
    return gains.index(max(gains)) if max(gains, default=0.0) > 0 else None
