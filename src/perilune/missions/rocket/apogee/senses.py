"""What the air brakes observe: only what a clock, a barometer and an accelerometer can give.

The brakes' own opening is left out, since a policy that sees it learns to swing them.
"""

import math
from typing import NamedTuple

from perilune.missions.rocket.apogee.estimator import Sensors, gravity_m_s2
from perilune.missions.rocket.records import ACCELERATION, POSITION, Estimate, Params, State
from perilune.missions.rocket.sensors import LIMIT, put
from perilune.physics.scalars import clip, signed_log
from perilune.physics.vectors import cross, dot, norm, read, unit
from perilune.sim.compiling import compiled
from perilune.sim.records import Array

FINE_TOLERANCES = 0.1  # where the logarithm of a miss turns linear
FAINT_M_S2 = 1.0  # drag weaker than this is lost in the accelerometer's noise


class Seen(NamedTuple):
    burn_left: float
    below_goal: float
    altitude: float
    climb: float
    drag: float
    shut_miss: float
    half_miss: float
    open_miss: float
    needed: float


class Hidden(NamedTuple):
    """For the critic: the truth."""

    shut_miss: float
    half_miss: float
    open_miss: float
    needed: float
    time: float
    brakes: float
    level_speed: float
    thrust: float
    dry_mass: float
    drag: float


def names(params: Params) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Of the observation's elements, and of those that only the critic sees."""
    metres = f"in units of {params.usual_m:.6g} m"
    miss = f"the predicted apogee less the goal: signed ln(1 + units of {_fine_m(params):.6g} m)"
    meanings = Seen._make(
        (
            "share of the time to burn-out",
            f"filtered, {metres}",
            f"filtered, {metres}",
            f"filtered, in units of {params.usual_m_s:.6g} m/s",
            "felt beyond that expected, as a share",
            *[miss] * 3,
            "about the steady opening that would reach the goal",
        )
    )
    return tuple(f"{name} ({one})" for name, one in meanings._asdict().items()), Hidden._fields


@compiled
def _fine_m(params: Params) -> float:
    return FINE_TOLERANCES * params.altitude_tolerance_m


@compiled
def sense(state: State, params: Params) -> Sensors:
    """The accelerometer's reading is its mean over the last decision."""
    altitude_m, errors = norm(read(state.position_m)) - params.radius_m, state.sensor_errors
    felt_m_s2 = state.felt_m_s / params.decision_s + errors[ACCELERATION, 0]
    return Sensors(state.time_s, altitude_m + errors[POSITION, 0], felt_m_s2, state.goal_altitude_m)


@compiled
def drag_per_m(params: Params, altitude_m: float, opening: float) -> float:
    """In a coast, the deceleration over the speed squared."""
    model = params.braking
    site_per_m = model.shut_per_m + opening * (model.open_per_m - model.shut_per_m)
    return site_per_m * math.exp(-max(altitude_m, 0.0) / model.scale_height_m)


@compiled
def miss_m(
    params: Params, altitude_m: float, climb_m_s: float, goal_m: float, opening: float
) -> float:
    """How far above the goal a vertical coast would end, at a steady opening in steady air."""
    typical_m = altitude_m + (goal_m - altitude_m) / 3  # most drag comes early
    per_m = drag_per_m(params, typical_m, opening) + 1e-9
    rise_m = math.log1p(per_m * max(climb_m_s, 0.0) ** 2 / gravity_m_s2(params, typical_m))
    return altitude_m - goal_m + rise_m / (2 * per_m)


@compiled
def misses(
    params: Params, altitude_m: float, climb_m_s: float, goal_m: float
) -> tuple[float, float, float, float]:
    shut_m = miss_m(params, altitude_m, climb_m_s, goal_m, 0.0)
    half_m = miss_m(params, altitude_m, climb_m_s, goal_m, 0.5)
    open_m = miss_m(params, altitude_m, climb_m_s, goal_m, 1.0)
    fine_m = _fine_m(params)
    return (
        signed_log(shut_m / fine_m),
        signed_log(half_m / fine_m),
        signed_log(open_m / fine_m),
        clip(0.5 + half_m / (shut_m - open_m + fine_m), -0.5, 1.5),
    )


@compiled
def observe_on_board(told: Sensors, memory: Estimate, params: Params, observation: Array) -> None:
    altitude_m, climb_m_s = memory.altitude_m, memory.climb_m_s
    felt_m_s2 = told.accelerometer_m_s2 - memory.bias_m_s2
    drag_m_s2 = drag_per_m(params, altitude_m, memory.brakes) * climb_m_s**2
    shut, half, fully, needed = misses(params, altitude_m, climb_m_s, told.goal_altitude_m)
    seen = Seen(
        max(1 - told.time_s / params.braking.burnout_s, 0.0),
        (told.goal_altitude_m - altitude_m) / params.usual_m,
        altitude_m / params.usual_m,
        climb_m_s / params.usual_m_s,
        clip((-felt_m_s2 - drag_m_s2) / (drag_m_s2 + FAINT_M_S2), -1.0, 1.0),
        shut,
        half,
        fully,
        needed,
    )
    put(observation, 0, seen, LIMIT)


SEEN = len(Seen._fields)


@compiled
def observe(state: State, params: Params, observation: Array) -> None:
    observe_on_board(sense(state, params), state.estimate, params, observation)
    position_m = read(state.position_m)
    speed_m_s = read(state.velocity_m_s) - cross(read(state.planet_spin_rad_s), position_m)
    up, altitude_m = unit(position_m), norm(position_m) - params.radius_m
    shut, half, fully, needed = misses(
        params, altitude_m, dot(speed_m_s, up), state.goal_altitude_m
    )
    hidden = Hidden(
        shut,
        half,
        fully,
        needed,
        state.time_s / params.usual_s,
        state.brakes,
        norm(cross(speed_m_s, up)) / params.usual_m_s,
        state.thrust_factor - 1,
        state.dry_mass_factor - 1,
        state.drag_excess,
    )
    put(observation, SEEN, hidden, LIMIT)
