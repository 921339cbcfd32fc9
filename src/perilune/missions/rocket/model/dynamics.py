"""The rocket's flight in six degrees of freedom, by Runge-Kutta substeps that end at each event."""

import math
from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple

from perilune.missions.rocket.model import actuators, dispersions, forces, sensors, vehicle
from perilune.missions.rocket.model.actuators import Commands, throttle_of
from perilune.missions.rocket.model.records import Params, State
from perilune.physics import atmosphere, rigid_body
from perilune.physics.rigid_body import RUNGE_KUTTA, Quaternion, attitude_of, to_body, to_world
from perilune.physics.scalars import TINY
from perilune.physics.vectors import X_AXIS, ZERO, Vector, cross, dot, norm, read, unit
from perilune.sim.compiling import compiled
from perilune.sim.random import Stream

MAX_SUBSTEP_S, MAX_AIR_SUBSTEP_S = 2.0, 0.5
MAX_SUBSTEP_RAD = 0.25  # of turning, or of the phase of the weathercock's swing
MAX_SUBSTEP_MASS = 0.05  # the share of the mass that is burnt
MIN_SUBSTEP_S = 1e-3
NEAR_GROUND_SUBSTEP_S = 0.02  # on a rail, and at touch-down
CURVE_SUBSTEPS = 30  # in a motor's burn
STEERING_SUBSTEPS = 3  # in a decision, where the actuators that steer take time
ENDING_PASSES = 3  # to find the moment at which the flight ends
ON_PAD_M = 1e-6

pressure_pa = compiled(atmosphere.pressure_pa)


class Event(IntEnum):
    NONE = 0
    ENDING = 1  # the goal's own
    GROUND = 2


class Motion(NamedTuple):
    """What is integrated, or its rate of change."""

    position_m: Vector
    velocity_m_s: Vector
    attitude: Quaternion
    spin_rad_s: Vector
    delta_v_m_s: float
    felt_m_s: float


PastEnding = Callable[[Any, Any, Motion], float]
"""A goal's (state, params, motion) -> a margin. The flight ends when it rises through zero."""


@compiled
def _flow_kg_s(state: State, params: Params) -> float:
    if state.wait_s > 0 or state.propellant_kg <= 0:
        return 0.0
    stage = params.vehicle.stages[state.stage]
    # A strong engine empties its tanks sooner. A strong motor gets more from the same grain.
    factor = 1.0 if stage.curve_s > 0 else state.thrust_factor
    return stage.flow_kg_s * factor * throttle_of(state, params)


