"""A mission in one file: brake a falling probe to a soft touch-down."""

from enum import IntEnum

from perilune.own import Definition, Record, uniform


class State(Record):
    height_m: float
    climb_m_s: float


class Params(Record):
    gravity_m_s2: float = 1.62
    thrust_m_s2: float = 5.0


class Outcome(IntEnum):
    FLYING = 0
    LANDED = 1
    CRASHED = 2


def reset(state, params, stream):
    state.height_m = uniform(stream, 50.0, 100.0)
    state.climb_m_s = uniform(stream, -10.0, 0.0)


def step(state, params, action, stream):
    throttle = action[0]
    state.climb_m_s += (throttle * params.thrust_m_s2 - params.gravity_m_s2) * 0.2
    state.height_m += state.climb_m_s * 0.2
    if state.height_m > 0:
        return -0.05 * throttle - 0.01 * state.climb_m_s, Outcome.FLYING
    return 10 + 2 * state.climb_m_s, Outcome.LANDED if state.climb_m_s > -2 else Outcome.CRASHED


probe = Definition(
    state=State,
    params=Params,
    reset=reset,
    step=step,
    success=Outcome.LANDED,
    actions={"throttle": (0, 1)},
    step_s=0.2,
    time_limit_steps=300,
)
