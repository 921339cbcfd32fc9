"""The rules of the ascent: the actions, the reward and the endings. Rewards are in m/s."""

import math
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from perilune.missions.rocket.model import controls, dispersions, dynamics, sensors, vehicle
from perilune.missions.rocket.model.actuators import Commands
from perilune.missions.rocket.model.controls import Turning
from perilune.missions.rocket.model.dynamics import Event, Motion
from perilune.missions.rocket.orbit import guidance
from perilune.missions.rocket.orbit.guidance import Sensors
from perilune.missions.rocket.orbit.observation import navigate, sense
from perilune.missions.rocket.orbit.records import OnboardParams, Params, State
from perilune.physics.rigid_body import attitude_of, to_world
from perilune.physics.scalars import clip
from perilune.physics.vectors import X_AXIS, cross, dot, norm, read, unit
from perilune.sim.compiling import compiled
from perilune.sim.random import Stream
from perilune.sim.records import Array, all_at_once

TUMBLE_RAD_S, FALLING_M_S = math.pi / 2, 30.0
PAD_DECISIONS = 10  # it must lift off within these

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
def command(told: Sensors, memory: Turning, onboard: OnboardParams, action: Array) -> Commands:
    """A steering action asks for an angular acceleration: in pitch, and in 3D in yaw and roll."""
    pitch_axis, yaw_axis = controls.steering_axes(told.fix.attitude)
    wanted = pitch_axis * action[0]
    if not onboard.planar:
        wanted = wanted + yaw_axis * action[1] + X_AXIS * action[2]
    # Best flights burn at full thrust nearly throughout, so the whole upper half means that.
    lowered = min(action[len(action) - 1], 0.0) if onboard.throttles else 0.0
    wanted = wanted * onboard.full_turn_rad_s2
    return controls.allocate(told.fix, told.engine, memory, onboard.vehicle, wanted, lowered)


@compiled
def cut_off(told: Sensors, onboard: OnboardParams) -> float:
    fix = told.fix
    return guidance.spare_j_kg(
        onboard, fix.position_m, fix.velocity_m_s, told.goal_altitude_m, told.goal_speed_m_s
    )


@compiled
def _past_cut_off(state: State, params: Params, motion: Motion) -> float:
    """`cut_off`, on what the sensors read inside a decision."""
    position_m = motion.position_m + read(state.position_error_m)
    velocity_m_s = motion.velocity_m_s + read(state.velocity_error_m_s)
    return guidance.spare_j_kg(
        params.onboard, position_m, velocity_m_s, state.goal_altitude_m, state.goal_speed_m_s
    )


@compiled
def _keep_estimate(state: State, params: Params) -> None:
    kept, new = state.to_go, guidance.estimate(sense(state, params), params.onboard)
    kept.delta_v_m_s, kept.time_s, kept.ahead_m_s = new.delta_v_m_s, new.time_s, new.ahead_m_s
    kept.climb_m_s, kept.climb_miss_m = new.climb_m_s, new.climb_miss_m
    kept.side_m_s, kept.side_miss_m = new.side_m_s, new.side_miss_m


@compiled
def _place(state: State, params: Params) -> None:
    circle_m_s = math.sqrt(params.mu_m3_s2 / (params.radius_m + state.goal_altitude_m))
    state.goal_speed_m_s = params.goal_speed_m_s if params.goal_speed_m_s > 0 else circle_m_s
    # Its sides face the compass points, so the launch azimuth rolls it against the goal's plane.
    state.pad_roll_rad = 0.0 if params.planar else state.azimuth_rad - math.pi / 2
    dynamics.stand_on_pad(state, params)


@compiled
def reset(state: State, params: Params, stream: Stream) -> None:
    dispersions.sample(state, params, stream)
    state.goal_altitude_m = params.goal_altitude_m + dispersions.up_to(stream, params.goal_spread_m)
    _place(state, params)
    dynamics.disturb(state, params, stream, math.inf)
    _keep_estimate(state, params)


def ranges(params: Params) -> dispersions.Ranges:
    goal_m = params.goal_altitude_m, params.goal_spread_m
    return dispersions.ranges(params) | {"goal_altitude_m": goal_m}


