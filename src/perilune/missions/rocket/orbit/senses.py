"""What the rocket observes on its way to orbit."""

import math
from typing import Any, NamedTuple

import numpy as np

from perilune.missions.rocket import vehicle
from perilune.missions.rocket.controls import disturbance_rad_s2, steering_axes
from perilune.missions.rocket.orbit.outlook import Sensors, look_ahead
from perilune.missions.rocket.records import Params, State, Turning
from perilune.missions.rocket.sensors import LIMIT, Fix, nose_of, put, sensed_engine, sensed_fix
from perilune.physics.scalars import signed_log
from perilune.physics.vectors import dot, norm
from perilune.sim.compiling import compiled
from perilune.sim.records import Array

TYPICAL_DYNAMIC_PA = 20_000.0  # the unit of dynamic pressure where there is no limit on it
# The basic observation's ranges, as multiples of the goal's altitude and of its speed.
ALTITUDE_RANGE, SPEED_RANGE, CLIMB_RANGE = 4 / 3, 2.0, 1.0


class Navigation(NamedTuple):
    altitude_m: float
    speed_m_s: float  # horizontal, along the goal's plane
    climb_m_s: float
    drift_m_s: float
    pitch_rad: float  # above the horizon ahead
    yaw_rad: float
    attack_rad: float  # the nose above the airflow
    slip_rad: float


class Basic(NamedTuple):
    altitude: float
    goal_altitude: float
    speed: float
    climb: float
    pitch: float
    attack: float
    pitch_rate: float


class Axis(NamedTuple):
    """For pitch, and again for yaw. Turn rates are in what a full action adds in one decision."""

    angle: float
    rate: float
    disturbance: float
    zev: float  # these two are shares of the thrust that is left
    miss: float
    excess: float  # what holding the nose as it is would give along this axis, less `zev`
    log_zev: float  # signed logarithms, in tolerances
    log_miss: float
    air_load: float  # the angle to the airflow, times the dynamic pressure


class Progress(NamedTuple):
    time_left: float
    to_go: float
    log_time_to_go: float
    altitude: float
    climb: float
    log_altitude_error: float
    log_climb_error: float
    acceleration: float  # at full thrust, in local weights
    dynamic_pressure: float


AXIS, PROGRESS = len(Axis._fields), len(Progress._fields)


MEANINGS = {
    "time_left": "share of the deadline",
    "to_go": "Δv to go, as a share of that on the pad",
    "log_time_to_go": "ln(1 + decisions)",
    "altitude": "share of the goal's",
    "climb": "in 4 goal altitudes per estimated ascent",
    "log_altitude_error": "signed ln(1 + tolerances)",
    "log_climb_error": "signed ln(1 + tolerances)",
    "acceleration": "at full thrust, in surface gravities",
    "dynamic_pressure": "share of the limit, or of 20 kPa",
    "angle": "rad",
    "rate": "in what a full action adds in one decision",
    "disturbance": "in full actions",
    "zev": "share of the Δv to go",
    "miss": "share of the thrust that is left",
    "excess": "share of the Δv to go",
    "log_zev": "signed ln(1 + tolerances)",
    "log_miss": "signed ln(1 + tolerances)",
    "air_load": "rad, times dynamic_pressure",
}


@compiled
def _basic_ranges(params: Params) -> tuple[float, float]:
    orbit_m_s = math.sqrt(params.mu_m3_s2 / (params.radius_m + params.goal_altitude_m))
    return ALTITUDE_RANGE * params.goal_altitude_m, orbit_m_s


def names(params: Params) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Of the observation's elements, and of those that only the critic sees."""
    full = [f"{name} ({MEANINGS[name]})" for name in Progress._fields]
    for axis in ("pitch",) if params.planar else ("pitch", "yaw"):
        full += [f"{axis}_{name} ({MEANINGS[name]})" for name in Axis._fields]
    full += [] if params.planar else [f"roll_rate ({MEANINGS['rate']})"]
    if not params.basic_senses:
        return tuple(full), ()
    top_m, orbit_m_s = _basic_ranges(params)
    units = [f"-1 at 0 m, 1 at {top_m:.6g} m"] * 2
    units += [f"in units of {times * orbit_m_s:.6g} m/s" for times in (SPEED_RANGE, CLIMB_RANGE)]
    units += ["in units of 180 deg", "in units of 90 deg", "in units of 90 deg/s"]
    basic = (f"{name} ({unit})" for name, unit in zip(Basic._fields, units, strict=True))
    return tuple(basic), tuple(full)


@compiled
def sense(state: State, params: Params) -> Sensors:
    fix, engine = sensed_fix(state), sensed_engine(state, params)
    altitude_m = norm(fix.position_m) - params.radius_m
    return Sensors(fix, engine, altitude_m, state.goal_altitude_m, state.goal_speed_m_s)


