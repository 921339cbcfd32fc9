"""A mission written for 0.3.0, whose array field was neither observed nor measured."""

from enum import IntEnum
from typing import Annotated

from perilune.own import Array, Definition, Record, uniform


class State(Record):
    height_m: float
    burns: Annotated[Array, float, 2]
    climb_m_s: float


class Outcome(IntEnum):
    FLYING = 0
    LANDED = 1
    CRASHED = 2


def reset(state, params, stream):
    state.height_m = uniform(stream, 20.0, 40.0)


def step(state, params, action, stream):
    state.burns[int(action[0])] += 1
    state.climb_m_s += (5.0 * action[0] - 1.62) * 0.2
    state.height_m += state.climb_m_s * 0.2
    if state.height_m > 0:
        return -0.05 * action[0] - 0.01 * state.climb_m_s, Outcome.FLYING
    return 10 + 2 * state.climb_m_s, Outcome.LANDED if state.climb_m_s > -2 else Outcome.CRASHED


probe = Definition(
    state=State,
    reset=reset,
    step=step,
    success=Outcome.LANDED,
    actions=["coast", "burn"],
    step_s=0.2,
    time_limit_steps=300,
)
