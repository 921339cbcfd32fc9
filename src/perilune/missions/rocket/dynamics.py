"""The rocket's flight in six degrees of freedom, by Runge-Kutta substeps that end at each event."""

import math
from enum import IntEnum
from typing import NamedTuple

from perilune.core.compiling import compiled
from perilune.missions.rocket import forces, vehicle
from perilune.missions.rocket.controls import throttle_of
from perilune.missions.rocket.records import Params, State
from perilune.physics import atmosphere, rigid_body
from perilune.physics.rigid_body import RUNGE_KUTTA, Quaternion, attitude_of, to_body, to_world
from perilune.physics.vectors import X_AXIS, Vector, cross, dot, norm, read, store

MAX_SUBSTEP_S, MAX_AIR_SUBSTEP_S = 2.0, 0.5
MAX_SUBSTEP_RAD = 0.25  # of turning, or of the phase of the weathercock's swing
MAX_SUBSTEP_MASS = 0.05  # the share of the mass that is burnt
MIN_SUBSTEP_S = 1e-3
CUT_OFF_PASSES = 3

pressure_pa = compiled(atmosphere.pressure_pa)


class Event(IntEnum):
    NONE = 0
    CUT_OFF = 1
    GROUND = 2
    EMPTY = 3


class Motion(NamedTuple):
    """What is integrated, or its rate of change."""

    position_m: Vector
    velocity_m_s: Vector
    attitude: Quaternion
    spin_rad_s: Vector
    delta_v_m_s: float


@compiled
def _flow_kg_s(state: State, params: Params) -> float:
    if state.wait_s > 0 or state.propellant_kg <= 0:
        return 0.0
    return params.stages[state.stage].flow_kg_s * state.thrust_factor * throttle_of(state, params)


@compiled
def rates(state: State, params: Params, motion: Motion, mass_kg: float) -> Motion:
    """The equations of motion, under the controls and the wind that the state holds."""
    stage, attitude = params.stages[state.stage], motion.attitude
    force_n, torque_n_m = Vector(0.0, 0.0, 0.0), read(state.thruster_n_m)  # in body axes
    ambient_pa = 0.0
    if params.has_air:
        radius_m = norm(motion.position_m)
        density, sound_m_s = vehicle.air_at(params, radius_m - params.radius_m)
        up = motion.position_m * (1 / radius_m)
        flow = to_body(
            attitude, vehicle.air_velocity_m_s(state, motion.position_m, motion.velocity_m_s, up)
        )
        airspeed_m_s, ambient_pa = norm(flow), pressure_pa(density, sound_m_s)
        drag_m2 = params.area_m2 * vehicle.drag_coefficient(params, airspeed_m_s / sound_m_s)
        slope_m2 = params.area_m2 * params.normal_force_per_rad
        normal_n = forces.normal_force_n(density, airspeed_m_s, flow, X_AXIS, slope_m2)
        force_n = forces.drag_n(density, airspeed_m_s, flow, drag_m2) + normal_n
        torque_n_m = torque_n_m + cross(X_AXIS * params.pressure_centre_m, normal_n)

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

    inertia = vehicle.inertia_kg_m2(mass_kg, stage.length_m, params.diameter_m)
    return Motion(
        motion.velocity_m_s,
        forces.gravity_m_s2(params.mu_m3_s2, motion.position_m)
        + to_world(attitude, force_n * (1 / mass_kg)),
        rigid_body.attitude_rate(attitude, motion.spin_rad_s),
        rigid_body.spin_rate(inertia, motion.spin_rad_s, torque_n_m),
        thrust_n / mass_kg,
    )


@compiled
def _moved(motion: Motion, rate: Motion, time_s: float) -> Motion:
    return Motion(
        motion.position_m + rate.position_m * time_s,
        motion.velocity_m_s + rate.velocity_m_s * time_s,
        rigid_body.moved(motion.attitude, rate.attitude, time_s),
        motion.spin_rad_s + rate.spin_rad_s * time_s,
        motion.delta_v_m_s + rate.delta_v_m_s * time_s,
    )


@compiled
def motion_of(state: State) -> Motion:
    rotor = state.rotor
    return Motion(
        read(state.position_m),
        read(state.velocity_m_s),
        attitude_of(rotor),
        read(rotor.spin_rad_s),
        state.delta_v_m_s,
    )


@compiled
def _after(state: State, params: Params, time_s: float) -> Motion:
    start = trial = end = motion_of(state)
    mass_kg = vehicle.mass_kg(state, params)
    burnt_kg = _flow_kg_s(state, params) * time_s
    reached = 0.0
    for reach, weight in RUNGE_KUTTA:
        rate = rates(state, params, trial, mass_kg - reached * burnt_kg)
        end = _moved(end, rate, weight * time_s)
        trial = _moved(start, rate, reach * time_s)
        reached = reach
    return end


