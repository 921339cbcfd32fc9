"""What a lander observes."""

import math
from typing import NamedTuple

from perilune.missions.rocket import vehicle
from perilune.missions.rocket.landing.autopilot import MOST_TURN_RAD_S
from perilune.missions.rocket.landing.outlook import (
    Sensors,
    descent_s,
    gravity_m_s2,
    look_ahead,
)
from perilune.missions.rocket.records import Params, State, Turning
from perilune.missions.rocket.sensors import (
    LIMIT,
    nose_of,
    over_ground,
    put,
    sensed_engine,
    sensed_fix,
)
from perilune.physics.rigid_body import to_world
from perilune.physics.scalars import clip, signed_log
from perilune.physics.vectors import cross
from perilune.sim.compiling import compiled
from perilune.sim.records import Array

MOST_DEMAND = 2.0  # in full thrusts
DEMAND_DECISIONS = 3  # added to the time to go, so that the law's demands stay finite
FINE_RADII = 0.2  # where the logarithm of a distance from the pad turns linear


class Descent(NamedTuple):
    time_left: float
    delta_v_left: float
    acceleration: float
    time_to_go: float
    log_time_to_go: float
    altitude: float
    climb: float
    log_altitude: float
    log_climb: float
    demand: float
    braking: float
    log_slack: float
    nose: float


class Axis(NamedTuple):
    """For downrange, and again for crossrange."""

    place: float
    speed: float
    log_place: float
    log_speed: float
    mean_demand: float
    demand: float
    nose: float
    turn: float
    air_load: float


DESCENT, AXIS = len(Descent._fields), len(Axis._fields)


def names(params: Params) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Of the observation's elements, and of those that only the critic sees."""
    metres, speeds = (
        f"in units of {params.usual_m:.6g} m",
        f"in units of {params.usual_m_s:.6g} m/s",
    )
    fine_speed = "signed ln(1 + touch-down speeds)"
    meanings = {
        "time_left": "share of the deadline",
        "delta_v_left": speeds,
        "acceleration": "at full thrust, in surface gravities",
        "time_to_go": f"in units of {params.usual_s:.6g} s",
        "log_time_to_go": "ln(1 + decisions)",
        "altitude": metres,
        "climb": speeds,
        "log_altitude": "signed ln(1 + decisions at the touch-down speed)",
        "log_climb": fine_speed,
        "demand": "of the ZEM/ZEV law, in full thrusts",
        "braking": "the steady thrust that stops it at the ground, in full thrusts",
        "log_slack": "signed ln(1 + decisions) until it must brake at full thrust",
        "nose": "the unit vector's part along this axis",
        "place": metres,
        "speed": speeds,
        "log_place": f"signed ln(1 + units of {FINE_RADII * params.pad_radius_m:.6g} m)",
        "log_speed": fine_speed,
        "mean_demand": "of the ZEM/ZEV law, in full thrusts",
        "turn": f"the nose's rate, in units of {MOST_TURN_RAD_S:.4g} /s",
        "air_load": "signed ln(1 + weights) of the dynamic pressure on the cross-section",
    }
    seen = [f"{name} ({meanings[name]})" for name in Descent._fields]
    for axis in ("downrange",) if params.planar else ("downrange", "crossrange"):
        seen += [f"{axis}_{name} ({meanings[name]})" for name in Axis._fields]
    return tuple(seen), ()


@compiled
def sense(state: State, params: Params) -> Sensors:
    return Sensors(over_ground(sensed_fix(state), state, params), sensed_engine(state, params))


@compiled
def observe(state: State, params: Params, observation: Array) -> None:
    _fill(sense(state, params), state.outlook.to_go_s, params, observation)


@compiled
def observe_on_board(told: Sensors, memory: Turning, params: Params, observation: Array) -> None:
    """The simulator has the time to go already, for the reward."""
    _fill(told, look_ahead(told, params)[0], params, observation)


@compiled
def demand_m_s2(place_m: float, speed_m_s: float, time_s: float) -> float:
    """The ZEM/ZEV law's first acceleration, to come to rest at zero in this time."""
    return -(6 * place_m / time_s + 4 * speed_m_s) / time_s