def starting(params: Params, **values: float) -> Any:
    """The state on the pad, with these of the `ranges` and the rest nominal."""
    state = dispersions.state_with(State, params, ranges(params), **values)
    _place(state, params)
    _keep_estimate(state, params)
    return state


def sampled(states: Any, params: Params) -> dict[str, Array]:
    return dispersions.sampled(states, params, goal_altitude_m=params.goal_spread_m)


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
        params.turn_tolerance_deg_s,
        params.plane_tolerance_deg,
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
    if state.propellant_kg == 0:
        return Outcome.OUT_OF_PROPELLANT
    if not norm(read(state.rotor.spin_rad_s)) < TUMBLE_RAD_S:
        return Outcome.TUMBLED
    deadline_s = params.deadline_s if state.lifted else PAD_DECISIONS * params.onboard.decision_s
    return Outcome.OUT_OF_TIME if state.time_s >= deadline_s - 1e-9 else Outcome.FLYING


@compiled
def _stress_m_s2(state: State, params: Params) -> float:
    load = state.dynamic_pa / params.max_dynamic_pa
    if load == 0:
        return 0.0
    position_m = read(state.position_m)
    flow = vehicle.air_velocity_m_s(state, position_m, read(state.velocity_m_s), unit(position_m))
    facing = dot(unit(flow), to_world(attitude_of(state.rotor), X_AXIS))
    broadside = min(load, 1.0) * clip(BROADSIDE_FROM_COS - facing, 0.0, 0.3)
    excess = max(load - STRESS_FROM, 0.0)
    return STRESS_M_S2 * math.log1p(excess / (1 - STRESS_FROM)) + BROADSIDE_M_S2 * broadside


@compiled
def step(state: State, params: Params, action: Array, stream: Stream) -> tuple[Reward, Outcome]:
    to_go_m_s, spent_m_s, onboard = state.to_go.delta_v_m_s, state.delta_v_m_s, params.onboard
    commands = command(sense(state, params), state.memory, onboard, action)
    event = dynamics.fly(state, params, commands, onboard.decision_s, _past_cut_off)
    dynamics.disturb(state, params, stream, onboard.decision_s)
    _keep_estimate(state, params)

    if event == Event.ENDING:
        (outcome, precision), ending = _judge(state, params), CUT_OFF_M_S
        least_throttle = params.vehicle.stages[state.stage].min_throttle
        precision -= MENDING * least_throttle * state.to_go.delta_v_m_s
    else:
        outcome, precision = _failure(state, params, event), 0.0
        # A failure forfeits what is in the tanks, so that giving up early saves nothing.
        failed = outcome != Outcome.FLYING
        ending = -vehicle.delta_v_left_m_s(state, params.vehicle) if failed else 0.0
    stress = _stress_m_s2(state, params) * onboard.decision_s
    rolling = ROLLING_M_S_PER_RAD * abs(state.rotor.spin_rad_s[0]) * onboard.decision_s
    progress = to_go_m_s - state.to_go.delta_v_m_s
    delta_v = spent_m_s - state.delta_v_m_s
    return Reward(progress, delta_v, -stress, -rolling, precision, ending), outcome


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
    flight = all_at_once(states)
    seen = navigate(sensors.true_fix(flight))
    x_m, y_m, z_m = states.position_m.T
    table = {
        "time_s": states.time_s,
        "altitude_m": np.linalg.norm(states.position_m, axis=1) - params.radius_m,
        "downrange_m": np.unwrap(np.arctan2(y_m, x_m)) * params.radius_m,
        "horizontal_speed_m_s": seen.speed_m_s,
        "vertical_speed_m_s": seen.climb_m_s,
        "pitch_deg": np.degrees(seen.pitch_rad),
        "angle_of_attack_deg": np.degrees(seen.attack_rad),
        "turn_rate_deg_s": np.degrees(np.linalg.norm(states.rotor.spin_rad_s, axis=1)),
        "dynamic_pressure_pa": states.dynamic_pa,
        "stage": states.stage + 1,
        "mass_kg": vehicle.mass_kg(flight, params.vehicle),
        "delta_v_m_s": states.delta_v_m_s,
    }
    if not params.planar:
        table |= {
            "crossrange_m": z_m,
            "cross_speed_m_s": seen.drift_m_s,
            "yaw_deg": np.degrees(np.arcsin(np.clip(seen.yaw_sin, -1, 1))),
        }
    return table
