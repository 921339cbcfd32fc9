"""The rules of a landing: the start, the reward and the endings. Rewards are in m/s."""

import math
from enum import IntEnum
from typing import Any, NamedTuple

from perilune.missions.rocket.landing import guidance
from perilune.missions.rocket.landing.autopilot import command
from perilune.missions.rocket.landing.observation import sense
from perilune.missions.rocket.landing.records import Params, State
from perilune.missions.rocket.model import dispersions, dynamics, site, vehicle
from perilune.missions.rocket.model.dispersions import up_to
from perilune.missions.rocket.model.dynamics import Event, Motion, tilted
from perilune.missions.rocket.model.sensors import Fix, nose_of, true_over_ground
from perilune.physics.rigid_body import composed, facing, normalised, set_attitude, to_world
from perilune.physics.vectors import X_AXIS, Vector, norm, read, unit
from perilune.sim.compiling import compiled
from perilune.sim.random import Stream
from perilune.sim.records import Array

TUMBLE_RAD_S = math.pi
STARTS = (  # the state's fields, in the order of `Params.start`
    *("start_altitude_m", "start_downrange_m", "start_crossrange_m"),
    *("start_vertical_speed_m_s", "start_downrange_speed_m_s", "start_crossrange_speed_m_s"),
)

LANDED_M_S = 20.0
PRECISION_M_S = 3.0  # for each factor of e in the errors' fourth powers, which spare the tolerances
# A failure pays the Δv still to go this many times more, so that neither giving up nor an empty
# tank saves anything. The Δv to go is blind to the tilt, which is charged apart.
MENDING, TILT_M_S_PER_RAD = 6.0, 30.0
# The cheapest path may run along the ground. Below this slope and height, it is charged.
SKIMMING_M_S2, SAFE_SLOPE, SAFE_PAD_RADII = 2.0, 0.05, 1.0


class Outcome(IntEnum):
    FLYING = 0
    LANDED = 1
    MISSED_PAD = 2  # gently and upright, but too far off
    TIPPED_OVER = 3  # gently, but too tilted
    CRASHED = 4
    OUT_OF_PROPELLANT = 5  # too high to drop gently
    TUMBLED = 6
    OUT_OF_TIME = 7


class Reward(NamedTuple):
    progress: float  # the fall in the Δv to go
    delta_v: float  # less the Δv spent
    skimming: float
    precision: float
    ending: float


class Errors(NamedTuple):
    distance_m: float
    speed_m_s: float
    tilt_rad: float


class Metrics(NamedTuple):
    propellant_kg: float
    delta_v_m_s: float
    flight_time_s: float
    miss_distance_m: float
    touchdown_speed_m_s: float
    tilt_deg: float


@compiled
def _place(state: State, params: Params) -> None:
    at_m = Vector(state.start_altitude_m, state.start_downrange_m, state.start_crossrange_m)
    speed_m_s = Vector(
        state.start_vertical_speed_m_s,
        state.start_downrange_speed_m_s,
        state.start_crossrange_speed_m_s,
    )
    up = tilted(at_m.y / params.radius_m, at_m.z / params.radius_m)
    level, position_m = normalised(facing(up)), up * (params.radius_m + at_m.x)
    state.position_m = position_m
    state.velocity_m_s = to_world(level, speed_m_s) + vehicle.carried_m_s(state, position_m)
    nose = X_AXIS if params.starts_upright else -unit(speed_m_s)
    tilt = facing(tilted(state.tilt_ahead_rad, state.tilt_side_rad))
    set_attitude(state.rotor, composed(level, composed(facing(nose), tilt)))
    state.lifted = True


@compiled
def _keep_estimate(state: State, params: Params) -> None:
    state.to_go_s, state.to_go_m_s = guidance.estimate(sense(state, params), params.onboard)


@compiled
def reset(state: State, params: Params, stream: Stream) -> None:
    dispersions.sample(state, params, stream)
    start, most = params.start, params.start_spreads
    state.start_altitude_m = start[0] + up_to(stream, most[0])
    state.start_downrange_m = start[1] + up_to(stream, most[1])
    state.start_crossrange_m = start[2] + up_to(stream, most[2])
    state.start_vertical_speed_m_s = start[3] + up_to(stream, most[3])
    state.start_downrange_speed_m_s = start[4] + up_to(stream, most[4])
    state.start_crossrange_speed_m_s = start[5] + up_to(stream, most[5])
    _place(state, params)
    dynamics.disturb(state, params, stream, math.inf)
    _keep_estimate(state, params)


def ranges(params: Params) -> dispersions.Ranges:
    own = zip(params.start, params.start_spreads, strict=True)
    return dispersions.ranges(params) | dict(zip(STARTS, own, strict=True))


