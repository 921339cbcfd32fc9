"""The rules of the ascent: the draws, the reward and the endings. Rewards are in m/s."""

import math
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from perilune.core.compiling import compiled
from perilune.core.random import Stream, normal, uniform
from perilune.core.records import Array
from perilune.missions.rocket import controls, dynamics, vehicle
from perilune.missions.rocket.dynamics import Event
from perilune.missions.rocket.outlook import look_ahead
from perilune.missions.rocket.records import Params, State
from perilune.missions.rocket.senses import Navigation, navigate
from perilune.physics.rigid_body import attitude_of, to_world
from perilune.physics.vectors import X_AXIS, Vector, cross, dot, norm, read, store, unit

TURN_TOLERANCE_DEG_S, PLANE_TOLERANCE_DEG = 1.0, 0.1
TUMBLE_RAD_S, FALLING_M_S = math.pi / 2, 30.0
PAD_DECISIONS = 10  # it must lift off within these
GUST_TIME_S = 5.0  # how long a gust lasts

ROLLING_M_S_PER_RAD = 0.5  # rolling would otherwise be free until the cut-off
PRECISION_M_S = 10.0  # for each factor of e in the squared errors at cut-off
# A logarithm is flat far from the goal, so the Δv still to go at cut-off is charged too, times
# this and the least throttle: an engine that can stop would put the charge off instead.
MENDING = 2.0
CUT_OFF_M_S = 100.0  # without it, a rocket throttles down to put off being judged
# Charged from this share of the limit on dynamic pressure, and as a logarithm: a steeper charge
# teaches the rocket to stay slow before it has learned to climb.
STRESS_M_S2, STRESS_FROM = 6.0, 0.95
# And for flying more than 20° off the airflow, or it may learn to brake with a somersault.
BROADSIDE_M_S2, BROADSIDE_FROM_COS = 50.0, 0.94


class Outcome(IntEnum):
    FLYING = 0
    ORBIT = 1
    MISSED_ORBIT = 2  # cut off, but outside a tolerance
    OVERSTRESSED = 3  # cut off, but past the limit on dynamic pressure on the way
    CRASHED = 4
    FELL_BACK = 5  # ending it here, not on the ground, credits a failed flight for its height
    TUMBLED = 6
    OUT_OF_PROPELLANT = 7
    OUT_OF_TIME = 8


class Reward(NamedTuple):
    progress: float  # the fall in the Δv to go
    delta_v: float  # less the Δv spent
    stress: float
    rolling: float
    precision: float
    ending: float


class Errors(NamedTuple):
    altitude_m: float
    climb_m_s: float
    turn_deg_s: float
    plane_deg: float


class Metrics(NamedTuple):
    propellant_kg: float
    delta_v_m_s: float
    flight_time_s: float
    altitude_error_m: float
    vertical_speed_error_m_s: float
    turn_rate_deg_s: float
    plane_error_deg: float
    peak_dynamic_pressure_pa: float


@compiled
def _sideways(stream: Stream, most: float, planar: bool) -> tuple[float, float]:
    """Up to this size, from any side that the flight has."""
    size, angle_rad = uniform(stream, -most, most), uniform(stream, 0.0, math.pi)
    return (size, 0.0) if planar else (size * math.cos(angle_rad), size * math.sin(angle_rad))


@compiled
def _blow(state: State, params: Params, stream: Stream, kept: float) -> None:
    if params.spreads.gust_m_s > 0:
        fresh_m_s = params.spreads.gust_m_s * math.sqrt(1 - kept**2)
        state.gust_ahead_m_s = kept * state.gust_ahead_m_s + fresh_m_s * normal(stream)
        if not params.planar:
            state.gust_side_m_s = kept * state.gust_side_m_s + fresh_m_s * normal(stream)


