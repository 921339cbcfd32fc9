"""The rules of a flight to apogee: the action, the reward and the endings."""

import math
from enum import IntEnum
from typing import Any, NamedTuple

from perilune.missions.rocket.apogee.filter import Sensors, update
from perilune.missions.rocket.apogee.guidance import FINE_TOLERANCES, misses
from perilune.missions.rocket.apogee.observation import sense
from perilune.missions.rocket.apogee.records import Estimate, OnboardParams, Params, State
from perilune.missions.rocket.model import dispersions, dynamics, sensors, site, vehicle
from perilune.missions.rocket.model.actuators import Commands
from perilune.missions.rocket.model.dynamics import Event, Motion
from perilune.physics.scalars import clip
from perilune.physics.vectors import dot, norm, read, unit
from perilune.sim.compiling import compiled
from perilune.sim.random import Stream
from perilune.sim.records import Array, all_at_once

ON_TARGET = 2.0
TRAVEL = 0.1  # for the square of each move of the brakes, or they would chatter with the noise
# In the coast, for needing the brakes far from half open, which leaves little reserve one way. A
# policy then learns to saturate early, and so does right by a motor far outside its training.
RESERVE = 0.15
FUTILE = 0.1  # and for braking when even a shut coast would fall short, as early in the burn


class Outcome(IntEnum):
    FLYING = 0
    ON_TARGET = 1
    TOO_HIGH = 2
    TOO_LOW = 3
    STAGE_UNLIT = 4  # it stopped climbing before its last stage could push
    OUT_OF_TIME = 5


class Reward(NamedTuple):
    precision: float
    travel: float
    reserve: float
    futile: float
    ending: float


class Metrics(NamedTuple):
    apogee_m: float
    apogee_error_m: float
    flight_time_s: float
    drift_m: float
    rail_exit_speed_m_s: float
    peak_mach: float
    peak_dynamic_pressure_pa: float


class Brakes(NamedTuple):
    brakes: float


@compiled
def command(told: Sensors, memory: Estimate, onboard: OnboardParams, action: Array) -> Brakes:
    opening = action[0] if told.time_s >= onboard.lockout_s - 1e-4 else 0.0
    most = onboard.decision_s / max(onboard.brake_time_s, onboard.decision_s)
    closed = onboard.decision_s / (onboard.decision_s + onboard.lag_s)
    memory.brakes += clip((opening - memory.brakes) * closed, -most, most)
    return Brakes(opening)


@compiled
def reset(state: State, params: Params, stream: Stream) -> None:
    dispersions.sample(state, params, stream)
    state.goal_altitude_m = params.goal_altitude_m + dispersions.up_to(stream, params.goal_spread_m)
    dynamics.stand_on_pad(state, params)
    weight_m_s2 = params.mu_m3_s2 / params.radius_m**2 * math.cos(params.rail_tilt_rad)
    state.felt_m_s = weight_m_s2 * params.onboard.decision_s
    dynamics.disturb(state, params, stream, math.inf)
    update(sense(state, params), state.memory, params.onboard)


def sampled(states: Any, params: Params) -> dict[str, Array]:
    return dispersions.sampled(states, params, goal_altitude_m=params.goal_spread_m)


@compiled
def _past_apogee(state: State, params: Params, motion: Motion) -> float:
    under_way = state.lifted or state.propellant_kg == 0
    return -dot(unit(motion.position_m), motion.velocity_m_s) if under_way else -1.0


@compiled
def _above_goal_m(state: State, params: Params) -> float:
    return norm(read(state.position_m)) - params.radius_m - state.goal_altitude_m


@compiled
def _charges(state: State, onboard: OnboardParams, opening: float) -> tuple[float, float]:
    """For the reserve and for futile braking. Like the brakes, they fade with the speed."""
    seen = state.memory
    shut, _, _, needed = misses(onboard, seen.altitude_m, seen.climb_m_s, state.goal_altitude_m)
    futile = -FUTILE * opening * (shut < 0)
    if state.time_s < onboard.burnout_s:
        return 0.0, futile
    share = max(seen.climb_m_s, 0.0) / onboard.scale_m_s
    return -RESERVE * abs(needed - 0.5) * share, futile * share


@compiled
def _has_thrust_to_come(state: State, params: Params) -> bool:
    """Whether a stage is yet to light, or has lit and would make the rocket climb again."""
    craft, stage = params.vehicle, params.vehicle.stages[state.stage]
    if state.wait_s > 0 or state.stage + 1 < craft.stage_count:
        return True
    left_s = state.propellant_kg / stage.flow_kg_s
    if stage.curve_s > 0:
        left_s = max(state.ignition_s + stage.curve_s - state.time_s, 0.0)
    return vehicle.delta_v_left_m_s(state, craft) > params.mu_m3_s2 / params.radius_m**2 * left_s


@compiled
def step(state: State, params: Params, action: Array, stream: Stream) -> tuple[Reward, Outcome]:
    onboard, before = params.onboard, state.memory.brakes
    reserve, futile = _charges(state, onboard, action[0])
    opening = command(sense(state, params), state.memory, onboard, action).brakes
    commands = Commands(1.0, 0.0, 0.0, 0.0, 0.0, 0.0, opening)
    event = dynamics.fly(state, params, commands, onboard.decision_s, _past_apogee)
    dynamics.disturb(state, params, stream, onboard.decision_s)
    update(sense(state, params), state.memory, onboard)

    travel = -TRAVEL * (state.memory.brakes - before) ** 2
    if event == Event.NONE and state.time_s < params.deadline_s - 1e-9:
        return Reward(0.0, travel, reserve, futile, 0.0), Outcome.FLYING
    tolerances = _above_goal_m(state, params) / (params.tolerance * state.goal_altitude_m)
    if event == Event.NONE:
        outcome = Outcome.OUT_OF_TIME
    elif _has_thrust_to_come(state, params):  # charged as a miss by the whole goal
        outcome, tolerances = Outcome.STAGE_UNLIT, 1 / params.tolerance
    elif abs(tolerances) <= 1:
        outcome = Outcome.ON_TARGET
    else:
        outcome = Outcome.TOO_HIGH if tolerances > 0 else Outcome.TOO_LOW
    precision = -math.log1p((tolerances / FINE_TOLERANCES) ** 2)
    ending = ON_TARGET * (outcome == Outcome.ON_TARGET)
    return Reward(precision, travel, reserve, futile, ending), outcome


@compiled
def measure(state: State, params: Params) -> Metrics:
    place_m = sensors.true_over_ground(state, params).position_m
    return Metrics(
        place_m.x,
        abs(_above_goal_m(state, params)),
        state.time_s,
        math.hypot(place_m.y, place_m.z),
        state.rail_exit_m_s,
        state.peak_mach,
        state.peak_dynamic_pa,
    )


def columns(states: Any, params: Params) -> dict[str, Array]:
    told = sense(all_at_once(states), params)
    extra = {
        "brakes": states.brakes,
        "barometer_m": told.barometer_m,
        "accelerometer_m_s2": told.accelerometer_m_s2,
        "filtered_altitude_m": states.memory.altitude_m,
        "filtered_vertical_speed_m_s": states.memory.climb_m_s,
    }
    return site.columns(states, params) | extra
