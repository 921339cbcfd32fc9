"""From an action to the throttle, the gimbal and the thrusters. There is no feedback here.

A steering action asks for an angular acceleration: in pitch, and unless the flight is planar, in
yaw and roll. The thrusters give what they can of it, and the gimbal what it can of the rest.
"""

import math

from perilune.core.compiling import compiled
from perilune.core.records import Array
from perilune.missions.rocket.records import Params, State
from perilune.missions.rocket.vehicle import inertia_kg_m2, mass_kg
from perilune.physics.rigid_body import attitude_of, to_body
from perilune.physics.vectors import X_AXIS, Z_AXIS, Vector, cross, store, unit


@compiled
def steering_axes(state: State) -> tuple[Vector, Vector]:
    """In body axes, whatever the roll: those that raise the nose, and swing it toward world z."""
    yaw_axis = unit(cross(X_AXIS, to_body(attitude_of(state.rotor), Z_AXIS)))
    return cross(X_AXIS, yaw_axis), yaw_axis


@compiled
def throttle_of(state: State, params: Params) -> float:
    """A stage that ignites in mid-decision may not go as low as the last one could."""
    return max(state.throttle, params.stages[state.stage].min_throttle)


@compiled
def _within(y: float, z: float, most: float) -> tuple[float, float]:
    scale = min(1.0, most / (math.sqrt(y * y + z * z) + 1e-300))
    return y * scale, z * scale


@compiled
def command(state: State, params: Params, action: Array) -> Vector:
    """Set the actuators. Returns the angular acceleration that they should give, in body axes."""
    stage = params.stages[state.stage]
    # Best flights burn at full thrust nearly throughout, so the whole upper half means that.
    lowered = min(action[len(action) - 1], 0.0) if params.throttles else 0.0
    state.throttle = 1.0 + lowered * (1.0 - stage.min_throttle)

    pitch_axis, yaw_axis = steering_axes(state)
    wanted = pitch_axis * action[0]
    if not params.planar:
        wanted = wanted + yaw_axis * action[1] + X_AXIS * action[2]
    wanted = wanted * params.full_turn_rad_s2
    inertia = inertia_kg_m2(mass_kg(state, params), stage.length_m, params.diameter_m)

    roll_n_m = min(max(wanted.x * inertia.x, -params.roll_torque_n_m), params.roll_torque_n_m)
    y_n_m, z_n_m = _within(wanted.y * inertia.y, wanted.z * inertia.z, params.turn_torque_n_m)
    store(state.thruster_n_m, Vector(roll_n_m, y_n_m, z_n_m))
    lever_n_m = stage.thrust_n * state.thrust_factor * state.throttle * stage.length_m / 2 + 1e-9
    state.gimbal_y, state.gimbal_z = _within(
        (z_n_m - wanted.z * inertia.z) / lever_n_m,
        (wanted.y * inertia.y - y_n_m) / lever_n_m,
        params.gimbal_sin,
    )
    y_n_m, z_n_m = y_n_m + state.gimbal_z * lever_n_m, z_n_m - state.gimbal_y * lever_n_m
    return Vector(roll_n_m / inertia.x, y_n_m / inertia.y, z_n_m / inertia.z)
