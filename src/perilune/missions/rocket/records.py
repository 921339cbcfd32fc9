"""The rocket's state and parameters.

World axes are inertial and centred on the planet. At lift-off x points up through the launch site
and y downrange; z is the normal of the goal's plane. The body's x axis is its nose. For a landing,
the site is the pad. Altitudes are above the site.
"""

import math
from typing import Annotated, NamedTuple

from perilune.missions.rocket.config import MAX_STAGES
from perilune.physics.rigid_body import Rotor
from perilune.physics.vectors import Stored
from perilune.sim.records import Array, Record

AIR_POINTS, CURVE_POINTS, DRAG_POINTS = 2048, 2048, 4096
ACTUATORS = 7  # see `actuators.Commands`
GOALS = ("orbit", "landing", "apogee")
ORBIT, LANDING, APOGEE = range(len(GOALS))


class Sensor(NamedTuple):
    keys: tuple[str, ...]  # for each axis, how its dispersions' names begin
    axes: tuple[str, ...]
    planar_axes: tuple[int, ...]
    unit: str
    in_si: float = 1.0


DEGREE_RAD = math.pi / 180
SENSORS = (
    Sensor(("altitude", *["position"] * 2), ("altitude", "downrange", "crossrange"), (0, 1), "m"),
    Sensor(
        ("speed",) * 3, ("vertical_speed", "downrange_speed", "crossrange_speed"), (0, 1), "m_s"
    ),
    Sensor(("attitude",) * 3, ("roll", "yaw", "pitch"), (2,), "deg", DEGREE_RAD),
    Sensor(("turn_rate",) * 3, ("roll_rate", "yaw_rate", "pitch_rate"), (2,), "deg_s", DEGREE_RAD),
    Sensor(("acceleration",), ("acceleration",), (0,), "m_s2"),
)
POSITION, VELOCITY, ATTITUDE, SPIN, ACCELERATION = range(len(SENSORS))
BySensor = Annotated[Array, float, len(SENSORS), 3]
ByActuator = Annotated[Array, float, ACTUATORS]


class StageParams(Record):
    dry_kg: float  # of this stage and those above it
    upper_kg: float  # the propellant of those above it, and the payload
    propellant_kg: float
    thrust_n: float
    flow_kg_s: float
    curve_s: float  # how long its motor burns, or 0 for a steady engine
    nozzle_m2: float
    min_throttle: float
    ignition_delay_s: float
    length_m: float


class Spreads(Record):
    thrust: float
    dry_mass: float
    goal_altitude_m: float
    azimuth_rad: float
    misalignment_rad: float
    wind_m_s: float
    gust_m_s: float
    drag: float
    start_m: Stored  # up, downrange and crossrange
    start_m_s: Stored
    tilt_rad: float
    lag_s: float
    actuator_rate: float
    noise: BySensor
    bias: BySensor


class Braking(Record):
    """The air brakes, and what their computer takes for granted."""

    area_m2: float
    time_s: float  # to open fully
    lockout_s: float
    burnout_s: float
    shut_per_m: float  # in a coast, deceleration over speed squared, in the air of the site
    open_per_m: float
    scale_height_m: float
    altitude_noise_m: float
    acceleration_noise_m_s2: float