@compiled
def _slack_s(told: Sensors, params: Params, gravity: float, to_go_s: float) -> float:
    """About how long it can go on sinking before only full thrust would stop it at the ground."""
    speed, stage = told.fix.velocity_m_s, params.stages[0]
    sink_m_s, full = max(-speed.x, 0.0), vehicle.full_thrust_m_s2(told.engine, params)
    level_m_s2 = min(math.hypot(speed.y, speed.z) / to_go_s, full / 2)
    net_m_s2 = max(math.sqrt(full**2 - level_m_s2**2) - gravity, full / 20)
    # It lightens as it brakes; a third of the way through the burn is what counts.
    net_m_s2 += full**2 * stage.flow_kg_s / stage.thrust_n * sink_m_s / (3 * net_m_s2)
    stop_m = (sink_m_s**2 - (params.touchdown_m_s / 2) ** 2) / (2 * net_m_s2)
    return (told.fix.position_m.x - stop_m) / (sink_m_s + params.touchdown_m_s)


@compiled
def _fill(told: Sensors, to_go_s: float, params: Params, observation: Array) -> None:
    fix, nose = told.fix, nose_of(told.fix)
    place, speed = fix.position_m, fix.velocity_m_s
    gravity, full = gravity_m_s2(fix, params), vehicle.full_thrust_m_s2(told.engine, params)
    surface_m_s2 = params.mu_m3_s2 / params.radius_m**2
    spare_s, fine_m = DEMAND_DECISIONS * params.decision_s, params.touchdown_m_s * params.decision_s
    up_m_s2 = demand_m_s2(place.x, speed.x, descent_s(place.x, speed.x, to_go_s) + spare_s)
    stop_m_s2 = -speed.x * abs(speed.x) / (2 * max(place.x, 0.0) + fine_m)
    descent = Descent(
        1 - fix.time_s / params.deadline_s,
        vehicle.stage_delta_v_m_s(told.engine, params, 0) / params.usual_m_s,
        full / surface_m_s2,
        to_go_s / params.usual_s,
        math.log1p(to_go_s / params.decision_s),
        place.x / params.usual_m,
        speed.x / params.usual_m_s,
        signed_log(place.x / fine_m),
        signed_log(speed.x / params.touchdown_m_s),
        clip((gravity + up_m_s2) / full, -MOST_DEMAND, MOST_DEMAND),
        clip((gravity + stop_m_s2) / full, -MOST_DEMAND, MOST_DEMAND),
        signed_log(_slack_s(told, params, gravity, to_go_s + spare_s) / params.decision_s),
        nose.x,
    )
    at = put(observation, 0, descent, LIMIT)

    swing = cross(to_world(fix.attitude, fix.spin_rad_s), nose)
    weight_n = vehicle.mass_kg(told.engine, params) * surface_m_s2
    airspeed_m_s = math.sqrt(fix.air_m_s.x**2 + fix.air_m_s.y**2 + fix.air_m_s.z**2) + 1.0
    load_s_m = fix.dynamic_pa * params.area_m2 / (weight_n * airspeed_m_s)
    for place_m, speed_m_s, lean, turn, air_m_s in (
        (place.y, speed.y, nose.y, swing.y, fix.air_m_s.y),
        (place.z, speed.z, nose.z, swing.z, fix.air_m_s.z),
    ):
        demand = demand_m_s2(place_m, speed_m_s, to_go_s + spare_s) / full
        axis = Axis(
            place_m / params.usual_m,
            speed_m_s / params.usual_m_s,
            signed_log(place_m / (FINE_RADII * params.pad_radius_m)),
            signed_log(speed_m_s / params.touchdown_m_s),
            -speed_m_s / ((to_go_s + spare_s) * full),
            clip(demand, -MOST_DEMAND, MOST_DEMAND),
            lean,
            turn / MOST_TURN_RAD_S,
            signed_log(air_m_s * load_s_m),
        )
        at = put(observation, at, axis, LIMIT)
        if params.planar:
            return