@compiled
def rates(state: State, params: Params, motion: Motion, mass_kg: float) -> Motion:
    """The equations of motion, under the controls and the wind that the state holds."""
    craft, attitude = params.vehicle, motion.attitude
    stage = craft.stages[state.stage]
    force_n, torque_n_m = ZERO, read(state.thruster_n_m)  # in body axes
    ambient_pa = 0.0
    if params.has_air:
        radius_m = norm(motion.position_m)
        density, sound_m_s = vehicle.air_at(params.air, radius_m - params.radius_m)
        up = motion.position_m * (1 / radius_m)
        flow = to_body(
            attitude, vehicle.air_velocity_m_s(state, motion.position_m, motion.velocity_m_s, up)
        )
        airspeed_m_s, ambient_pa = norm(flow), pressure_pa(density, sound_m_s)
        body_m2 = craft.area_m2 * vehicle.drag_coefficient(params.drag, airspeed_m_s / sound_m_s)
        drag_m2 = (body_m2 + state.brakes * params.brake_area_m2) * (1 + state.drag_excess)
        slope_m2 = craft.area_m2 * params.normal_force_per_rad
        normal_n = forces.normal_force_n(density, airspeed_m_s, flow, X_AXIS, slope_m2)
        force_n = forces.drag_n(density, airspeed_m_s, flow, drag_m2) + normal_n
        torque_n_m = torque_n_m + cross(X_AXIS * params.pressure_centre_m, normal_n)
        if params.damping_m4 > 0:
            spin = motion.spin_rad_s
            torque_n_m += forces.damping_n_m(density, airspeed_m_s, spin, params.damping_m4)

    thrust_n = 0.0
    if _flow_kg_s(state, params) > 0:
        vacuum_n = stage.thrust_n * state.thrust_factor
        thrust_n = max(
            forces.thrust_n(vacuum_n, throttle_of(state, params), stage.nozzle_m2, ambient_pa), 0.0
        )
        y, z = state.gimbal_y + state.misalignment_y, state.gimbal_z + state.misalignment_z
        push_n = Vector(math.sqrt(1 - y * y - z * z), y, z) * thrust_n
        force_n = force_n + push_n
        torque_n_m = torque_n_m + cross(X_AXIS * (-stage.length_m / 2), push_n)

    inertia = vehicle.inertia_kg_m2(mass_kg, stage.length_m, craft.diameter_m)
    gravity_m_s2 = forces.gravity_m_s2(params.mu_m3_s2, motion.position_m)
    felt_m_s2 = force_n * (1 / mass_kg)
    if params.rail_m > 0 and not state.lifted:  # the rail bears all but what acts along it
        weight_m_s2, torque_n_m = to_body(attitude, gravity_m_s2), ZERO
        resting = norm(motion.position_m) < params.radius_m + ON_PAD_M
        along_m_s2 = max(felt_m_s2.x, -weight_m_s2.x) if resting else felt_m_s2.x
        felt_m_s2 = Vector(along_m_s2, -weight_m_s2.y, -weight_m_s2.z)
    return Motion(
        motion.velocity_m_s,
        gravity_m_s2 + to_world(attitude, felt_m_s2),
        rigid_body.attitude_rate(attitude, motion.spin_rad_s),
        rigid_body.spin_rate(inertia, motion.spin_rad_s, torque_n_m),
        thrust_n / mass_kg,
        felt_m_s2.x,
    )


@compiled
def _moved(motion: Motion, rate: Motion, time_s: float) -> Motion:
    return Motion(
        motion.position_m + rate.position_m * time_s,
        motion.velocity_m_s + rate.velocity_m_s * time_s,
        rigid_body.moved(motion.attitude, rate.attitude, time_s),
        motion.spin_rad_s + rate.spin_rad_s * time_s,
        motion.delta_v_m_s + rate.delta_v_m_s * time_s,
        motion.felt_m_s + rate.felt_m_s * time_s,
    )


@compiled
def _motion_of(state: State) -> Motion:
    rotor = state.rotor
    return Motion(
        read(state.position_m),
        read(state.velocity_m_s),
        attitude_of(rotor),
        read(rotor.spin_rad_s),
        state.delta_v_m_s,
        state.felt_m_s,
    )


@compiled
def _after(state: State, params: Params, time_s: float) -> Motion:
    start = trial = end = _motion_of(state)
    mass_kg = vehicle.mass_kg(state, params.vehicle)
    burnt_kg = _flow_kg_s(state, params) * time_s
    reached = 0.0
    for reach, weight in RUNGE_KUTTA:
        rate = rates(state, params, trial, mass_kg - reached * burnt_kg)
        end = _moved(end, rate, weight * time_s)
        trial = _moved(start, rate, reach * time_s)
        reached = reach
    return end