@compiled
def prepare(
    state: State,
    params: Params,
    thrust: float,
    dry_mass: float,
    altitude_m: float,
    azimuth_rad: float,
) -> None:
    """Stand a rocket with these draws on its pad."""
    state.thrust_factor, state.dry_mass_factor = thrust, dry_mass
    state.goal_altitude_m, state.azimuth_rad = altitude_m, azimuth_rad
    circle_m_s = math.sqrt(params.mu_m3_s2 / (params.radius_m + altitude_m))
    state.goal_speed_m_s = params.goal_speed_m_s if params.goal_speed_m_s > 0 else circle_m_s
    north = math.cos(params.latitude_rad)
    pole = Vector(
        math.sin(params.latitude_rad), north * math.cos(azimuth_rad), north * math.sin(azimuth_rad)
    )
    pole = Vector(0.0, 0.0, pole.z) if params.planar else pole
    store(state.planet_spin_rad_s, pole * params.planet_spin_rad_s)
    state.propellant_kg = params.stages[0].propellant_kg
    dynamics.stand_on_pad(state, params)
    look_ahead(state, params)


@compiled
def reset(state: State, params: Params, stream: Stream) -> None:
    spreads = params.spreads
    prepare(
        state,
        params,
        1 + uniform(stream, -spreads.thrust, spreads.thrust),
        1 + uniform(stream, -spreads.dry_mass, spreads.dry_mass),
        params.goal_altitude_m + uniform(stream, -spreads.goal_altitude_m, spreads.goal_altitude_m),
        params.azimuth_rad + uniform(stream, -spreads.azimuth_rad, spreads.azimuth_rad),
    )
    state.misalignment_y, state.misalignment_z = _sideways(
        stream, spreads.misalignment_rad, params.planar
    )
    state.wind_ahead_m_s, state.wind_side_m_s = _sideways(stream, spreads.wind_m_s, params.planar)
    _blow(state, params, stream, 0.0)


@compiled
def errors_of(state: State, params: Params) -> Errors:
    position_m, velocity_m_s = read(state.position_m), read(state.velocity_m_s)
    pole, radius_m = cross(position_m, velocity_m_s), norm(position_m)
    return Errors(
        abs(radius_m - params.radius_m - state.goal_altitude_m),
        abs(dot(position_m, velocity_m_s) / radius_m - params.goal_climb_m_s),
        math.degrees(norm(read(state.rotor.spin_rad_s))),
        math.degrees(math.atan2(math.hypot(pole.x, pole.y), pole.z)),
    )


@compiled
def _judge(state: State, params: Params) -> tuple[Outcome, float]:
    """At cut-off: the outcome, and the reward for precision."""
    errors, worst, squares = errors_of(state, params), 0.0, 0.0
    tolerances = (
        params.altitude_tolerance_m,
        params.climb_tolerance_m_s,
        TURN_TOLERANCE_DEG_S,
        PLANE_TOLERANCE_DEG,
    )
    for index in range(len(errors)):
        share = errors[index] / tolerances[index]
        worst, squares = max(worst, share), squares + share**2
    outcome = Outcome.ORBIT if worst <= 1 else Outcome.MISSED_ORBIT
    if state.peak_dynamic_pa > params.max_dynamic_pa:
        outcome = Outcome.OVERSTRESSED
    return outcome, -PRECISION_M_S * math.log1p(squares)


@compiled
def _failure(state: State, params: Params, event: Event) -> Outcome:
    if event == Event.GROUND:
        return Outcome.CRASHED
    position_m, half_m = read(state.position_m), params.radius_m + state.goal_altitude_m / 2
    sink_m_s = -dot(position_m, read(state.velocity_m_s)) / norm(position_m)
    if norm(position_m) < half_m and sink_m_s > FALLING_M_S:
        return Outcome.FELL_BACK
    if event == Event.EMPTY:
        return Outcome.OUT_OF_PROPELLANT
    if not norm(read(state.rotor.spin_rad_s)) < TUMBLE_RAD_S:
        return Outcome.TUMBLED
    deadline_s = params.deadline_s if state.lifted else PAD_DECISIONS * params.decision_s
    return Outcome.OUT_OF_TIME if state.time_s >= deadline_s - 1e-9 else Outcome.FLYING


@compiled
def _stress_m_s2(state: State, params: Params) -> float:
    load = state.dynamic_pa / params.max_dynamic_pa
    if load == 0:
        return 0.0
    position_m = read(state.position_m)
    flow = vehicle.air_velocity_m_s(state, position_m, read(state.velocity_m_s), unit(position_m))
    facing = dot(unit(flow), to_world(attitude_of(state.rotor), X_AXIS))
    broadside = min(load, 1.0) * min(max(BROADSIDE_FROM_COS - facing, 0.0), 0.3)
    excess = max(load - STRESS_FROM, 0.0)
    return STRESS_M_S2 * math.log1p(excess / (1 - STRESS_FROM)) + BROADSIDE_M_S2 * broadside