def starting(params: Params, **values: float) -> Any:
    """The state at the start, with these of the `ranges` and the rest nominal."""
    state = dispersions.state_with(State, params, ranges(params), **values)
    _place(state, params)
    _keep_estimate(state, params)
    return state


def sampled(states: Any, params: Params) -> dict[str, Array]:
    own = zip(STARTS, params.start_spreads, strict=True)
    return dispersions.sampled(states, params, **dict(own))


@compiled
def _past_touch_down(state: State, params: Params, motion: Motion) -> float:
    return params.radius_m - norm(motion.position_m)


@compiled
def _errors(fix: Fix) -> Errors:
    nose = nose_of(fix)
    tilt_rad = math.atan2(math.hypot(nose.y, nose.z), nose.x)
    return Errors(norm(fix.position_m), norm(fix.velocity_m_s), tilt_rad)


@compiled
def _failure(state: State, params: Params) -> Outcome:
    radius_m = norm(read(state.position_m))
    drop_m2_s2 = 2 * params.mu_m3_s2 / radius_m**2 * (radius_m - params.radius_m)
    if state.propellant_kg == 0 and drop_m2_s2 > params.touchdown_m_s**2:
        return Outcome.OUT_OF_PROPELLANT
    if not norm(read(state.rotor.spin_rad_s)) < TUMBLE_RAD_S:
        return Outcome.TUMBLED
    return Outcome.OUT_OF_TIME if state.time_s >= params.deadline_s - 1e-9 else Outcome.FLYING


@compiled
def _skimming(place_m: Vector, params: Params) -> float:
    """From 0 at a safe height to 1 on the ground. Near the pad, any height is safe."""
    outside_m = math.hypot(place_m.y, place_m.z) - params.pad_radius_m
    safe_m = min(SAFE_SLOPE * outside_m, SAFE_PAD_RADII * params.pad_radius_m)
    return max(1 - place_m.x / safe_m, 0.0) if safe_m > 0 else 0.0


@compiled
def _touch_down(errors: Errors, params: Params) -> Outcome:
    if not errors.speed_m_s < params.touchdown_m_s:
        return Outcome.CRASHED
    if errors.tilt_rad > params.touchdown_tilt_rad:
        return Outcome.TIPPED_OVER
    return Outcome.LANDED if errors.distance_m <= params.pad_radius_m else Outcome.MISSED_PAD


@compiled
def step(state: State, params: Params, action: Array, stream: Stream) -> tuple[Reward, Outcome]:
    to_go_m_s, spent_m_s, onboard = state.to_go_m_s, state.delta_v_m_s, params.onboard
    commands = command(sense(state, params), state.memory, onboard, action)
    event = dynamics.fly(state, params, commands, onboard.decision_s, _past_touch_down)
    dynamics.disturb(state, params, stream, onboard.decision_s)
    _keep_estimate(state, params)
    progress, delta_v = to_go_m_s - state.to_go_m_s, spent_m_s - state.delta_v_m_s
    outcome, safe_m = _failure(state, params), SAFE_PAD_RADII * params.pad_radius_m
    flies_on = event == Event.NONE and outcome == Outcome.FLYING
    if flies_on and norm(read(state.position_m)) > params.radius_m + safe_m:
        return Reward(progress, delta_v, 0.0, 0.0, 0.0), outcome
    fix = true_over_ground(state, params)
    if flies_on:
        skimming = -SKIMMING_M_S2 * _skimming(fix.position_m, params) * onboard.decision_s
        return Reward(progress, delta_v, skimming, 0.0, 0.0), outcome

    errors = _errors(fix)
    if event != Event.NONE:
        outcome = _touch_down(errors, params)
    fourths = (errors.distance_m / params.pad_radius_m) ** 4
    fourths += (errors.speed_m_s / params.touchdown_m_s) ** 4
    fourths += (errors.tilt_rad / params.touchdown_tilt_rad) ** 4
    precision = -PRECISION_M_S * math.log1p(fourths)
    if outcome == Outcome.LANDED:
        return Reward(to_go_m_s, delta_v, 0.0, precision, LANDED_M_S), outcome
    ending = -MENDING * state.to_go_m_s - TILT_M_S_PER_RAD * errors.tilt_rad
    return Reward(progress, delta_v, 0.0, precision, ending), outcome


@compiled
def measure(state: State, params: Params) -> Metrics:
    distance_m, speed_m_s, tilt_rad = _errors(true_over_ground(state, params))
    tilt_deg = math.degrees(tilt_rad)
    return Metrics(state.burnt_kg, state.delta_v_m_s, state.time_s, distance_m, speed_m_s, tilt_deg)


def columns(states: Any, params: Params) -> dict[str, Array]:
    extra = {"throttle": states.throttle, "delta_v_m_s": states.delta_v_m_s}
    return site.columns(states, params) | extra