@compiled
def _substep_s(state: State, params: Params, left_s: float) -> float:
    """Short enough to be accurate, and ending at an ignition or a burn-out."""
    stage = params.stages[state.stage]
    mass_kg = vehicle.mass_kg(state, params)
    flow_kg_s = _flow_kg_s(state, params)
    swing_n_m = (
        state.dynamic_pa
        * params.area_m2
        * params.normal_force_per_rad
        * abs(params.pressure_centre_m)
    )
    swing_squared = swing_n_m / vehicle.inertia_kg_m2(mass_kg, stage.length_m, params.diameter_m).y
    spin = read(state.rotor.spin_rad_s)
    per_s = max(math.sqrt(dot(spin, spin) + swing_squared) / MAX_SUBSTEP_RAD, 1 / MAX_SUBSTEP_S)
    per_s = max(per_s, flow_kg_s / (mass_kg * MAX_SUBSTEP_MASS))
    if params.has_air and norm(read(state.position_m)) - params.radius_m < params.thick_air_m:
        per_s = max(per_s, 1 / MAX_AIR_SUBSTEP_S)
    even_s = left_s / max(math.ceil(left_s * min(per_s, 1 / MIN_SUBSTEP_S) - 1e-9), 1)
    if state.wait_s > 0:
        return min(even_s, state.wait_s)
    return min(even_s, state.propellant_kg / flow_kg_s) if flow_kg_s > 0 else even_s


@compiled
def _spare_j_kg(state: State, params: Params, motion: Motion) -> float:
    """Orbital energy beyond the goal's. The engine is cut when this reaches zero."""
    goal_m = Vector(params.radius_m + state.goal_altitude_m, 0.0, 0.0)
    goal_m_s = Vector(params.goal_climb_m_s, state.goal_speed_m_s, 0.0)
    now_j_kg = forces.energy_j_kg(params.mu_m3_s2, motion.position_m, motion.velocity_m_s)
    return now_j_kg - forces.energy_j_kg(params.mu_m3_s2, goal_m, goal_m_s)


@compiled
def stand_on_pad(state: State, params: Params) -> None:
    """Upright and at rest on the launch site, which the planet has carried on since lift-off."""
    spin = read(state.planet_spin_rad_s)
    half_rad = norm(spin) * state.time_s / 2
    carried = Quaternion(math.cos(half_rad), spin * (math.sin(half_rad) / (norm(spin) + 1e-300)))
    position_m = to_world(carried, X_AXIS * params.radius_m)
    store(state.position_m, position_m)
    store(state.velocity_m_s, cross(spin, position_m))
    # Its sides face the compass points, so the launch azimuth rolls it against the goal's plane.
    roll_rad = 0.0 if params.planar else state.azimuth_rad - math.pi / 2
    rigid_body.set_attitude(
        state.rotor, Quaternion(math.cos(roll_rad / 2), X_AXIS * math.sin(roll_rad / 2))
    )
    state.rotor.spin_rad_s[:] = 0.0


@compiled
def _accept(state: State, params: Params, motion: Motion, time_s: float) -> None:
    burnt_kg = min(_flow_kg_s(state, params) * time_s, state.propellant_kg)
    state.time_s, state.wait_s = state.time_s + time_s, max(state.wait_s - time_s, 0.0)
    state.propellant_kg, state.burnt_kg = state.propellant_kg - burnt_kg, state.burnt_kg + burnt_kg
    store(state.position_m, motion.position_m)
    store(state.velocity_m_s, motion.velocity_m_s)
    rigid_body.set_attitude(state.rotor, motion.attitude)
    store(state.rotor.spin_rad_s, motion.spin_rad_s)
    state.delta_v_m_s = motion.delta_v_m_s
    if params.has_air:
        radius_m = norm(motion.position_m)
        flow = vehicle.air_velocity_m_s(
            state, motion.position_m, motion.velocity_m_s, motion.position_m * (1 / radius_m)
        )
        state.dynamic_pa = (
            0.5 * vehicle.air_at(params, radius_m - params.radius_m)[0] * dot(flow, flow)
        )
        state.peak_dynamic_pa = max(state.peak_dynamic_pa, state.dynamic_pa)


@compiled
def fly(state: State, params: Params, left_s: float) -> Event:
    """Fly on for this long, or until the engine is cut, the tanks are dry or the ground is hit."""
    while left_s > 1e-12:
        time_s, cutting = _substep_s(state, params, left_s), False
        motion = motion_of(state)
        short_j_kg = -_spare_j_kg(state, params, motion)
        for attempt in range(CUT_OFF_PASSES + 1):  # once, unless the cut-off falls in this substep
            motion = _after(state, params, time_s)
            spare_j_kg = _spare_j_kg(state, params, motion)
            cutting |= spare_j_kg >= 0
            if not cutting or attempt == CUT_OFF_PASSES:
                break
            time_s *= short_j_kg / (short_j_kg + spare_j_kg)
        _accept(state, params, motion, time_s)
        left_s -= time_s
        if cutting:
            return Event.CUT_OFF

        if norm(motion.position_m) > params.radius_m:
            state.lifted = True
        elif state.lifted:
            return Event.GROUND
        else:
            stand_on_pad(state, params)
        if state.propellant_kg <= 1e-12 * params.stages[state.stage].propellant_kg:
            state.propellant_kg = 0.0
            if state.stage + 1 == params.stage_count:
                return Event.EMPTY
            state.stage += 1
            state.propellant_kg = params.stages[state.stage].propellant_kg
            state.wait_s = params.stages[state.stage].ignition_delay_s
    return Event.NONE