@compiled
def _accurate_s(state: State, params: Params, left_s: float, period_s: float) -> float:
    """An even part of the time that is left, short enough to be accurate."""
    craft, position_m = params.vehicle, read(state.position_m)
    stage, altitude_m = craft.stages[state.stage], norm(position_m) - params.radius_m
    mass_kg, flow_kg_s = vehicle.mass_kg(state, craft), _flow_kg_s(state, params)
    normal_n = state.dynamic_pa * craft.area_m2 * params.normal_force_per_rad
    inertia = vehicle.inertia_kg_m2(mass_kg, stage.length_m, craft.diameter_m)
    swing_squared = normal_n * abs(params.pressure_centre_m) / inertia.y
    spin = read(state.rotor.spin_rad_s)
    per_s = max(math.sqrt(dot(spin, spin) + swing_squared) / MAX_SUBSTEP_RAD, 1 / MAX_SUBSTEP_S)
    per_s = max(per_s, flow_kg_s / (mass_kg * MAX_SUBSTEP_MASS))
    if params.has_air and altitude_m < params.air.thick_m:
        per_s = max(per_s, 1 / MAX_AIR_SUBSTEP_S)
    if stage.curve_s > 0 and state.propellant_kg > 0 and state.wait_s == 0:
        per_s = max(per_s, CURVE_SUBSTEPS / stage.curve_s)
    if params.rail_m > 0 and not state.lifted:
        per_s = max(per_s, 1 / NEAR_GROUND_SUBSTEP_S)
    if params.slow_actuators and craft.gimbal_sin + craft.turn_torque_n_m > 0:
        per_s = max(per_s, STEERING_SUBSTEPS / period_s)
    even_s = left_s / max(math.ceil(left_s * min(per_s, 1 / MIN_SUBSTEP_S) - 1e-9), 1)
    sink_m_s = -dot(position_m, read(state.velocity_m_s)) / (params.radius_m + altitude_m)
    if state.lifted and altitude_m < sink_m_s * even_s:  # or a dip could fall between substeps
        return min(even_s, max(altitude_m / sink_m_s, NEAR_GROUND_SUBSTEP_S))
    return even_s


@compiled
def _begin_substep(state: State, params: Params, left_s: float, period_s: float) -> float:
    """Set the actuators and the motor. Returns its length, which ends at ignition or burn-out."""
    stage = params.vehicle.stages[state.stage]
    time_s, curve_s = _accurate_s(state, params, left_s, period_s), stage.curve_s
    if state.wait_s > 0:
        time_s = min(time_s, state.wait_s)
    elif curve_s > 0 and state.propellant_kg > 0:
        # Its mean thrust over the substep gives the curve's impulse, whatever lies between.
        since_s = state.time_s - state.ignition_s
        time_s = min(time_s, max(curve_s - since_s, TINY))
        left = state.propellant_kg / stage.propellant_kg
        share = vehicle.delivered(params, state.stage, since_s + time_s) - (1 - left)
        state.curve = max(share, 0.0) * curve_s / time_s
    if params.slow_actuators:
        actuators.move(state, params, time_s)
    flow_kg_s = _flow_kg_s(state, params)
    return min(time_s, state.propellant_kg / flow_kg_s) if flow_kg_s > 0 else time_s


@compiled
def tilted(ahead_rad: float, side_rad: float) -> Vector:
    """The x axis, tilted toward y and z."""
    tilt_rad = math.sqrt(ahead_rad * ahead_rad + side_rad * side_rad + TINY)
    per_rad = math.sin(tilt_rad) / tilt_rad
    return Vector(math.cos(tilt_rad), ahead_rad * per_rad, side_rad * per_rad)


@compiled
def stand_on_pad(state: State, params: Params) -> None:
    """At rest on the launch site, which the planet has carried on since lift-off."""
    position_m = to_world(
        vehicle.planet_turn(read(state.planet_spin_rad_s), state.time_s), X_AXIS * params.radius_m
    )
    state.position_m = position_m
    state.velocity_m_s = vehicle.carried_m_s(state, position_m)
    roll = Quaternion(math.cos(state.pad_roll_rad / 2), X_AXIS * math.sin(state.pad_roll_rad / 2))
    nose = tilted(params.rail_tilt_rad + state.tilt_ahead_rad, state.tilt_side_rad)
    rigid_body.set_attitude(state.rotor, rigid_body.composed(rigid_body.facing(nose), roll))
    state.rotor.spin_rad_s = ZERO


