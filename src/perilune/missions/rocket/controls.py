"""From an angular acceleration to the gimbal and the thrusters. There is no feedback here.

The thrusters give what they can of it, and the gimbal what it can of the rest. This runs on board.
"""

import math

from perilune.missions.rocket.actuators import Commands
from perilune.missions.rocket.records import Params, Turning
from perilune.missions.rocket.sensors import Engine, Fix
from perilune.missions.rocket.vehicle import inertia_kg_m2, mass_kg
from perilune.physics.rigid_body import Quaternion, to_body
from perilune.physics.scalars import TINY, clip
from perilune.physics.vectors import X_AXIS, Z_AXIS, Vector, cross, read, store, unit
from perilune.sim.compiling import compiled


@compiled
def steering_axes(attitude: Quaternion) -> tuple[Vector, Vector]:
    """In body axes, whatever the roll: those that raise the nose, and swing it toward world z."""
    yaw_axis = unit(cross(X_AXIS, to_body(attitude, Z_AXIS)))
    return cross(X_AXIS, yaw_axis), yaw_axis


@compiled
def _within(y: float, z: float, most: float) -> tuple[float, float]:
    scale = min(1.0, most / (math.sqrt(y * y + z * z) + TINY))
    return y * scale, z * scale


@compiled
def allocate(
    fix: Fix, engine: Engine, memory: Turning, params: Params, wanted_rad_s2: Vector, lowered: float
) -> Commands:
    """`wanted_rad_s2` is in body axes. `lowered` is 0 for full thrust and -1 for the least."""
    stage, wanted = params.stages[engine.stage], wanted_rad_s2
    throttle = 1.0 + lowered * (1.0 - stage.min_throttle)
    inertia = inertia_kg_m2(mass_kg(engine, params), stage.length_m, params.diameter_m)

    roll_n_m = clip(wanted.x * inertia.x, -params.roll_torque_n_m, params.roll_torque_n_m)
    y_n_m, z_n_m = _within(wanted.y * inertia.y, wanted.z * inertia.z, params.turn_torque_n_m)
    lever_n_m = stage.thrust_n * engine.thrust_factor * throttle * stage.length_m / 2 + 1e-9
    gimbal_y, gimbal_z = _within(
        (z_n_m - wanted.z * inertia.z) / lever_n_m,
        (wanted.y * inertia.y - y_n_m) / lever_n_m,
        params.gimbal_sin,
    )
    commands = Commands(throttle, gimbal_y, gimbal_z, roll_n_m, y_n_m, z_n_m, 0.0)
    y_n_m, z_n_m = y_n_m + gimbal_z * lever_n_m, z_n_m - gimbal_y * lever_n_m
    store(memory.spin_rad_s, fix.spin_rad_s)
    store(
        memory.expected_rad_s2, Vector(roll_n_m / inertia.x, y_n_m / inertia.y, z_n_m / inertia.z)
    )
    return commands


@compiled
def disturbance_rad_s2(fix: Fix, memory: Turning, params: Params) -> Vector:
    """In body axes: how the last decision turned the rocket, beyond what its commands should."""
    turned = (fix.spin_rad_s - read(memory.spin_rad_s)) * (1 / params.decision_s)
    return turned - read(memory.expected_rad_s2)
