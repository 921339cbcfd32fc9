"""The lander against the ground. Each leg is a massless strut that folds against its motor.

Distances and the timing of the contact signals follow Box2D, which Gymnasium's lander runs on.
"""

import math

from perilune.missions.lander.body import (
    CENTRE_M,
    GROUND_POINTS,
    HULL_M,
    INERTIA_KG_M2,
    LEG_KG_M2,
    LEG_M,
    LEG_RETURN_RAD_S,
    LEG_TORQUE_N_M,
    LEG_TRAVEL_RAD,
    MASS_KG,
    REACH_M,
    SEGMENT_M,
    STEP_S,
    WORLD_WIDTH_M,
    Leg,
    State,
    hinge_m,
    push,
    turned,
)
from perilune.sim.compiling import compiled

SKIN_M = 0.02  # shapes that start a step this close are touching
IMPACT_M = 0.005  # shapes that come this close inside a step have hit
SEATED_M = 0.015  # where a loaded foot settles
FAR_M = 1.0
FRICTION = math.sqrt(0.2 * 0.1)  # the geometric mean of the leg's and the ground's
MIN_LEVER_M = 0.2  # with less leverage than this, a load does not fold the leg
SOLVER_PASSES = 4
# Each of Box2D's 180 passes corrects the motor by the leg's own small inertia, which is too little
# to converge: the legs are springy, and a hard landing bounces.
MOTOR_GAIN_KG_M2 = 180 * LEG_KG_M2
# A leg that has stopped on the ground no longer loads the hull, which is worth this much torque.
UNSPRUNG_FACTOR = 1.06
MOST_MOTOR_N_M_S = LEG_TORQUE_N_M * STEP_S * UNSPRUNG_FACTOR
# In a hard impact Box2D stops the light leg and not the hull, so their hinge parts. Its passes then
# carry only so much through the leg, and nothing once the leg has fallen over. Both limits are
# fitted to its impacts at up to 13 m/s, and hardly come into play below 6 m/s.
MOST_FOOT_N_S = 35.0  # in a step
BUCKLING_M = 0.06  # how far into the ground a foot may be driven, beyond what folding takes up


@compiled
def _segment(x_m: float) -> int:
    return min(max(int(x_m * (1 / SEGMENT_M)), 0), GROUND_POINTS - 2)


@compiled
def _above_ground_m(state: State, x_m: float, y_m: float) -> float:
    segment = _segment(x_m)
    left_m, right_m = state.ground_m[segment], state.ground_m[segment + 1]
    return y_m - left_m - (right_m - left_m) * (x_m * (1 / SEGMENT_M) - segment)


@compiled
def _ground_normal(state: State, segment: int) -> tuple[float, float]:
    rise_m = state.ground_m[segment + 1] - state.ground_m[segment]
    per_length = 1 / math.sqrt(SEGMENT_M**2 + rise_m**2)
    return -rise_m * per_length, SEGMENT_M * per_length


@compiled
def _nearest_ground_point(state: State, x_m: float) -> tuple[float, float]:
    point = min(max(int(x_m * (1 / SEGMENT_M) + 0.5), 0), GROUND_POINTS - 1)
    return point * SEGMENT_M, state.ground_m[point]


@compiled
def _is_clear(state: State) -> bool:
    """Whether all the ground is out of the lander's reach."""
    x_m, y_m = hinge_m(state)
    low_m = y_m - REACH_M
    return low_m > state.peak_m or (
        _above_ground_m(state, x_m - REACH_M, low_m) > 0.0
        and _above_ground_m(state, x_m + REACH_M, low_m) > 0.0
        and low_m > _nearest_ground_point(state, x_m)[1]
    )


@compiled
def _hull_gap_m(state: State) -> float:
    """The least distance from a corner of the hull to the ground, or from a crest to the hull."""
    x_m, y_m = hinge_m(state)
    lowest_m, lowest_x_m = FAR_M, x_m
    for corner in range(len(HULL_M)):
        across_m, up_m = HULL_M[corner, 0], HULL_M[corner, 1]
        corner_x_m = x_m + across_m * state.cos - up_m * state.sin
        corner_y_m = y_m + across_m * state.sin + up_m * state.cos
        above_m = _above_ground_m(state, corner_x_m, corner_y_m)
        if above_m < lowest_m:
            lowest_m, lowest_x_m = above_m, corner_x_m
    gap_m = lowest_m * _ground_normal(state, _segment(lowest_x_m))[1]

    crest_x_m, crest_y_m = _nearest_ground_point(state, x_m)
    across_m = (crest_x_m - x_m) * state.cos + (crest_y_m - y_m) * state.sin
    up_m = (crest_y_m - y_m) * state.cos - (crest_x_m - x_m) * state.sin
    if abs(across_m) < HULL_M[3, 0] and up_m < 0.0:  # under the hull's flat bottom
        gap_m = min(gap_m, HULL_M[3, 1] - up_m)
    return gap_m