@compiled
def _accept(state: State, params: Params, motion: Motion, time_s: float) -> None:
    burnt_kg = min(_flow_kg_s(state, params) * time_s, state.propellant_kg)
    state.time_s, state.wait_s = state.time_s + time_s, max(state.wait_s - time_s, 0.0)
    state.propellant_kg, state.burnt_kg = state.propellant_kg - burnt_kg, state.burnt_kg + burnt_kg
    state.position_m = motion.position_m
    state.velocity_m_s = motion.velocity_m_s
    rigid_body.set_attitude(state.rotor, motion.attitude)
    state.rotor.spin_rad_s = motion.spin_rad_s
    state.delta_v_m_s, state.felt_m_s = motion.delta_v_m_s, motion.felt_m_s
    if params.has_air:
        radius_m = norm(motion.position_m)
        flow = vehicle.air_velocity_m_s(
            state, motion.position_m, motion.velocity_m_s, motion.position_m * (1 / radius_m)
        )
        density, sound_m_s = vehicle.air_at(params.air, radius_m - params.radius_m)
        state.dynamic_pa = forces.dynamic_pa(density, flow)
        state.peak_mach = max(state.peak_mach, norm(flow) / sound_m_s)
        state.peak_dynamic_pa = max(state.peak_dynamic_pa, state.dynamic_pa)


@compiled
def _leave_pad(state: State, params: Params) -> None:
    position_m = read(state.position_m)
    nose = to_world(attitude_of(state.rotor), X_AXIS)
    altitude_m = norm(position_m) - params.radius_m
    if altitude_m > params.rail_m * dot(nose, unit(position_m)):
        state.lifted = True
        speed_m_s = norm(read(state.velocity_m_s) - vehicle.carried_m_s(state, position_m))
        # Less what it has gained since the rail's end, at a steady acceleration.
        state.rail_exit_m_s = speed_m_s * math.sqrt(params.rail_m * nose.x / altitude_m)
    elif altitude_m <= 0:
        stand_on_pad(state, params)


@compiled
def _stage_if_empty(state: State, params: Params) -> None:
    craft = params.vehicle
    if state.propellant_kg > 1e-12 * craft.stages[state.stage].propellant_kg:
        return
    state.propellant_kg = 0.0
    if state.stage + 1 < craft.stage_count:
        state.stage += 1
        state.propellant_kg = craft.stages[state.stage].propellant_kg
        state.wait_s = craft.stages[state.stage].ignition_delay_s
        state.ignition_s = state.time_s + state.wait_s


@compiled
def disturb(state: State, params: Params, stream: Stream, since_s: float) -> None:
    """Sample the gust and the sensors' errors that hold until the next decision."""
    dispersions.blow(state, params, stream, since_s)
    sensors.sample(state, params, stream)


@compiled
def fly(
    state: State, params: Params, commands: Commands, period_s: float, past_ending: PastEnding
) -> Event:
    """Fly one decision, unless the goal's ending or the ground comes first."""
    actuators.ask(state, params, commands)
    left_s, state.felt_m_s = period_s, 0.0
    while left_s > 1e-12:
        time_s, ending = _begin_substep(state, params, left_s, period_s), False
        for attempt in range(ENDING_PASSES + 1):  # once, unless the ending falls in this substep
            motion = _after(state, params, time_s)
            past = past_ending(state, params, motion)
            ending |= past >= 0
            if not ending or attempt == ENDING_PASSES:
                break
            short = max(-past_ending(state, params, _motion_of(state)), 0.0)
            time_s *= short / (short + past + TINY)
        _accept(state, params, motion, time_s)
        left_s -= time_s
        if ending:
            return Event.ENDING

        if not state.lifted:
            _leave_pad(state, params)
        elif norm(motion.position_m) <= params.radius_m:
            return Event.GROUND
        _stage_if_empty(state, params)
    return Event.NONE
