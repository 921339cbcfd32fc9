"""The arena's physics: how robots, obstacles and the drone move, and what their contacts do."""

import math

from perilune.missions.herding.records import (
    BUMP_M,
    CYCLE_STEPS,
    MAX_VEER_RAD,
    ORBIT_M,
    POLE_HIT_M,
    REARM_HEIGHT_M,
    REVERSAL_S,
    ROBOT_M_S,
    ROBOT_RADIUS_M,
    ROBOT_TOP_M,
    STEP_S,
    TAP_HEIGHT_M,
    TAP_M_S,
    TAP_REACH_M,
    TAP_TURN_RAD,
    TAP_TURN_S,
    VEER_EVERY_STEPS,
    VEER_S,
    Drone,
    Obstacle,
    Params,
    Robot,
    State,
    Status,
)
from perilune.physics.scalars import clip, within
from perilune.sim.compiling import compiled
from perilune.sim.random import Stream, uniform

TOUCHDOWN_M_S = 0.5  # across; any faster, and the drone stays in the air
NOBODY = -1
_ROUNDING = 1e-9
_ORBIT_STEP_RAD = ROBOT_M_S * STEP_S / ORBIT_M
_ORBIT_COS, _ORBIT_SIN = math.cos(_ORBIT_STEP_RAD), math.sin(_ORBIT_STEP_RAD)


@compiled
def length(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)  # far quicker than hypot


@compiled
def set_heading(robot: Robot, heading_rad: float) -> None:
    robot.heading_rad = heading_rad - math.tau * math.floor(heading_rad / math.tau + 0.5)
    robot.cos, robot.sin = math.cos(heading_rad), math.sin(heading_rad)


@compiled
def speed_m_s(robot: Robot) -> float:
    return 0.0 if robot.turn_rad > 0 else ROBOT_M_S


@compiled
def pending_turn_rad(robot: Robot) -> float:
    """All that a robot will turn, clockwise, before it drives on."""
    return robot.turn_rad + (math.pi if robot.reversal_waits else 0.0)


@compiled
def is_landed(drone: Drone) -> bool:
    return drone.z_m < ROBOT_TOP_M - _ROUNDING


@compiled
def can_tap(drone: Drone) -> bool:
    return drone.armed and drone.wait_s < _ROUNDING


@compiled
def _start_turn(robot: Robot, angle_rad: float, duration_s: float) -> None:
    robot.turn_rad, robot.turn_rad_s, robot.veer_left_s = angle_rad, angle_rad / duration_s, 0.0


@compiled
def drive(robot: Robot) -> None:
    """Turn on the spot for as much of the step as that takes, and drive for the rest."""
    left_s = STEP_S
    while robot.turn_rad > 0 and left_s > 0:
        turned_rad = min(robot.turn_rad, robot.turn_rad_s * left_s)
        left_s = left_s - turned_rad / robot.turn_rad_s if turned_rad == robot.turn_rad else 0.0
        robot.turn_rad -= turned_rad
        set_heading(robot, robot.heading_rad - turned_rad)
        if robot.turn_rad == 0 and robot.reversal_waits:
            robot.reversal_waits = False
            _start_turn(robot, math.pi, REVERSAL_S)
    if robot.veer_left_s > 0:
        veering_s = min(robot.veer_left_s, STEP_S)
        robot.veer_left_s -= veering_s
        set_heading(robot, robot.heading_rad + robot.veer_rad_s * veering_s)
    robot.x_m += ROBOT_M_S * left_s * robot.cos
    robot.y_m += ROBOT_M_S * left_s * robot.sin


@compiled
def start_timed_turns(state: State, params: Params, stream: Stream) -> None:
    """Start the reversals and veers that fall due. All robots share one clock."""
    if state.steps % VEER_EVERY_STEPS:
        return
    for index in range(params.robots):
        robot = state.robots[index]
        # Sampled even if it is dropped, so that a seed gives every pilot the same veers.
        veer_rad = uniform(stream, -MAX_VEER_RAD, MAX_VEER_RAD)
        if state.steps % CYCLE_STEPS == 0 and robot.turn_rad > 0:
            robot.reversal_waits = True
        elif state.steps % CYCLE_STEPS == 0:
            _start_turn(robot, math.pi, REVERSAL_S)
        elif robot.turn_rad == 0:
            robot.veer_left_s, robot.veer_rad_s = VEER_S, veer_rad / VEER_S


@compiled
def _in_front(x_m: float, y_m: float, ahead_x: float, ahead_y: float, within_m: float) -> bool:
    """Whether something at this offset touches, on the forward half."""
    return x_m * x_m + y_m * y_m < within_m * within_m and x_m * ahead_x + y_m * ahead_y > 0


@compiled
def _drone_in_front(drone: Drone, x_m: float, y_m: float, ahead_x: float, ahead_y: float) -> bool:
    return is_landed(drone) and _in_front(
        drone.x_m - x_m, drone.y_m - y_m, ahead_x, ahead_y, BUMP_M
    )


@compiled
def _robot_in_front(
    state: State, params: Params, x_m: float, y_m: float, ahead_x: float, ahead_y: float
) -> bool:
    for index in range(params.robots):
        other = state.robots[index]
        if (
            _in_front(other.x_m - x_m, other.y_m - y_m, ahead_x, ahead_y, 2 * ROBOT_RADIUS_M)
            and other.status == Status.IN_PLAY
        ):
            return True
    for index in range(params.obstacles):
        other = state.obstacles[index]
        if _in_front(other.x_m - x_m, other.y_m - y_m, ahead_x, ahead_y, 2 * ROBOT_RADIUS_M):
            return True
    return False


