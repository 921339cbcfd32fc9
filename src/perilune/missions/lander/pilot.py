"""A scripted pilot: tilt toward the pad, and sink at a speed that the engine can still stop."""

import math

from perilune.missions.lander.body import Params
from perilune.missions.lander.task import (
    SPIN_UNIT_RAD_S,
    VX_UNIT_M_S,
    VY_UNIT_M_S,
    X_UNIT_M,
    Y_UNIT_M,
    Choice,
)
from perilune.sim.compiling import compiled
from perilune.sim.records import Array

TILT_PER_M, TILT_PER_M_S, MAX_TILT_RAD = 0.06, 0.2, 0.45
TURN_PER_RAD, TURN_PER_RAD_S = 10.0, 4.0
BRAKING_M_S2, TOUCHDOWN_M_S = 1.2, 0.5
GLIDE_SLOPE, PAD_MARGIN_M = 0.8, 0.7  # stay above a funnel that ends on the pad
THROTTLE_PER_M_S = 5.0


@compiled
def scripted(observation: Array, params: Params, action: Array) -> None:
    x_m, height_m = observation[0] * X_UNIT_M, observation[1] * Y_UNIT_M
    vx_m_s, vy_m_s = observation[2] * VX_UNIT_M_S, observation[3] * VY_UNIT_M_S
    angle_rad, spin_rad_s = observation[4], observation[5] * SPIN_UNIT_RAD_S

    tilt_rad = min(max(TILT_PER_M * x_m + TILT_PER_M_S * vx_m_s, -MAX_TILT_RAD), MAX_TILT_RAD)
    turn = TURN_PER_RAD * (tilt_rad - angle_rad) - TURN_PER_RAD_S * spin_rad_s
    room_m = height_m - GLIDE_SLOPE * max(abs(x_m) - PAD_MARGIN_M, 0.0)
    sink_m_s = TOUCHDOWN_M_S + math.copysign(math.sqrt(2 * BRAKING_M_S2 * abs(room_m)), room_m)
    lift = THROTTLE_PER_M_S * (-max(sink_m_s, -1.0) - vy_m_s)
    if observation[6] or observation[7]:
        turn, lift = 0.0, -1.0

    if params.continuous:
        action[0], action[1] = min(max(lift, -1.0), 1.0), min(max(-turn, -1.0), 1.0)
    elif lift > 0.0 and lift > abs(turn) / 4:
        action[0] = Choice.MAIN.value
    elif abs(turn) > 0.5:
        action[0] = Choice.PUSH_LEFT.value if turn > 0 else Choice.PUSH_RIGHT.value
    else:
        action[0] = Choice.COAST.value
