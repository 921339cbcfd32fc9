"""The rocket's state and parameters.

World axes are inertial and centred on the planet. At lift-off x points up through the launch site
and y downrange; z is the normal of the goal's plane. The body's x axis is its nose.
"""

from typing import Annotated

from perilune.core.records import Array, Record
from perilune.missions.rocket.config import MAX_DRAG_POINTS, MAX_STAGES
from perilune.physics.rigid_body import Rotor
from perilune.physics.vectors import Stored

AIR_POINTS = 2048


class StageParams(Record):
    dry_kg: float  # of this stage and those above it
    upper_kg: float  # the propellant of those above it, and the payload
    propellant_kg: float
    thrust_n: float
    flow_kg_s: float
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


class Params(Record):
    radius_m: float
    mu_m3_s2: float
    planet_spin_rad_s: float
    latitude_rad: float
    azimuth_rad: float

    planar: bool
    has_air: bool
    throttles: bool
    basic_senses: bool
    decision_s: float
    deadline_s: float
    ascent_s: float  # estimates from the pad, which scale the observations
    ascent_m_s: float

    goal_altitude_m: float
    goal_speed_m_s: float  # 0 for that of a circle
    goal_climb_m_s: float
    altitude_tolerance_m: float
    climb_tolerance_m_s: float
    spreads: Spreads

    diameter_m: float
    area_m2: float
    normal_force_per_rad: float
    pressure_centre_m: float
    gimbal_sin: float
    turn_torque_n_m: float
    roll_torque_n_m: float
    full_turn_rad_s2: float  # what a steering action of 1 asks for
    max_dynamic_pa: float
    stage_count: int
    stages: Annotated[Array, StageParams.dtype, MAX_STAGES]

    drag_points: int
    drag: Annotated[Array, float, MAX_DRAG_POINTS, 2]  # Mach number, coefficient
    thick_air_m: float  # below this, substeps are shorter
    air_points_per_m: float
    air: Annotated[Array, float, AIR_POINTS, 2]  # log density, speed of sound


class Outlook(Record):
    """What is left to do. See `outlook.py`."""

    to_go_m_s: float
    to_go_s: float
    ahead_m_s: float
    climb_m_s: float
    climb_miss_m: float
    side_m_s: float
    side_miss_m: float


class State(Record):
    time_s: float
    position_m: Stored
    velocity_m_s: Stored
    rotor: Rotor
    stage: int
    propellant_kg: float  # left in this stage
    wait_s: float  # until it ignites

    # Held through a decision.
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
    disturbance_rad_s2: Stored  # in body axes: how the last decision turned it, beyond its command
    outlook: Outlook