@compiled
def _find_foot(state: State, leg: Leg) -> None:
    """Note the leg's corner that is nearest the ground."""
    x_m, y_m = hinge_m(state)
    sin, cos = turned(state.sin, state.cos, leg.side * leg.fold_rad)
    lowest_m = math.inf
    for corner in range(3):  # the fourth is tucked under the hull
        across_m, up_m = leg.side * LEG_M[corner, 0], LEG_M[corner, 1]
        arm_x_m, arm_y_m = across_m * cos - up_m * sin, across_m * sin + up_m * cos
        above_m = _above_ground_m(state, x_m + arm_x_m, y_m + arm_y_m)
        if above_m < lowest_m:
            lowest_m, leg.arm_x_m, leg.arm_y_m = above_m, arm_x_m, arm_y_m

    foot_x_m = x_m + leg.arm_x_m
    segment = _segment(foot_x_m)
    if leg.touching and segment != leg.segment:
        # Gymnasium clears the signal when a foot leaves one segment, though it stands on the next.
        leg.sensed = False
    leg.segment = segment
    leg.normal_x, leg.normal_y = _ground_normal(state, segment)
    leg.gap_m = lowest_m * leg.normal_y if 0.0 <= foot_x_m <= WORLD_WIDTH_M else FAR_M


@compiled
def _lever_m(leg: Leg, along_x: float, along_y: float) -> float:
    """How far the foot moves along a direction for each radian that the leg folds."""
    return leg.side * (leg.arm_x_m * along_y - leg.arm_y_m * along_x)


@compiled
def _foot_motion(state: State, leg: Leg, along_x: float, along_y: float) -> tuple[float, float]:
    """The foot's speed along a direction were the leg locked, and the mass that it moves."""
    arm_x_m, arm_y_m = leg.arm_x_m + CENTRE_M * state.sin, leg.arm_y_m - CENTRE_M * state.cos
    moment_m = arm_x_m * along_y - arm_y_m * along_x
    speed_m_s = state.vx_m_s * along_x + state.vy_m_s * along_y + state.spin_rad_s * moment_m
    return speed_m_s, 1 / (1 / MASS_KG + moment_m**2 * (1 / INERTIA_KG_M2))


@compiled
def _push_foot(state: State, leg: Leg, normal_n_s: float, friction_n_s: float) -> None:
    x_n_s = normal_n_s * leg.normal_x + friction_n_s * leg.normal_y
    y_n_s = normal_n_s * leg.normal_y - friction_n_s * leg.normal_x
    push(state, leg.arm_x_m, leg.arm_y_m, x_n_s, y_n_s)


@compiled
def _motor_n_m_s(leg: Leg, fold_rad_s: float) -> float:
    """The motor's impulse this step, before its cap. It builds on the last step's."""
    return leg.motor_n_m_s + MOTOR_GAIN_KG_M2 * (fold_rad_s + LEG_RETURN_RAD_S)


@compiled
def _fold_rad_s(leg: Leg, load_n_m_s: float, relief_kg_m2: float) -> float:
    """The rate at which the motor balances a load that falls by `relief` for each rad/s."""
    rate_rad_s = (load_n_m_s - _motor_n_m_s(leg, 0.0)) / (MOTOR_GAIN_KG_M2 + relief_kg_m2)
    if _motor_n_m_s(leg, rate_rad_s) > MOST_MOTOR_N_M_S:
        rate_rad_s = (load_n_m_s - MOST_MOTOR_N_M_S) / (relief_kg_m2 + LEG_KG_M2)
    to_stop_rad, to_end_rad = -leg.fold_rad, LEG_TRAVEL_RAD - leg.fold_rad
    return min(max(rate_rad_s, to_stop_rad * (1 / STEP_S)), to_end_rad * (1 / STEP_S))


@compiled
def _has_buckled(leg: Leg) -> bool:
    return leg.gap_m < -BUCKLING_M


