"""What the rocket knows of its own state: the truth, with each sensor's bias and noise.

Whatever is computed from a `Fix` or an `Engine` also runs on board; see `sim.onboard`.
"""

from typing import NamedTuple

import numpy as np

from perilune.missions.rocket.model import vehicle
from perilune.missions.rocket.model.records import (
    ACCELERATION,
    ATTITUDE,
    POSITION,
    SPIN,
    VELOCITY,
    Params,
    State,
    VehicleParams,
)
from perilune.physics import rigid_body
from perilune.physics.rigid_body import Quaternion, to_body, to_world
from perilune.physics.scalars import TINY
from perilune.physics.vectors import X_AXIS, Vector, norm, read, unit
from perilune.sim.compiling import compiled
from perilune.sim.observation import Observation
from perilune.sim.random import Stream, normal

LIMIT = 20.0  # observations are clipped to this
LEAST_THRUST_FACTOR = 0.1  # that is reported, since guidance divides by it


class Fix(NamedTuple):
    """The navigation state, in world axes or, after `over_ground`, in those of the site."""

    time_s: float
    position_m: Vector
    velocity_m_s: Vector
    attitude: Quaternion
    spin_rad_s: Vector  # in body axes
    air_m_s: Vector  # the velocity through the air
    dynamic_pa: float


class Engine(NamedTuple):
    """What the mass and the thrust follow from, named as in `State`."""

    stage: int
    propellant_kg: float
    wait_s: float
    thrust_factor: float
    dry_mass_factor: float


NOTES = {
    "time_s": "since the start of the flight",
    "attitude": "a unit quaternion that turns body axes (x is the nose) into those of position_m",
    "spin_rad_s": "in body axes",
    "air_m_s": "the velocity through the air, in the axes of position_m",
    "dynamic_pa": "the dynamic pressure; 0 without air",
    "stage": "the one that burns or waits to, from 0",
    "propellant_kg": "left in this stage",
    "wait_s": "until this stage ignites",
    "thrust_factor": "the engine's thrust over its rated thrust; 1 if unknown",
    "dry_mass_factor": "the dry mass over that in the vehicle file; 1 if unknown",
    "throttle": "a share of full thrust",
    "gimbal_y": "the sine of the thrust's deflection toward body y",
    "gimbal_z": "the sine of the thrust's deflection toward body z",
    "torque_x_n_m": "of the thrusters, about body x; likewise y and z",
    "brakes": "always 0",
}


@compiled
def sample(state: State, params: Params, stream: Stream) -> None:
    """Sample the errors that hold until the next decision."""
    most, errors = params.spreads, state.sensor_errors
    if most.erring_count == 0:
        return
    for index in range(most.erring_count):
        sensor, axis = most.erring[index, 0], most.erring[index, 1]
        errors[sensor, axis] = state.sensor_biases[sensor, axis]
        if most.noise[sensor, axis] > 0:
            errors[sensor, axis] += most.noise[sensor, axis] * normal(stream)
    up, ahead, side = vehicle.local_axes(read(state.position_m))
    off_m, off_m_s = read(errors[POSITION]), read(errors[VELOCITY])
    state.position_error_m = up * off_m.x + ahead * off_m.y + side * off_m.z
    state.velocity_error_m_s = up * off_m_s.x + ahead * off_m_s.y + side * off_m_s.z


@compiled
def _fix(state: State, erring: float) -> Fix:
    position_m = read(state.position_m) + read(state.position_error_m) * erring
    velocity_m_s = read(state.velocity_m_s) + read(state.velocity_error_m_s) * erring
    attitude = rigid_body.attitude_of(state.rotor)
    turn = rigid_body.attitude_rate(attitude, read(state.sensor_errors[ATTITUDE]))
    return Fix(
        state.time_s,
        position_m,
        velocity_m_s,
        rigid_body.moved(attitude, turn, erring),
        read(state.rotor.spin_rad_s) + read(state.sensor_errors[SPIN]) * erring,
        vehicle.air_velocity_m_s(state, position_m, velocity_m_s, unit(position_m)),
        state.dynamic_pa,
    )


@compiled
def true_fix(state: State) -> Fix:
    return _fix(state, 0.0)


@compiled
def sensed_fix(state: State) -> Fix:
    return _fix(state, 1.0)


@compiled
def sensed_engine(state: State, params: Params, rated: VehicleParams) -> Engine:
    """The factors are over the figures that the controller holds, which may not be the vehicle's.

    The thrust is known from the accelerometer, so it shares that one's error.
    """
    stage = min(state.stage, rated.stage_count - 1)
    true, held = params.vehicle.stages[state.stage], rated.stages[stage]
    error_n = state.sensor_errors[ACCELERATION, 0] * vehicle.mass_kg(state, params.vehicle)
    thrust_factor = (true.thrust_n * state.thrust_factor + error_n) / held.thrust_n
    return Engine(
        stage,
        state.propellant_kg,
        state.wait_s,
        max(thrust_factor, LEAST_THRUST_FACTOR),
        true.dry_kg / held.dry_kg * state.dry_mass_factor,
    )


@compiled
def over_ground(fix: Fix, state: State, params: Params) -> Fix:
    """Relative to the site, as the planet carries it on: up, downrange and crossrange.

    The position is the altitude and the distance along the ground. The axes stay level.
    """
    planet = vehicle.planet_turn(read(state.planet_spin_rad_s), state.time_s)
    radius_m = norm(fix.position_m)
    up = to_body(planet, fix.position_m * (1 / radius_m))
    level = rigid_body.composed(planet, rigid_body.normalised(rigid_body.facing(up)))
    sine = np.sqrt(up.y * up.y + up.z * up.z) + TINY
    per_sine_m = params.radius_m * np.arctan2(sine, up.x) / sine
    return Fix(
        fix.time_s,
        Vector(radius_m - params.radius_m, up.y * per_sine_m, up.z * per_sine_m),
        to_body(level, fix.velocity_m_s - vehicle.carried_m_s(state, fix.position_m)),
        rigid_body.composed(Quaternion(-level.w, level.v), fix.attitude),
        fix.spin_rad_s,
        to_body(level, fix.air_m_s),
        fix.dynamic_pa,
    )


@compiled
def true_over_ground(state: State, params: Params) -> Fix:
    return over_ground(true_fix(state), state, params)


@compiled
def put(observation: Observation, name: str, value: float, unit: float, note: str) -> None:
    observation.add(name, value, unit, -LIMIT, LIMIT, note)


@compiled
def nose_of(fix: Fix) -> Vector:
    return to_world(fix.attitude, X_AXIS)
