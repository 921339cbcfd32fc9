"""The lander's shape and mass, and its state. Sizes are Gymnasium's, at 30 pixels a metre.

The hull frame has its origin at the hinge of both legs, with y toward the top of the hull.
"""

import math
from typing import Annotated

import numpy as np

from perilune.sim.compiling import compiled
from perilune.sim.records import Array, Record

STEP_S = 1 / 50
PX_M = 1 / 30
HULL_M = np.array([(-14, 17), (-17, 0), (-17, -10), (17, -10), (17, 0), (14, 17)]) * PX_M
REACH_M = 1.2  # no part of the lander is further than this from the hinge

LEG_SPREAD_RAD = 0.348  # where the motor holds a leg against its stop
_SIN, _COS = math.sin(LEG_SPREAD_RAD), math.cos(LEG_SPREAD_RAD)
# The right leg at its stop. The corners of its foot come first.
LEG_M = (
    np.array([(18, -26), (22, -26), (22, -10), (18, -10)]) @ [(_COS, _SIN), (-_SIN, _COS)] * PX_M
)
LEG_TRAVEL_RAD = 0.5  # how much further out a load can fold it
LEG_TORQUE_N_M = 40.0  # the most that the motor resists with
LEG_RETURN_RAD_S = 0.3

HULL_KG, HULL_KG_M2, HULL_CENTRE_M = 4.816667, 0.783881, 0.101307
LEG_KG, LEG_KG_M2 = 0.071111, 0.001791

# In flight the hull and the spread legs move as one rigid body.
_LEG_X_M, _LEG_Y_M = LEG_M.mean(axis=0).tolist()
MASS_KG = HULL_KG + 2 * LEG_KG
CENTRE_M = (HULL_KG * HULL_CENTRE_M + 2 * LEG_KG * _LEG_Y_M) / MASS_KG
INERTIA_KG_M2 = (
    HULL_KG_M2
    + HULL_KG * (HULL_CENTRE_M - CENTRE_M) ** 2
    + 2 * (LEG_KG_M2 + LEG_KG * (_LEG_X_M**2 + (_LEG_Y_M - CENTRE_M) ** 2))
)

WORLD_WIDTH_M, WORLD_HEIGHT_M = 600 * PX_M, 400 * PX_M
GROUND_POINTS = 11
SEGMENT_M = WORLD_WIDTH_M / (GROUND_POINTS - 1)


class Leg(Record):
    side: float  # +1 on the right, -1 on the left
    fold_rad: float  # outward from its stop
    fold_rad_s: float
    motor_n_m_s: float  # the motor's impulse in the last step
    sensed: bool  # what the observation reports
    touching: bool
    segment: int  # of the ground, under the foot
    # The foot, as of the last step's end. Vectors are in world axes.
    gap_m: float
    arm_x_m: float  # from the hinge
    arm_y_m: float
    normal_x: float
    normal_y: float
    normal_n_s: float  # the ground's last impulses, which start the next solve
    friction_n_s: float


class State(Record):
    x_m: float  # the centre of mass of hull and legs
    y_m: float
    vx_m_s: float
    vy_m_s: float
    angle_rad: float  # anticlockwise from upright
    spin_rad_s: float
    sin: float  # of the angle
    cos: float
    main_throttle: float
    side_throttle: float  # positive pushes to the right
    quiet_steps: int
    wind_phase: int
    turbulence_phase: int
    peak_m: float  # the highest ground
    hull_gap_m: float
    hull_hit: bool
    has_touched: bool
    # The task's books.
    potential: float
    steps: int
    burn_s: float
    touchdown_m_s: float

    right: Leg
    left: Leg
    ground_m: Annotated[Array, float, GROUND_POINTS]


class Params(Record):
    gravity_m_s2: float
    continuous: bool
    windy: bool
    wind_n: float
    turbulence_n_m: float


@compiled
def turned(sin: float, cos: float, turn_rad: float) -> tuple[float, float]:
    """The sine and cosine of an angle after a further turn."""
    if abs(turn_rad) > 0.25:
        turn_sin, turn_cos = math.sin(turn_rad), math.cos(turn_rad)
    else:  # nearly always; the series is good to 1e-11 here, and several times as fast
        square = turn_rad * turn_rad
        fourth = square * square
        turn_sin = turn_rad * (1 - square * (1 / 6) + fourth * (1 / 120 - square * (1 / 5040)))
        turn_cos = 1 - square * 0.5 + fourth * (1 / 24 - square * (1 / 720) + fourth * (1 / 40320))
    return sin * turn_cos + cos * turn_sin, cos * turn_cos - sin * turn_sin


@compiled
def hinge_m(state: State) -> tuple[float, float]:
    return state.x_m + CENTRE_M * state.sin, state.y_m - CENTRE_M * state.cos


@compiled
def hull_velocity_m_s(state: State) -> tuple[float, float]:
    """The velocity of the hull's own centre of mass."""
    swing_m_s = (HULL_CENTRE_M - CENTRE_M) * state.spin_rad_s
    return state.vx_m_s - swing_m_s * state.cos, state.vy_m_s - swing_m_s * state.sin


@compiled
def push(state: State, arm_x_m: float, arm_y_m: float, x_n_s: float, y_n_s: float) -> None:
    """Apply an impulse at a point given from the hinge, in world axes."""
    arm_x_m, arm_y_m = arm_x_m + CENTRE_M * state.sin, arm_y_m - CENTRE_M * state.cos
    state.vx_m_s += x_n_s * (1 / MASS_KG)
    state.vy_m_s += y_n_s * (1 / MASS_KG)
    state.spin_rad_s += (arm_x_m * y_n_s - arm_y_m * x_n_s) * (1 / INERTIA_KG_M2)