class Params(Record):
    goal: int
    radius_m: float  # at the site
    mu_m3_s2: float
    planet_spin_rad_s: float
    latitude_rad: float
    azimuth_rad: float
    rail_m: float
    rail_tilt_rad: float
    start_m: Stored  # of a landing: up, downrange and crossrange
    start_m_s: Stored
    starts_upright: bool

    planar: bool
    has_air: bool
    throttles: bool
    basic_senses: bool
    noisy: bool
    slow_actuators: bool
    decision_s: float
    deadline_s: float
    usual_s: float  # estimates of the nominal flight, which scale the observations
    usual_m: float
    usual_m_s: float

    goal_altitude_m: float
    goal_speed_m_s: float  # 0 for that of a circle
    goal_climb_m_s: float
    altitude_tolerance_m: float
    climb_tolerance_m_s: float
    pad_radius_m: float
    touchdown_m_s: float
    touchdown_tilt_rad: float
    spreads: Spreads

    diameter_m: float
    area_m2: float
    normal_force_per_rad: float
    pressure_centre_m: float
    damping_m4: float  # the fins' area, times their slope and the square of their lever
    gimbal_sin: float
    turn_torque_n_m: float
    roll_torque_n_m: float
    full_turn_rad_s2: float  # what a steering action of 1, or an autopilot, asks for at most
    response_s: float  # of a lander's autopilot
    max_dynamic_pa: float
    lag_s: float
    actuator_rates: ByActuator
    braking: Braking
    stage_count: int
    stages: Annotated[Array, StageParams.dtype, MAX_STAGES]
    delivered: Annotated[Array, float, MAX_STAGES, CURVE_POINTS]  # shares of a motor's impulse

    drag_points: int
    drag: Annotated[Array, float, DRAG_POINTS, 2]  # Mach number, coefficient
    thick_air_m: float  # below this, substeps are shorter
    air_points_per_m: float
    air: Annotated[Array, float, AIR_POINTS, 2]  # log density, speed of sound


class Outlook(Record):
    """What is left to do. See `orbit/outlook.py`; a landing uses the first two."""

    to_go_m_s: float
    to_go_s: float
    ahead_m_s: float
    climb_m_s: float
    climb_miss_m: float
    side_m_s: float
    side_miss_m: float


class Turning(Record):
    """At the last decision, in body axes."""

    spin_rad_s: Stored
    expected_rad_s2: Stored  # from its commands


class Estimate(Record):
    """The altitude filter's. See `apogee/estimator.py`."""

    altitude_m: float
    climb_m_s: float
    bias_m_s2: float  # of the accelerometer
    covariance: Annotated[Array, float, 6]  # of those three: the upper triangle, by rows
    brakes: float  # where the commands so far should have brought them


class State(Record):
    """Checkpoints hold its bytes, so fields are only ever added at the end."""

    time_s: float
    position_m: Stored
    velocity_m_s: Stored
    rotor: Rotor
    stage: int
    propellant_kg: float  # left in this stage
    wait_s: float  # until it ignites

    # Held through a substep, or longer.
    throttle: float
    gimbal_y: float  # the sines of the thrust's deflection toward the body's y and z
    gimbal_z: float
    thruster_n_m: Stored
    gust_ahead_m_s: float
    gust_side_m_s: float

    # This episode's draws.
    thrust_factor: float
    dry_mass_factor: float
    goal_altitude_m: float
    goal_speed_m_s: float
    azimuth_rad: float
    planet_spin_rad_s: Stored
    misalignment_y: float
    misalignment_z: float
    wind_ahead_m_s: float
    wind_side_m_s: float

    # The task's books.
    lifted: bool
    burnt_kg: float
    delta_v_m_s: float
    dynamic_pa: float
    peak_dynamic_pa: float
    felt_m_s: float  # what an accelerometer along the nose has added up in this decision
    peak_mach: float
    rail_exit_m_s: float
    outlook: Outlook

    # More draws.
    drag_excess: float
    start_up_m: float  # a landing's start, less the one in the file
    start_ahead_m: float
    start_side_m: float
    start_up_m_s: float
    start_ahead_m_s: float
    start_side_m_s: float
    tilt_ahead_rad: float
    tilt_side_rad: float
    lag_s: float
    rate_factor: float
    sensor_biases: BySensor

    # Held through a decision.
    sensor_errors: BySensor
    position_error_m: Stored  # the first two of those, in world axes
    velocity_error_m_s: Stored

    # Actuators that take time, and motors.
    asked: ByActuator
    reached: ByActuator
    acting: ByActuator  # their means over the substep
    brakes: float
    ignition_s: float  # of this stage
    curve: float  # the motor's thrust over the substep, as a share of its mean

    # What the flight computer keeps.
    turning: Turning
    estimate: Estimate
