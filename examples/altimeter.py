"""The falling probe, with a noisy altimeter for its only sensor. Its filter is exported as C."""

from enum import IntEnum
from typing import NamedTuple

from perilune.own import Definition, Onboard, Record, normal, uniform

STEP_S = 0.2


class State(Record):
    height_m: float
    climb_m_s: float
    noise_m: float


class Params(Record):
    thrust_m_s2: float = 5.0
    noise_m: float = 0.05
    filter_gain: float = 0.7


class Outcome(IntEnum):
    FLYING = 0
    LANDED = 1
    CRASHED = 2


class Sensors(NamedTuple):
    height_m: float


class Memory(Record):
    height_m: float
    climb_m_s: float
    has_begun: bool


def reset(state, params, stream):
    state.height_m = uniform(stream, 50.0, 100.0)


def step(state, params, action, stream):
    state.climb_m_s += (action[0] * params.thrust_m_s2 - 1.62) * STEP_S
    state.height_m += state.climb_m_s * STEP_S
    state.noise_m = params.noise_m * normal(stream)
    if state.height_m > 0:
        return -0.05 * action[0] - 0.01 * state.climb_m_s, Outcome.FLYING
    return 10 + 2 * state.climb_m_s, Outcome.LANDED if state.climb_m_s > -2 else Outcome.CRASHED


def sense(state, params):
    return Sensors(state.height_m + state.noise_m)


def update(sensors, memory, constants):
    if memory.has_begun:
        climb_m_s = (sensors.height_m - memory.height_m) / STEP_S
        memory.climb_m_s += constants.filter_gain * (climb_m_s - memory.climb_m_s)
    memory.height_m, memory.has_begun = sensors.height_m, True


def observe(sensors, memory, constants, observation):
    observation.add("height_m", sensors.height_m, unit=100.0)
    observation.add("climb_m_s", memory.climb_m_s, unit=10.0)


probe = Definition(
    state=State,
    params=Params,
    reset=reset,
    step=step,
    onboard=Onboard(sense, observe, memory=Memory, update=update),
    success=Outcome.LANDED,
    actions={"throttle": (0, 1)},
    step_s=STEP_S,
    time_limit_steps=300,
)
