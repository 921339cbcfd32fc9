"""The model's state and parameters. Each goal's records extend these.

World axes are inertial and centred on the planet. At lift-off x points up through the launch site
and y downrange; z is the normal of the goal's plane. The body's x axis is its nose. For a landing,
the site is the pad. Altitudes are above the site.
"""

import math
from typing import Annotated, Any, NamedTuple

from perilune.missions.rocket.model.settings import MAX_STAGES
from perilune.physics.rigid_body import Rotor
from perilune.physics.vectors import Stored
from perilune.sim.records import Array, Record

AIR_POINTS, CURVE_POINTS, DRAG_POINTS = 2048, 2048, 4096
ACTUATORS = 7  # see `actuators.Commands`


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
ByActuator = Annotated[Any, float, ACTUATORS]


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


class VehicleParams(Record):
    """The figures that a flight computer holds a copy of."""

    stage_count: int
    stages: Annotated[Array, StageParams.dtype, MAX_STAGES]
    diameter_m: float
    area_m2: float
    gimbal_sin: float
    turn_torque_n_m: float  # of the thrusters
    roll_torque_n_m: float


class DragTable(Record):
    points: int
    rows: Annotated[Array, float, DRAG_POINTS, 2]  # Mach number, coefficient


class AirTable(Record):
    thick_m: float  # above this, the air hardly matters
    points_per_m: float
    rows: Annotated[Array, float, AIR_POINTS, 2]  # log density, speed of sound


class Spreads(Record):
    """The sizes of the dispersions that every goal has."""

    thrust: float
    dry_mass: float
    drag: float
    misalignment_rad: float
    azimuth_rad: float
    tilt_rad: float
    wind_m_s: float
    gust_m_s: float
    lag_s: float
    actuator_rate: float
    erring_count: int  # of the sensors' axes that have a noise or a bias
    erring: Annotated[Array, int, 3 * len(SENSORS), 2]  # each one's sensor and axis
    noise: BySensor
    bias: BySensor


class Params(Record):
    """The world. What the controller believes is apart from it, in each goal's `onboard`."""

    planar: bool
    deadline_s: float

    radius_m: float  # at the site
    mu_m3_s2: float
    planet_spin_rad_s: float
    has_air: bool
    air: AirTable

    latitude_rad: float
    azimuth_rad: float
    rail_m: float  # 0 for none
    rail_tilt_rad: float

    vehicle: VehicleParams
    delivered: Annotated[Array, float, MAX_STAGES, CURVE_POINTS]  # shares of a motor's impulse
    drag: DragTable
    brake_area_m2: float
    normal_force_per_rad: float
    pressure_centre_m: float
    damping_m4: float  # the fins' area, times their slope and the square of their lever

    slow_actuators: bool
    lag_s: float
    actuator_rates: ByActuator

    spreads: Spreads


class State(Record):
    time_s: float
    position_m: Stored
    velocity_m_s: Stored
    rotor: Rotor
    lifted: bool  # off the pad, and past the rail's end

    stage: int
    propellant_kg: float  # left in this stage
    wait_s: float  # until it ignites
    ignition_s: float  # when it does, or did

    # Sampled for the episode.
    thrust_factor: float
    dry_mass_factor: float
    drag_excess: float
    misalignment_y: float
    misalignment_z: float
    azimuth_rad: float
    planet_spin_rad_s: Stored
    tilt_ahead_rad: float
    tilt_side_rad: float
    pad_roll_rad: float
    wind_ahead_m_s: float
    wind_side_m_s: float
    lag_s: float
    rate_factor: float
    sensor_biases: BySensor

    # Sampled for each decision.
    gust_ahead_m_s: float
    gust_side_m_s: float
    sensor_errors: BySensor
    position_error_m: Stored  # the first two of those, in world axes
    velocity_error_m_s: Stored

    # Of actuators that take time.
    asked: ByActuator
    reached: ByActuator
    acting: ByActuator  # their means over the substep

    # Held through a substep.
    throttle: float
    gimbal_y: float  # the sines of the thrust's deflection toward the body's y and z
    gimbal_z: float
    thruster_n_m: Stored
    brakes: float
    curve: float  # the motor's thrust, as a share of its mean

    # Measured on the way.
    burnt_kg: float
    delta_v_m_s: float
    felt_m_s: float  # what an accelerometer along the nose has added up in this decision
    dynamic_pa: float
    peak_dynamic_pa: float
    peak_mach: float
    rail_exit_m_s: float
