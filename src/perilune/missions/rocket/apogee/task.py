"""The rules of a flight to apogee: the action, the reward and the endings."""

import math
from enum import IntEnum
from typing import Any, NamedTuple

from perilune.missions.rocket import actuators, draws, dynamics, sensors, site
from perilune.missions.rocket.actuators import Commands
from perilune.missions.rocket.apogee.estimator import Sensors, update
from perilune.missions.rocket.apogee.senses import FINE_TOLERANCES, misses, sense
from perilune.missions.rocket.dynamics import Event
from perilune.missions.rocket.records import Estimate, Params, State
from perilune.physics.scalars import clip
from perilune.physics.vectors import norm, read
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
    OUT_OF_TIME = 4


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
def command(told: Sensors, memory: Estimate, params: Params, action: Array) -> Brakes:
    opening = action[0] if told.time_s >= params.braking.lockout_s - 1e-4 else 0.0
    most = params.decision_s / max(params.braking.time_s, params.decision_s)
    closed = params.decision_s / (params.decision_s + params.lag_s)
    memory.brakes += clip((opening - memory.brakes) * closed, -most, most)
    return Brakes(opening)


@compiled
def reset(state: State, params: Params, stream: Stream) -> None:
    draws.draw(state, params, stream)
    dynamics.stand_on_pad(state, params)
    weight_m_s2 = params.mu_m3_s2 / params.radius_m**2 * math.cos(params.rail_tilt_rad)
    state.felt_m_s = weight_m_s2 * params.decision_s
    sensors.sample(state, params, stream)
    update(sense(state, params), state.estimate, params)


@compiled
def _above_goal_m(state: State, params: Params) -> float:
    return norm(read(state.position_m)) - params.radius_m - state.goal_altitude_m


@compiled
def _charges(state: State, params: Params, opening: float) -> tuple[float, float]:
    """For the reserve and for futile braking. Like the brakes, they fade with the speed."""
    seen = state.estimate
    shut, _, _, needed = misses(params, seen.altitude_m, seen.climb_m_s, state.goal_altitude_m)
    futile = -FUTILE * opening * (shut < 0)
    if state.time_s < params.braking.burnout_s:
        return 0.0, futile
    share = max(seen.climb_m_s, 0.0) / params.usual_m_s
    return -RESERVE * abs(needed - 0.5) * share, futile * share


@compiled
def step(state: State, params: Params, action: Array, stream: Stream) -> tuple[Reward, Outcome]:
    before, (reserve, futile) = state.estimate.brakes, _charges(state, params, action[0])
    opening = command(sense(state, params), state.estimate, params, action).brakes
    actuators.ask(state, params, Commands(1.0, 0.0, 0.0, 0.0, 0.0, 0.0, opening))
    state.felt_m_s = 0.0
    event = dynamics.fly(state, params, params.decision_s)
    draws.blow(state, params, stream)
    sensors.sample(state, params, stream)
    update(sense(state, params), state.estimate, params)

    travel = -TRAVEL * (state.estimate.brakes - before) ** 2
    if event == Event.NONE and state.time_s < params.deadline_s - 1e-9:
        return Reward(0.0, travel, reserve, futile, 0.0), Outcome.FLYING
    tolerances = _above_goal_m(state, params) / params.altitude_tolerance_m
    tolerances *= params.goal_altitude_m / state.goal_altitude_m
    outcome = Outcome.TOO_HIGH if tolerances > 0 else Outcome.TOO_LOW
    outcome = Outcome.ON_TARGET if abs(tolerances) <= 1 else outcome
    outcome = Outcome.OUT_OF_TIME if event == Event.NONE else outcome
    precision = -math.log1p((tolerances / FINE_TOLERANCES) ** 2)
    return Reward(
        precision, travel, reserve, futile, ON_TARGET * (outcome == Outcome.ON_TARGET)
    ), outcome


@compiled
def measure(state: State, params: Params) -> Metrics:
    place_m = sensors.over_ground(sensors.true_fix(state), state, params).position_m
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
        "filtered_altitude_m": states.estimate.altitude_m,
        "filtered_vertical_speed_m_s": states.estimate.climb_m_s,
    }
    return site.columns(states, params) | extra