@compiled
def step(state: State, params: Params, action: Array, stream: Stream) -> tuple[Reward, Outcome]:
    to_go_m_s = state.outlook.to_go_m_s
    spent_m_s = state.delta_v_m_s
    spin = read(state.rotor.spin_rad_s)
    commanded = controls.command(state, params, action)
    event = dynamics.fly(state, params, params.decision_s)
    turned = (read(state.rotor.spin_rad_s) - spin) * (1 / params.decision_s)
    store(state.disturbance_rad_s2, turned - commanded)
    _blow(state, params, stream, math.exp(-params.decision_s / GUST_TIME_S))
    look_ahead(state, params)

    if event == Event.CUT_OFF:
        (outcome, precision), ending = _judge(state, params), CUT_OFF_M_S
        precision -= MENDING * params.stages[state.stage].min_throttle * state.outlook.to_go_m_s
    else:
        outcome, precision = _failure(state, params, event), 0.0
        # A failure forfeits what is in the tanks, so that giving up early saves nothing.
        ending = 0.0 if outcome == Outcome.FLYING else -vehicle.delta_v_left_m_s(state, params)
    stress = _stress_m_s2(state, params) * params.decision_s
    rolling = ROLLING_M_S_PER_RAD * abs(state.rotor.spin_rad_s[0]) * params.decision_s
    progress = to_go_m_s - state.outlook.to_go_m_s
    return Reward(
        progress, spent_m_s - state.delta_v_m_s, -stress, -rolling, precision, ending
    ), outcome


@compiled
def measure(state: State, params: Params) -> Metrics:
    altitude_m, climb_m_s, turn_deg_s, plane_deg = errors_of(state, params)
    return Metrics(
        state.burnt_kg,
        state.delta_v_m_s,
        state.time_s,
        altitude_m,
        climb_m_s,
        turn_deg_s,
        plane_deg,
        state.peak_dynamic_pa,
    )


def columns(states: Any, params: Params) -> dict[str, Array]:
    seen = Navigation(*np.array([navigate(state, params) for state in states]).T)
    x_m, y_m, z_m = states.position_m.T
    table = {
        "time_s": states.time_s,
        "altitude_m": seen.altitude_m,
        "downrange_m": np.unwrap(np.arctan2(y_m, x_m)) * params.radius_m,
        "horizontal_speed_m_s": seen.speed_m_s,
        "vertical_speed_m_s": seen.climb_m_s,
        "pitch_deg": np.degrees(seen.pitch_rad),
        "angle_of_attack_deg": np.degrees(seen.attack_rad),
        "turn_rate_deg_s": np.degrees(np.linalg.norm(states.rotor.spin_rad_s, axis=1)),
        "dynamic_pressure_pa": states.dynamic_pa,
        "stage": states.stage + 1,
        "mass_kg": [vehicle.mass_kg(state, params) for state in states],
        "delta_v_m_s": states.delta_v_m_s,
    }
    if not params.planar:
        table |= {
            "crossrange_m": z_m,
            "cross_speed_m_s": seen.drift_m_s,
            "yaw_deg": np.degrees(seen.yaw_rad),
        }
    return {name: np.asarray(column) for name, column in table.items()}


def drawn(states: Any, params: Params) -> dict[str, Array]:
    """Those draws that vary, from the states that episodes start in."""
    spreads = params.spreads
    draws = {
        "thrust_percent": (spreads.thrust, 100 * (states.thrust_factor - 1)),
        "dry_mass_percent": (spreads.dry_mass, 100 * (states.dry_mass_factor - 1)),
        "goal_altitude_m": (spreads.goal_altitude_m, states.goal_altitude_m),
        "azimuth_deg": (spreads.azimuth_rad, np.degrees(states.azimuth_rad)),
        "wind_ahead_m_s": (spreads.wind_m_s, states.wind_ahead_m_s),
        "wind_side_m_s": (spreads.wind_m_s * (not params.planar), states.wind_side_m_s),
    }
    return {name: np.array(values) for name, (spread, values) in draws.items() if spread}
