"""The rules of the crossing: the start, the reward and the endings."""

from typing import Any, NamedTuple

import numpy as np

from perilune.missions.spaceship import dynamics
from perilune.missions.spaceship.dynamics import to_goal
from perilune.missions.spaceship.records import STEP_S, Outcome, Params, State, Steering
from perilune.missions.spaceship.sampling import sample_field
from perilune.physics import nbody
from perilune.physics.vectors import X_AXIS, norm, read
from perilune.sim.compiling import compiled
from perilune.sim.random import Stream
from perilune.sim.records import Array


class Reward(NamedTuple):
    progress: float
    fuel: float
    failure: float


class Metrics(NamedTuple):
    final_distance: float  # from the middle of the goal
    burns: float  # steps with any Δv
    delta_v: float
    flight_time_s: float


@compiled
def reset(state: State, params: Params, stream: Stream) -> None:
    if params.is_sampled:
        sample_field(state, params, stream)
    else:
        state.system = params.system
        state.goal = params.goal
    ship = state.system.bodies[0]
    state.start = ship.position
    dynamics.point_nose(state, read(ship.velocity) if params.steering == Steering.NOSE else X_AXIS)
    dynamics.hold_attitude(state, params)
    nbody.update_gravity(state.system)


@compiled
def step(state: State, params: Params, action: Array, stream: Stream) -> tuple[Reward, Outcome]:
    distance, delta_v, outcome = norm(to_goal(state)), state.delta_v, Outcome.FLYING
    for held in range(params.engine.decision_steps):
        outcome = dynamics.advance(state, params, action, held < params.engine.kick_steps)
        if outcome == Outcome.FLYING and state.steps >= params.deadline_steps:
            outcome = Outcome.OUT_OF_TIME
        if outcome != Outcome.FLYING:
            break
    progress = (distance - norm(to_goal(state))) / norm(read(state.goal) - read(state.start))
    failed = outcome == Outcome.CRASHED or outcome == Outcome.OUT_OF_TIME
    reward = Reward(
        params.progress_weight * progress,
        params.fuel_weight * (state.delta_v - delta_v),
        params.failure_weight if failed else 0.0,
    )
    return reward, outcome


@compiled
def measure(state: State, params: Params) -> Metrics:
    return Metrics(norm(to_goal(state)), float(state.burns), state.delta_v, state.steps * STEP_S)


def columns(states: Any, params: Params) -> dict[str, Array]:
    ship, axes = states.system.bodies[:, 0], "xyz"[: params.dimensions]
    table = {"time_s": states.steps * STEP_S}
    table |= dict(zip(axes, ship.position.T, strict=False))
    table |= {f"v{axis}": speed for axis, speed in zip(axes, ship.velocity.T, strict=False)}
    if params.steering == Steering.NOSE:
        table |= dict(zip(("qw", "qx", "qy", "qz"), states.rotor.attitude.T, strict=True))
        spins = zip("xyz", states.rotor.spin_rad_s.T, strict=True)
        table |= {f"spin_{axis}_rad_s": spin for axis, spin in spins}
    distance = np.linalg.norm(states.goal - ship.position, axis=1)
    return table | {"distance": distance, "delta_v": states.delta_v}
