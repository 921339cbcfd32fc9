"""From an angular acceleration to the gimbal and the thrusters. There is no feedback here.

The thrusters give what they can of it, and the gimbal what it can of the rest. This runs on board.
"""

from perilune.missions.rocket.model.actuators import Commands
from perilune.missions.rocket.model.records import VehicleParams
from perilune.missions.rocket.model.sensors import Engine, Fix
from perilune.missions.rocket.model.vehicle import inertia_kg_m2, mass_kg
from perilune.physics.rigid_body import Quaternion, to_body
from perilune.physics.scalars import clip, within
from perilune.physics.vectors import X_AXIS, Z_AXIS, Stored, Vector, cross, read, unit
from perilune.sim.compiling import compiled
from perilune.sim.records import Record


class SteeringParams(Record):
    """What the computer of any steered rocket believes."""

    planar: bool
    decision_s: float
    deadline_s: float
    radius_m: float  # at the site
    mu_m3_s2: float
    vehicle: VehicleParams
    full_turn_rad_s2: float  # the most that it asks for

    # Estimates of the nominal flight, which scale the observations.
    scale_s: float
    scale_m: float
    scale_m_s: float


class Turning(Record):
    """What it keeps from the last decision, in body axes."""

    spin_rad_s: Stored
    expected_rad_s2: Stored  # from its commands


@compiled
def steering_axes(attitude: Quaternion) -> tuple[Vector, Vector]:
    """In body axes, whatever the roll: those that raise the nose, and swing it toward world z."""
    yaw_axis = unit(cross(X_AXIS, to_body(attitude, Z_AXIS)))
    return cross(X_AXIS, yaw_axis), yaw_axis


@compiled
def allocate(
    fix: Fix,
    engine: Engine,
    memory: Turning,
    craft: VehicleParams,
    wanted_rad_s2: Vector,
    lowered: float,
) -> Commands:
    """`wanted_rad_s2` is in body axes. `lowered` is 0 for full thrust and -1 for the least."""
    stage, wanted = craft.stages[engine.stage], wanted_rad_s2
    throttle = 1.0 + lowered * (1.0 - stage.min_throttle)
    inertia = inertia_kg_m2(mass_kg(engine, craft), stage.length_m, craft.diameter_m)

    roll_n_m = clip(wanted.x * inertia.x, -craft.roll_torque_n_m, craft.roll_torque_n_m)
    y_n_m, z_n_m = within(wanted.y * inertia.y, wanted.z * inertia.z, craft.turn_torque_n_m)
    lever_n_m = stage.thrust_n * engine.thrust_factor * throttle * stage.length_m / 2 + 1e-9
    gimbal_y, gimbal_z = within(
        (z_n_m - wanted.z * inertia.z) / lever_n_m,
        (wanted.y * inertia.y - y_n_m) / lever_n_m,
        craft.gimbal_sin,
    )
    commands = Commands(throttle, gimbal_y, gimbal_z, roll_n_m, y_n_m, z_n_m, 0.0)
    y_n_m, z_n_m = y_n_m + gimbal_z * lever_n_m, z_n_m - gimbal_y * lever_n_m
    memory.spin_rad_s = fix.spin_rad_s
    memory.expected_rad_s2 = Vector(roll_n_m / inertia.x, y_n_m / inertia.y, z_n_m / inertia.z)
    return commands


@compiled
def disturbance_rad_s2(fix: Fix, memory: Turning, decision_s: float) -> Vector:
    """In body axes: how the last decision turned the rocket, beyond what its commands should."""
    turned = (fix.spin_rad_s - read(memory.spin_rad_s)) * (1 / decision_s)
    return turned - read(memory.expected_rad_s2)