@compiled
def navigate(fix: Fix, params: Params) -> Navigation:
    position_m, velocity_m_s, nose, flow = (
        fix.position_m,
        fix.velocity_m_s,
        nose_of(fix),
        fix.air_m_s,
    )
    up, ahead, side = vehicle.local_axes(position_m)
    nose_up, nose_ahead = dot(nose, up), dot(nose, ahead)
    along_m_s = dot(flow, nose) + 1e-6  # standing still, there is no angle
    return Navigation(
        norm(position_m) - params.radius_m,
        dot(velocity_m_s, ahead),
        dot(velocity_m_s, up),
        dot(velocity_m_s, side),
        np.arctan2(nose_up, nose_ahead),
        np.arcsin(np.minimum(np.maximum(dot(nose, side), -1.0), 1.0)),
        np.arctan2(nose_up * dot(flow, ahead) - nose_ahead * dot(flow, up), along_m_s),
        dot(nose, side) - dot(flow, side) / (norm(flow) + 1.0),
    )


@compiled
def observe(state: State, params: Params, observation: Array) -> None:
    _fill(sense(state, params), state.turning, state.outlook, params, observation)


@compiled
def observe_on_board(told: Sensors, memory: Turning, params: Params, observation: Array) -> None:
    """The simulator has the outlook already, for the reward."""
    _fill(told, memory, look_ahead(told, params), params, observation)


@compiled
def _fill(told: Sensors, memory: Turning, out: Any, params: Params, observation: Array) -> None:
    fix = told.fix
    seen, spin, at = navigate(fix, params), fix.spin_rad_s, 0
    pitch_axis, yaw_axis = steering_axes(fix.attitude)
    if params.basic_senses:  # the rest is then for the critic only
        top_m, orbit_m_s = _basic_ranges(params)
        per_m = 2 / top_m
        basic = Basic(
            told.altitude_m * per_m - 1,
            told.goal_altitude_m * per_m - 1,
            seen.speed_m_s / (SPEED_RANGE * orbit_m_s),
            seen.climb_m_s / (CLIMB_RANGE * orbit_m_s),
            seen.pitch_rad / math.pi,
            seen.attack_rad / (math.pi / 2),
            dot(spin, pitch_axis) / (math.pi / 2),
        )
        at = put(observation, at, basic, 1.0)

    gravity_m_s2 = params.mu_m3_s2 / params.radius_m**2
    thrust_m_s2 = vehicle.full_thrust_m_s2(told.engine, params)
    limited = params.max_dynamic_pa < math.inf
    load = fix.dynamic_pa / (params.max_dynamic_pa if limited else TYPICAL_DYNAMIC_PA)
    progress = Progress(
        1 - fix.time_s / params.deadline_s,
        out.to_go_m_s / params.usual_m_s,
        math.log1p(out.to_go_s / params.decision_s),
        told.altitude_m / told.goal_altitude_m,
        seen.climb_m_s * params.usual_s / (4 * told.goal_altitude_m),
        signed_log((told.altitude_m - told.goal_altitude_m) / params.altitude_tolerance_m),
        signed_log((seen.climb_m_s - params.goal_climb_m_s) / params.climb_tolerance_m_s),
        thrust_m_s2 / gravity_m_s2,
        load,
    )
    at = put(observation, at, progress, LIMIT)

    per_rad_s = 1 / (params.full_turn_rad_s2 * params.decision_s)
    per_m_s = 1 / (out.to_go_m_s + 2 * thrust_m_s2 * params.decision_s)
    for axis, angle_rad, zev_m_s, miss_m, air_rad in (
        (pitch_axis, seen.pitch_rad, out.climb_m_s, out.climb_miss_m, seen.attack_rad),
        (yaw_axis, seen.yaw_rad, out.side_m_s, out.side_miss_m, seen.slip_rad),
    ):
        steering = Axis(
            angle_rad,
            dot(spin, axis) * per_rad_s,
            dot(disturbance_rad_s2(fix, memory, params), axis) / params.full_turn_rad_s2,
            zev_m_s * per_m_s,
            min(max(6 * miss_m * per_m_s / (out.to_go_s + 10 * params.decision_s), -2.0), 2.0),
            (math.sin(angle_rad) * out.to_go_m_s - zev_m_s) * per_m_s,
            signed_log(zev_m_s / params.climb_tolerance_m_s),
            signed_log(miss_m / params.altitude_tolerance_m),
            air_rad * load,
        )
        at = put(observation, at, steering, LIMIT)
        if params.planar:
            return
    put(observation, at, (spin.x * per_rad_s,), LIMIT)
