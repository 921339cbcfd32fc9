"""The rules of a landing: the start, the reward and the endings. Rewards are in m/s."""

import math
from enum import IntEnum
from typing import Any, NamedTuple

from perilune.missions.rocket import actuators, draws, dynamics, sensors, site
from perilune.missions.rocket.dynamics import Event, tilted
from perilune.missions.rocket.landing.autopilot import command
from perilune.missions.rocket.landing.outlook import look_ahead
from perilune.missions.rocket.landing.senses import sense
from perilune.missions.rocket.records import Params, State
from perilune.physics.rigid_body import composed, facing, normalised, set_attitude, to_world
from perilune.physics.vectors import X_AXIS, Vector, cross, norm, read, store, unit
from perilune.sim.compiling import compiled
from perilune.sim.random import Stream
from perilune.sim.records import Array

TUMBLE_RAD_S = math.pi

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
def place(state: State, params: Params) -> None:
    """At the start in the file, moved by this episode's draws."""
    at_m = read(params.start_m) + Vector(state.start_up_m, state.start_ahead_m, state.start_side_m)
    drawn_m_s = Vector(state.start_up_m_s, state.start_ahead_m_s, state.start_side_m_s)
    speed_m_s = read(params.start_m_s) + drawn_m_s
    up = tilted(at_m.y / params.radius_m, at_m.z / params.radius_m)
    level, position_m = normalised(facing(up)), up * (params.radius_m + at_m.x)
    store(state.position_m, position_m)
    carried_m_s = cross(read(state.planet_spin_rad_s), position_m)
    store(state.velocity_m_s, to_world(level, speed_m_s) + carried_m_s)
    nose = X_AXIS if params.starts_upright else unit(speed_m_s) * -1.0
    tilt = facing(tilted(state.tilt_ahead_rad, state.tilt_side_rad))
    set_attitude(state.rotor, composed(level, composed(facing(nose), tilt)))
    state.lifted = True


@compiled
def keep_outlook(state: State, params: Params) -> None:
    state.outlook.to_go_s, state.outlook.to_go_m_s = look_ahead(sense(state, params), params)


@compiled
def reset(state: State, params: Params, stream: Stream) -> None:
    draws.draw(state, params, stream)
    place(state, params)
    sensors.sample(state, params, stream)
    keep_outlook(state, params)


@compiled
def errors_of(state: State, params: Params) -> Errors:
    fix = sensors.over_ground(sensors.true_fix(state), state, params)
    nose = sensors.nose_of(fix)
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
def _skimming(state: State, params: Params) -> float:
    """From 0 at a safe height to 1 on the ground. Near the pad, any height is safe."""
    fix = sensors.over_ground(sensors.true_fix(state), state, params)
    place_m = fix.position_m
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
    to_go_m_s, spent_m_s = state.outlook.to_go_m_s, state.delta_v_m_s
    actuators.ask(state, params, command(sense(state, params), state.turning, params, action))
    event = dynamics.fly(state, params, params.decision_s)
    draws.blow(state, params, stream)
    sensors.sample(state, params, stream)
    keep_outlook(state, params)
    progress, delta_v = to_go_m_s - state.outlook.to_go_m_s, spent_m_s - state.delta_v_m_s
    outcome = _failure(state, params)
    if event == Event.NONE and outcome == Outcome.FLYING:
        skimming = -SKIMMING_M_S2 * _skimming(state, params) * params.decision_s
        return Reward(progress, delta_v, skimming, 0.0, 0.0), outcome

    errors = errors_of(state, params)
    if event != Event.NONE:
        outcome = _touch_down(errors, params)
    fourths = (errors.distance_m / params.pad_radius_m) ** 4
    fourths += (errors.speed_m_s / params.touchdown_m_s) ** 4
    fourths += (errors.tilt_rad / params.touchdown_tilt_rad) ** 4
    precision = -PRECISION_M_S * math.log1p(fourths)
    if outcome == Outcome.LANDED:
        return Reward(to_go_m_s, delta_v, 0.0, precision, LANDED_M_S), outcome
    ending = -MENDING * state.outlook.to_go_m_s - TILT_M_S_PER_RAD * errors.tilt_rad
    return Reward(progress, delta_v, 0.0, precision, ending), outcome


@compiled
def measure(state: State, params: Params) -> Metrics:
    distance_m, speed_m_s, tilt_rad = errors_of(state, params)
    return Metrics(
        state.burnt_kg,
        state.delta_v_m_s,
        state.time_s,
        distance_m,
        speed_m_s,
        math.degrees(tilt_rad),
    )


def columns(states: Any, params: Params) -> dict[str, Array]:
    extra = {"throttle": states.throttle, "delta_v_m_s": states.delta_v_m_s}
    return site.columns(states, params) | extra
