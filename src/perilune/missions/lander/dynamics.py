"""The lander's physics: engines, wind and gravity, in semi-implicit Euler steps of 1/50 s."""

import math

from perilune.missions.lander import contact
from perilune.missions.lander.body import (
    HULL_CENTRE_M,
    INERTIA_KG_M2,
    PX_M,
    STEP_S,
    Params,
    State,
    push,
    turned,
)
from perilune.sim.compiling import compiled
from perilune.sim.random import Stream, uniform

# An engine's impulse is its stiffness times the vector from its nozzle to the hinge. Noise moves
# the nozzle, so the main engine's impulse varies by ±50%.
MAIN_N_S_PER_M, MAIN_NOZZLE_M = 13.0, 4 * PX_M
SIDE_N_S_PER_M, SIDE_NOZZLE_M = 0.6, 12 * PX_M
# The side engines sit up the hull by a height that Gymnasium takes differently in x and in y.
SIDE_HEIGHT_X_M, SIDE_HEIGHT_Y_M = 17 * PX_M, 14 * PX_M

# Box2D puts a body to sleep once it has stayed below these speeds for half a second.
QUIET_M_S, QUIET_RAD_S, QUIET_STEPS = 0.01, math.radians(2), 25


@compiled
def fire_engines(state: State, along_m: float, across_m: float) -> None:
    """Apply both throttles, with the nozzles displaced by this step's noise."""
    sin, cos = state.sin, state.cos

    down_m = MAIN_NOZZLE_M + 2 * along_m
    x_m, y_m = sin * down_m - cos * across_m, -cos * down_m - sin * across_m
    gain = -MAIN_N_S_PER_M * state.main_throttle
    push(state, x_m, y_m, gain * x_m, gain * y_m)

    out_m = 3 * across_m + math.copysign(SIDE_NOZZLE_M, state.side_throttle)
    x_m, y_m = sin * along_m - cos * out_m, -cos * along_m - sin * out_m
    gain = -SIDE_N_S_PER_M * abs(state.side_throttle)
    push(state, x_m - sin * SIDE_HEIGHT_X_M, y_m + cos * SIDE_HEIGHT_Y_M, gain * x_m, gain * y_m)


@compiled
def gust(phase: int) -> float:
    """Between -1 and 1, and never repeating."""
    return math.tanh(math.sin(0.02 * phase) + math.sin(0.01 * math.pi * phase))


@compiled
def blow(state: State, params: Params) -> None:
    """The wind acts on the hull's centre, and stands still while a leg reports contact."""
    if params.windy and not (state.right.sensed or state.left.sensed):
        wind_n_s = gust(state.wind_phase) * params.wind_n * STEP_S
        push(state, -HULL_CENTRE_M * state.sin, HULL_CENTRE_M * state.cos, wind_n_s, 0.0)
        torque_n_m = gust(state.turbulence_phase) * params.turbulence_n_m
        state.spin_rad_s += torque_n_m * (STEP_S / INERTIA_KG_M2)
        state.wind_phase += 1
        state.turbulence_phase += 1


@compiled
def move(state: State, params: Params) -> None:
    state.vy_m_s += params.gravity_m_s2 * STEP_S
    contact.support(state)
    state.x_m += state.vx_m_s * STEP_S
    state.y_m += state.vy_m_s * STEP_S
    state.angle_rad += state.spin_rad_s * STEP_S
    state.sin, state.cos = turned(state.sin, state.cos, state.spin_rad_s * STEP_S)
    contact.collide(state)

    spin_rad_s = max(abs(state.spin_rad_s), abs(state.right.fold_rad_s), abs(state.left.fold_rad_s))
    quiet = state.vx_m_s**2 + state.vy_m_s**2 <= QUIET_M_S**2 and spin_rad_s <= QUIET_RAD_S
    state.quiet_steps = state.quiet_steps + 1 if quiet else 0


@compiled
def advance(state: State, params: Params, stream: Stream) -> None:
    """One step, under the throttles that the state holds."""
    blow(state, params)
    fire_engines(state, uniform(stream, -PX_M, PX_M), uniform(stream, -PX_M, PX_M))
    move(state, params)
