"""A game's state and params, and the arena's fixed measures."""

import math
from enum import IntEnum
from typing import Annotated

from perilune.missions.herding.settings import MAX_OBSTACLES, MAX_ROBOTS
from perilune.sim.random import Stream
from perilune.sim.records import Array, Record

STEP_S = 0.1
HALF_SIDE_M = 10.0  # the goal is the edge at +y

ROBOT_RADIUS_M, ROBOT_TOP_M, ROBOT_M_S = 0.17, 0.1, 0.33
CYCLE_S, VEER_EVERY_S = 20.0, 5.0
CYCLE_STEPS, VEER_EVERY_STEPS = round(CYCLE_S / STEP_S), round(VEER_EVERY_S / STEP_S)
REVERSAL_S, TAP_TURN_S, VEER_S = 2.15, 0.54, 0.85
TAP_TURN_RAD, MAX_VEER_RAD = math.radians(45), math.radians(20)

ORBIT_M, POLE_RADIUS_M, POLE_HEIGHTS_M = 5.0, 0.05, (1.0, 2.0)

DRONE_RADIUS_M = 0.35
TAP_REACH_M, TAP_HEIGHT_M, TAP_M_S = 0.15, ROBOT_TOP_M + 0.1, 0.5
REARM_HEIGHT_M = ROBOT_TOP_M + 0.3
BUMP_M = DRONE_RADIUS_M + ROBOT_RADIUS_M  # between the centres of the drone and a robot it touches
POLE_HIT_M = DRONE_RADIUS_M + POLE_RADIUS_M
LAST_POLE_HIT = 2  # it ends the game


class Status(IntEnum):
    IN_PLAY = 0
    HOME = 1
    LOST = 2


class Order(IntEnum):
    """What the autopilot is doing."""

    WAYPOINT = 0
    TAP = 1
    BLOCK = 2  # land in the robot's path
    FOLLOW = 3  # the tap or the block is done


class Robot(Record):
    status: int
    x_m: float
    y_m: float
    heading_rad: float
    cos: float
    sin: float
    turn_rad: float  # still to turn on the spot, clockwise
    turn_rad_s: float
    reversal_waits: bool
    veer_left_s: float
    veer_rad_s: float


class Obstacle(Record):
    x_m: float
    y_m: float
    vx_m_s: float
    vy_m_s: float
    pole_m: float
    touching: bool  # its pole and the drone


class Drone(Record):
    x_m: float
    y_m: float
    z_m: float
    vx_m_s: float
    vy_m_s: float
    vz_m_s: float
    ax_m_s2: float
    ay_m_s2: float
    armed: bool  # it has risen since its last tap
    wait_s: float  # until it may tap again


class Target(Record):
    order: int
    robot: int
    x_m: float
    y_m: float
    z_m: float


class State(Record):
    steps: int
    home: int
    lost: int
    enough_home_steps: int  # 0 until then
    pole_hits: int
    taps: int
    blocks: int
    noise_seed: int
    noise: Stream  # apart from the game's own, so that noise changes no robot's path
    drone: Drone
    target: Target
    obstacles: Annotated[Array, Obstacle, MAX_OBSTACLES]
    robots: Annotated[Array, Robot, MAX_ROBOTS]


class DroneLimits(Record):
    speed_m_s: float
    acceleration_m_s2: float
    climb_m_s: float
    ceiling_m: float
    tap_wait_s: float


class RewardWeights(Record):
    home: float
    lost: float
    pole: float
    haste: float
    motion: float
    clustering: float
    place: float
    heading: float
    clustering_reference_m2: float
    heading_flips: bool  # else its factor is linear


class OnboardParams(Record):
    """What the autopilot, the estimates in the observation and the scripted pilots go by."""

    limits: DroneLimits
    fraction: float
    avoids_poles: bool


class Params(Record):
    robots: int
    obstacles: int
    needed: int
    deadline_steps: int
    limits: DroneLimits
    by_waypoint: bool
    position_noise_m: float
    velocity_noise_m_s: float
    heading_noise_rad: float
    weights: RewardWeights
    onboard: OnboardParams