@compiled
def bump(state: State, params: Params, robot: Robot) -> bool:
    """Contact in front turns a robot about. Returns whether it ran into the drone."""
    if robot.turn_rad > 0:
        return False
    x_m, y_m = robot.x_m, robot.y_m
    blocked = _drone_in_front(state.drone, x_m, y_m, robot.cos, robot.sin)
    if blocked or _robot_in_front(state, params, x_m, y_m, robot.cos, robot.sin):
        _start_turn(robot, math.pi, REVERSAL_S)
    return blocked


@compiled
def move_obstacle(state: State, params: Params, obstacle: Obstacle) -> None:
    """An obstacle goes clockwise about the middle, and waits while it is blocked."""
    x_m, y_m = obstacle.x_m, obstacle.y_m
    if not (
        _drone_in_front(state.drone, x_m, y_m, y_m, -x_m)
        or _robot_in_front(state, params, x_m, y_m, y_m, -x_m)
    ):
        obstacle.x_m = _ORBIT_COS * x_m + _ORBIT_SIN * y_m
        obstacle.y_m = _ORBIT_COS * y_m - _ORBIT_SIN * x_m
    obstacle.vx_m_s = (obstacle.x_m - x_m) * (1 / STEP_S)
    obstacle.vy_m_s = (obstacle.y_m - y_m) * (1 / STEP_S)


@compiled
def _over_a_robot(state: State, params: Params) -> bool:
    drone = state.drone
    for index in range(params.robots):
        robot = state.robots[index]
        near = length(robot.x_m - drone.x_m, robot.y_m - drone.y_m) < BUMP_M
        if near and robot.status == Status.IN_PLAY:
            return True
    for index in range(params.obstacles):
        obstacle = state.obstacles[index]
        if length(obstacle.x_m - drone.x_m, obstacle.y_m - drone.y_m) < BUMP_M:
            return True
    return False


@compiled
def fly(state: State, params: Params, vx_m_s: float, vy_m_s: float, z_m: float) -> None:
    """Move toward this velocity and this height, as far as the drone's limits allow."""
    drone, limits = state.drone, params.limits
    if is_landed(drone):
        vx_m_s = vy_m_s = drone.vx_m_s = drone.vy_m_s = 0.0
    vx_m_s, vy_m_s = within(vx_m_s, vy_m_s, limits.speed_m_s)
    drone.ax_m_s2, drone.ay_m_s2 = within(
        (vx_m_s - drone.vx_m_s) / STEP_S, (vy_m_s - drone.vy_m_s) / STEP_S, limits.acceleration_m_s2
    )
    drone.vx_m_s += drone.ax_m_s2 * STEP_S
    drone.vy_m_s += drone.ay_m_s2 * STEP_S
    drone.x_m += drone.vx_m_s * STEP_S
    drone.y_m += drone.vy_m_s * STEP_S

    z_m = clip(z_m, 0.0, limits.ceiling_m)
    if (z_m < ROBOT_TOP_M and not is_landed(drone)) and (
        length(drone.vx_m_s, drone.vy_m_s) > TOUCHDOWN_M_S or _over_a_robot(state, params)
    ):
        z_m = ROBOT_TOP_M
    drone.vz_m_s = clip((z_m - drone.z_m) / STEP_S, -limits.climb_m_s, limits.climb_m_s)
    drone.z_m = max(drone.z_m + drone.vz_m_s * STEP_S, 0.0)
    drone.armed |= drone.z_m > REARM_HEIGHT_M - _ROUNDING
    drone.wait_s = max(drone.wait_s - STEP_S, 0.0)


@compiled
def tap(state: State, params: Params) -> int:
    """Returns the robot that the drone has just turned by touching its top, or `NOBODY`."""
    drone = state.drone
    if drone.z_m > TAP_HEIGHT_M or is_landed(drone) or not can_tap(drone):
        return NOBODY
    for index in range(params.robots):
        robot = state.robots[index]
        speed = speed_m_s(robot)
        across_m_s = length(drone.vx_m_s - speed * robot.cos, drone.vy_m_s - speed * robot.sin)
        if (
            robot.status == Status.IN_PLAY
            and length(robot.x_m - drone.x_m, robot.y_m - drone.y_m) <= TAP_REACH_M
            and length(across_m_s, drone.vz_m_s) <= TAP_M_S
        ):
            drone.armed, drone.wait_s = False, params.limits.tap_wait_s
            if robot.turn_rad > 0:
                return NOBODY
            _start_turn(robot, TAP_TURN_RAD, TAP_TURN_S)
            return index
    return NOBODY


@compiled
def hits_pole(drone: Drone, obstacle: Obstacle) -> bool:
    """Whether the drone came to touch this pole anywhere along the last step."""
    x_m, y_m = drone.x_m - obstacle.x_m, drone.y_m - obstacle.y_m
    back_x_m = (obstacle.vx_m_s - drone.vx_m_s) * STEP_S
    back_y_m = (obstacle.vy_m_s - drone.vy_m_s) * STEP_S
    # The offset r + s b, for s from 0 to 1, is shortest at s = −r·b / |b|².
    share = -(x_m * back_x_m + y_m * back_y_m) / (back_x_m**2 + back_y_m**2 + _ROUNDING)
    share = clip(share, 0.0, 1.0)
    nearest_m2 = (x_m + share * back_x_m) ** 2 + (y_m + share * back_y_m) ** 2
    before = obstacle.touching
    obstacle.touching = nearest_m2 < POLE_HIT_M**2 and drone.z_m < obstacle.pole_m
    return obstacle.touching and not before
