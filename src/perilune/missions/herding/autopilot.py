"""Turns an action into a target, and a target into a velocity and a height, clear of the poles."""

import math

from perilune.missions.herding.dynamics import (
    can_tap,
    is_landed,
    length,
    pending_turn_rad,
    speed_m_s,
)
from perilune.missions.herding.records import (
    BUMP_M,
    POLE_HIT_M,
    REARM_HEIGHT_M,
    ROBOT_M_S,
    ROBOT_TOP_M,
    STEP_S,
    TAP_HEIGHT_M,
    Drone,
    DroneLimits,
    Obstacle,
    Order,
    Params,
    State,
    Status,
)
from perilune.physics.scalars import clip, within
from perilune.sim.compiling import compiled
from perilune.sim.records import Array

NOTHING_NEW = 0  # then come a tap on each robot, and a block of each
LOCK_M = 1.0  # a fraction of the way that would end this near a robot goes all the way
CRUISE_M = REARM_HEIGHT_M
POISED_M, PRESSING_M = TAP_HEIGHT_M + 0.01, TAP_HEIGHT_M - 0.005  # just above a tap, and in one
SINK_WITHIN_M, PRESS_WITHIN_M, LAND_WITHIN_M = 1.5, 0.25, 0.15  # of the target, across
BLOCK_AHEAD_M = BUMP_M + 0.06
BRAKING_SHARE, POLE_BRAKING_SHARE = 0.97, 0.7  # of the drone's acceleration that a stop counts on
POLE_MARGIN_M = POLE_HIT_M + 0.12  # it stops short of this,
POLE_DETOUR_M = POLE_HIT_M + 0.3  # and steers around this


@compiled
def set_target(state: State, params: Params, action: Array) -> None:
    target, drone = state.target, state.drone
    if params.by_waypoint:
        target.x_m, target.y_m, target.z_m = action[0], action[1], action[2]
        return
    if action[0] == NOTHING_NEW:
        return
    blocks, index = divmod(int(action[0]) - 1, params.robots)
    robot = state.robots[index]
    if robot.status != Status.IN_PLAY:
        return
    x_m, y_m = robot.x_m - drone.x_m, robot.y_m - drone.y_m
    short = 1 - params.onboard.fraction
    if short * length(x_m, y_m) < LOCK_M:
        target.order, target.robot = Order.BLOCK if blocks else Order.TAP, index
    else:
        target.order, target.z_m = Order.WAYPOINT, CRUISE_M
        target.x_m, target.y_m = robot.x_m - short * x_m, robot.y_m - short * y_m


@compiled
def _aim(state: State) -> tuple[float, float]:
    """Keep the target on its robot. Returns the target's velocity."""
    target, drone, robot = state.target, state.drone, state.robots[state.target.robot]
    if target.order != Order.WAYPOINT and robot.status != Status.IN_PLAY:
        target.order, target.z_m = Order.WAYPOINT, CRUISE_M
    if target.order == Order.WAYPOINT:
        return 0.0, 0.0

    cos, sin, speed = robot.cos, robot.sin, speed_m_s(robot)
    ahead_m = BLOCK_AHEAD_M if target.order == Order.BLOCK else 0.0
    if ahead_m and not speed:
        bound_rad = robot.heading_rad - pending_turn_rad(robot)
        cos, sin = math.cos(bound_rad), math.sin(bound_rad)
    target.x_m, target.y_m = robot.x_m + ahead_m * cos, robot.y_m + ahead_m * sin

    miss_m = length(target.x_m - drone.x_m, target.y_m - drone.y_m)
    if target.order == Order.BLOCK:
        # Once down, it waits for the robot to close the gap.
        down = miss_m < LAND_WITHIN_M * (2 if is_landed(drone) else 1)
        target.z_m = 0.0 if down else POISED_M if miss_m < SINK_WITHIN_M else CRUISE_M
        if not down and miss_m < 2 * LAND_WITHIN_M:
            target.z_m = ROBOT_TOP_M
    elif miss_m > SINK_WITHIN_M or not drone.armed:
        target.z_m = CRUISE_M
    else:
        due = target.order == Order.TAP and speed > 0 and can_tap(drone)
        target.z_m = PRESSING_M if due and miss_m < PRESS_WITHIN_M else POISED_M
    return speed * cos, speed * sin


@compiled
def _stoppable_m_s(distance_m: float, braking_m_s2: float) -> float:
    """The highest speed from which whole steps of braking end within this distance."""
    # Braking at a in steps of Δt covers d = v² / 2a + v Δt / 2. Solve that for v.
    half_step_m_s = braking_m_s2 * STEP_S / 2
    braked_m_s = math.sqrt(half_step_m_s**2 + 2 * braking_m_s2 * max(distance_m, 0.0))
    return min(braked_m_s - half_step_m_s, distance_m / STEP_S)


