"""Hold a point in a wind. Success is to be there when the time is up."""

from enum import IntEnum
from typing import Annotated

from perilune.own import Array, Definition, Record, Vector, norm, uniform, vector_of

STEP_S = 0.1


class State(Record):
    offset_m: Annotated[Array, float, 3]
    velocity_m_s: Annotated[Array, float, 3]
    miss_m: float


class Params(Record):
    mass_kg: float = 1.0
    thrust_n: float = 4.0
    wind_n: float = 0.0


class Outcome(IntEnum):
    FLYING = 0
    HELD = 1
    ADRIFT = 2


def reset(state, params, stream):
    for axis in range(3):
        state.offset_m[axis] = uniform(stream, -3.0, 3.0)


def step(state, params, action, stream):
    force_n = params.thrust_n * vector_of(action) + Vector(params.wind_n, 0.0, 0.0)
    velocity_m_s = vector_of(state.velocity_m_s) + force_n * (STEP_S / params.mass_kg)
    offset_m = vector_of(state.offset_m) + velocity_m_s * STEP_S
    state.velocity_m_s, state.offset_m, state.miss_m = velocity_m_s, offset_m, norm(offset_m)
    return 1 / (1 + state.miss_m), Outcome.ADRIFT if state.miss_m > 20 else Outcome.FLYING


def at_time_limit(state, params):
    return Outcome.HELD if state.miss_m < 0.2 else Outcome.ADRIFT


def observe(state, params, observation):
    observation.add("offset_m", state.offset_m, unit=3.0)
    observation.add("velocity_m_s", state.velocity_m_s, unit=3.0, low=-2.0, high=2.0)
    observation.for_critic()
    observation.add("wind_n", params.wind_n)


def pd(observation, params, action):
    for axis in range(3):
        wanted_m_s2 = -3.0 * (4.0 * observation[axis] + 3.0 * observation[3 + axis])
        action[axis] = wanted_m_s2 * params.mass_kg / params.thrust_n


hover = Definition(
    state=State,
    params=Params,
    reset=reset,
    step=step,
    at_time_limit=at_time_limit,
    observe=observe,
    success=Outcome.HELD,
    actions={"x": (-1, 1), "y": (-1, 1), "z": (-1, 1)},
    step_s=STEP_S,
    time_limit_steps=100,
    dispersions={"mass_kg": 0.2, "wind_n": 0.5},
    pilots={"pd": pd},
    metrics=["miss_m"],
    charted_metric="miss_m",
    charted_columns=["miss_m", "offset_m[0]"],
    learner_defaults={"ppo": {"steps": 1_000_000, "discount": 0.97}},
)
