"""How the throttle, the gimbal, the thrusters and the air brakes follow their commands."""

import math
from typing import Any, NamedTuple

from perilune.missions.rocket.model.records import Params, State, VehicleParams
from perilune.physics.scalars import clip, within
from perilune.sim.compiling import compiled

LEAST_LAG_S = 1e-9


class Commands(NamedTuple):
    throttle: float
    gimbal_y: float  # the sines of the thrust's deflection toward the body's y and z
    gimbal_z: float
    torque_x_n_m: float  # of the thrusters, about the body's axes
    torque_y_n_m: float
    torque_z_n_m: float
    brakes: float  # 0 is shut, and 1 fully open


@compiled
def _hold(state: State, settings: Any) -> None:
    """These act through the next substep. They are in the order of `Commands`."""
    throttle, gimbal_y, gimbal_z, x_n_m, y_n_m, z_n_m, brakes = settings
    state.throttle, state.gimbal_y, state.gimbal_z = throttle, gimbal_y, gimbal_z
    state.thruster_n_m, state.brakes = (x_n_m, y_n_m, z_n_m), brakes


@compiled
def _possible(asked: Commands, craft: VehicleParams) -> Commands:
    """A controller that was made for a stronger vehicle asks for more than this one has."""
    gimbal_y, gimbal_z = within(asked.gimbal_y, asked.gimbal_z, craft.gimbal_sin)
    x_n_m = clip(asked.torque_x_n_m, -craft.roll_torque_n_m, craft.roll_torque_n_m)
    y_n_m, z_n_m = within(asked.torque_y_n_m, asked.torque_z_n_m, craft.turn_torque_n_m)
    return Commands(asked.throttle, gimbal_y, gimbal_z, x_n_m, y_n_m, z_n_m, asked.brakes)


@compiled
def ask(state: State, params: Params, asked: Commands) -> None:
    commands = _possible(asked, params.vehicle)
    if not params.slow_actuators:
        _hold(state, commands)
        return
    state.asked = commands
    if state.time_s == 0:  # the engine is already running as asked
        state.throttle = state.reached[0] = commands.throttle


@compiled
def close_gap(gap: float, rate: float, lag_s: float, time_s: float) -> tuple[float, float]:
    """A first-order lag under a limit on its rate: the gap after this time, and its mean."""
    size = abs(gap)
    ramp_s = min(max(size / rate - lag_s, 0.0), time_s)
    ramped = size - rate * ramp_s
    left = ramped * math.exp((ramp_s - time_s) / lag_s)
    mean = ((size + ramped) / 2 * ramp_s + (ramped - left) * lag_s) / time_s
    return math.copysign(left, gap), math.copysign(mean, gap)


@compiled
def move(state: State, params: Params, time_s: float) -> None:
    """Each acts with its mean over the substep, so that its impulse is right at any step."""
    lag_s = max(state.lag_s, LEAST_LAG_S)
    for index in range(len(state.asked)):
        asked, left, mean = state.asked[index], 0.0, 0.0
        if asked != state.reached[index]:
            rate = params.actuator_rates[index] * state.rate_factor
            left, mean = close_gap(asked - state.reached[index], rate, lag_s, time_s)
        state.reached[index], state.acting[index] = asked - left, asked - mean
    _hold(state, state.acting)


@compiled
def throttle_of(state: State, params: Params) -> float:
    """A stage that ignites in mid-decision may not go as low as the last one could."""
    stage = params.vehicle.stages[state.stage]
    return state.curve if stage.curve_s > 0 else max(state.throttle, stage.min_throttle)