@compiled
def _solve_foot(state: State, leg: Leg) -> None:
    """One pass of sequential impulses: hold the foot on the ground, and resist its sliding."""
    lever_m = _lever_m(leg, leg.normal_x, leg.normal_y)
    slide_lever_m = _lever_m(leg, leg.normal_y, -leg.normal_x)

    speed_m_s, mass_kg = _foot_motion(state, leg, leg.normal_x, leg.normal_y)
    locked_n_s = leg.normal_n_s - speed_m_s * mass_kg  # what a locked leg would take
    load_n_m_s = locked_n_s * lever_m + leg.friction_n_s * slide_lever_m
    leg.fold_rad_s = _fold_rad_s(leg, load_n_m_s, mass_kg * lever_m**2)
    normal_n_s = min(locked_n_s - mass_kg * lever_m * leg.fold_rad_s, MOST_FOOT_N_S)
    if normal_n_s < 0.0 or _has_buckled(leg):
        normal_n_s, leg.fold_rad_s = 0.0, _fold_rad_s(leg, 0.0, 0.0)
    _push_foot(state, leg, normal_n_s - leg.normal_n_s, 0.0)
    leg.normal_n_s = normal_n_s

    speed_m_s, mass_kg = _foot_motion(state, leg, leg.normal_y, -leg.normal_x)
    friction_n_s = leg.friction_n_s - (speed_m_s + slide_lever_m * leg.fold_rad_s) * mass_kg
    friction_n_s = min(max(friction_n_s, -FRICTION * normal_n_s), FRICTION * normal_n_s)
    _push_foot(state, leg, 0.0, friction_n_s - leg.friction_n_s)
    leg.friction_n_s = friction_n_s


@compiled
def _begin_step(state: State, leg: Leg) -> None:
    touching = leg.gap_m < SKIN_M
    if touching != leg.touching:
        leg.touching = leg.sensed = touching
        leg.normal_n_s = leg.friction_n_s = 0.0
    if touching:
        _push_foot(state, leg, leg.normal_n_s, leg.friction_n_s)
    else:
        leg.fold_rad_s = _fold_rad_s(leg, 0.0, 0.0) if leg.fold_rad > 0.0 else 0.0


@compiled
def _swing(leg: Leg) -> None:
    leg.fold_rad += leg.fold_rad_s * STEP_S
    leg.motor_n_m_s = min(_motor_n_m_s(leg, leg.fold_rad_s), MOST_MOTOR_N_M_S)


@compiled
def support(state: State) -> None:
    """Before the lander moves: let the ground push on the feet, and swing the legs."""
    state.hull_hit |= state.hull_gap_m < SKIN_M
    _begin_step(state, state.right)
    _begin_step(state, state.left)
    if state.right.touching or state.left.touching:
        for _ in range(SOLVER_PASSES):
            for leg in (state.right, state.left):
                if leg.touching:
                    _solve_foot(state, leg)
    _swing(state.right)
    _swing(state.left)


@compiled
def _seat_foot(state: State, leg: Leg) -> None:
    """Keep a loaded foot on the ground: by folding the leg, or else by lifting the lander."""
    _find_foot(state, leg)
    if leg.gap_m < IMPACT_M and not leg.touching:
        leg.touching = leg.sensed = True
    # A leg that gives way quickly overshoots, since its foot swings along an arc.
    giving_way = leg.normal_n_s > 0.0 and leg.fold_rad_s > 0.0
    if leg.touching and (leg.gap_m < SEATED_M or giving_way):
        lever_m = _lever_m(leg, leg.normal_x, leg.normal_y)
        if lever_m > MIN_LEVER_M:
            fold_rad = max((SEATED_M - leg.gap_m) / lever_m, -max(leg.fold_rad_s, 0.0) * STEP_S)
            fold_rad = min(fold_rad, LEG_TRAVEL_RAD - leg.fold_rad)
            leg.fold_rad += fold_rad
            leg.gap_m += fold_rad * lever_m
        lift_m = 0.0 if _has_buckled(leg) else max(SEATED_M - leg.gap_m, 0.0)
        state.x_m += lift_m * leg.normal_x
        state.y_m += lift_m * leg.normal_y
        leg.gap_m += lift_m


@compiled
def collide(state: State) -> None:
    """After the lander has moved: find what has hit the ground, and what is about to."""
    if _is_clear(state):
        state.hull_gap_m = state.right.gap_m = state.left.gap_m = FAR_M
        return
    for leg in (state.right, state.left):
        _seat_foot(state, leg)
    state.hull_gap_m = _hull_gap_m(state)
    state.hull_hit |= state.hull_gap_m < IMPACT_M