@compiled
def _detour(
    drone: Drone, obstacle: Obstacle, x: float, y: float, distance_m: float
) -> tuple[float, float]:
    """A unit direction, bent to the tangent of a pole that stands in the way."""
    x_m, y_m = obstacle.x_m - drone.x_m, obstacle.y_m - drone.y_m
    along_m, left_m = x_m * x + y_m * y, y_m * x - x_m * y
    if not (0 < along_m < distance_m and abs(left_m) < POLE_DETOUR_M):
        return x, y
    range_m = length(x_m, y_m)
    sin = -math.copysign(min(POLE_DETOUR_M / range_m, 1.0), left_m)
    cos = math.sqrt(1 - sin * sin)
    return (cos * x_m - sin * y_m) / range_m, (sin * x_m + cos * y_m) / range_m


@compiled
def _brake_for_pole(
    drone: Drone, limits: DroneLimits, obstacle: Obstacle, vx_m_s: float, vy_m_s: float
) -> tuple[float, float]:
    """The next velocity, with braking first if it closes on a pole too fast to stop."""
    x_m, y_m = obstacle.x_m - drone.x_m, obstacle.y_m - drone.y_m
    range_m = max(length(x_m, y_m), 1e-9)
    x, y = x_m / range_m, y_m / range_m
    by_x_m_s, by_y_m_s = vx_m_s - obstacle.vx_m_s, vy_m_s - obstacle.vy_m_s
    closing_m_s = by_x_m_s * x + by_y_m_s * y
    braking_m_s2 = POLE_BRAKING_SHARE * limits.acceleration_m_s2
    margin_m = POLE_MARGIN_M + ROBOT_M_S**2 / (2 * braking_m_s2)  # a waiting one may set off
    excess_m_s = closing_m_s - _stoppable_m_s(range_m - margin_m, braking_m_s2)
    passes_wide = abs(by_y_m_s * x_m - by_x_m_s * y_m) > margin_m * length(by_x_m_s, by_y_m_s)
    if excess_m_s <= 0 or passes_wide:
        return vx_m_s, vy_m_s
    most_m_s = limits.acceleration_m_s2 * STEP_S
    change_x_m_s, change_y_m_s = vx_m_s - drone.vx_m_s, vy_m_s - drone.vy_m_s
    toward_m_s = max(change_x_m_s * x + change_y_m_s * y - excess_m_s, -most_m_s)
    spare_m_s = math.sqrt(max(most_m_s**2 - toward_m_s**2, 0.0))
    aside_m_s = clip(change_y_m_s * x - change_x_m_s * y, -spare_m_s, spare_m_s)
    return (
        drone.vx_m_s + toward_m_s * x - aside_m_s * y,
        drone.vy_m_s + toward_m_s * y + aside_m_s * x,
    )


@compiled
def steer(state: State, params: Params) -> tuple[float, float, float]:
    """The velocity and the height to ask of the drone."""
    drone, target, limits = state.drone, state.target, params.onboard.limits
    vx_m_s, vy_m_s = _aim(state)
    x_m, y_m = target.x_m - drone.x_m, target.y_m - drone.y_m
    distance_m = max(length(x_m, y_m), 1e-9)
    x, y = x_m / distance_m, y_m / distance_m
    poles = params.obstacles if params.onboard.avoids_poles else 0
    for index in range(poles):
        x, y = _detour(drone, state.obstacles[index], x, y, distance_m)

    closing_m_s = _stoppable_m_s(distance_m, BRAKING_SHARE * limits.acceleration_m_s2)
    closing_m_s = min(closing_m_s, limits.speed_m_s + ROBOT_M_S)
    vx_m_s, vy_m_s = within(vx_m_s + closing_m_s * x, vy_m_s + closing_m_s * y, limits.speed_m_s)
    change_x_m_s, change_y_m_s = within(
        vx_m_s - drone.vx_m_s, vy_m_s - drone.vy_m_s, limits.acceleration_m_s2 * STEP_S
    )
    vx_m_s, vy_m_s = drone.vx_m_s + change_x_m_s, drone.vy_m_s + change_y_m_s
    for index in range(poles):
        vx_m_s, vy_m_s = _brake_for_pole(drone, limits, state.obstacles[index], vx_m_s, vy_m_s)

    must_travel = distance_m > 2 * LAND_WITHIN_M  # which it cannot do on the ground
    return vx_m_s, vy_m_s, max(target.z_m, POISED_M) if must_travel else target.z_m


@compiled
def travel_s(limits: DroneLimits, x_m: float, y_m: float, vx_m_s: float, vy_m_s: float) -> float:
    """About how long a drone of this velocity takes to come to rest at this offset.

    It speeds up at a from its closing speed u to a peak v, cruises, and brakes at a. The two ramps
    take (2v − u) / a and cover (2v² − u²) / 2a. With no cruise, that gives v² = a d + u² / 2.
    """
    distance_m, top_m_s, a_m_s2 = length(x_m, y_m), limits.speed_m_s, limits.acceleration_m_s2
    closing_m_s = (x_m * vx_m_s + y_m * vy_m_s) / (distance_m + 1e-9)
    peak_m_s = min(math.sqrt(a_m_s2 * distance_m + closing_m_s**2 / 2), top_m_s)
    cruise_m = distance_m - (2 * peak_m_s**2 - closing_m_s**2) / (2 * a_m_s2)
    return (2 * peak_m_s - closing_m_s) / a_m_s2 + cruise_m / top_m_s
