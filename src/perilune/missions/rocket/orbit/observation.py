"""What the rocket observes on its way to orbit."""

import math
from typing import Any, NamedTuple

import numpy as np

from perilune.missions.rocket.model import vehicle
from perilune.missions.rocket.model.controls import Turning, disturbance_rad_s2, steering_axes
from perilune.missions.rocket.model.sensors import Fix, nose_of, put, sensed_engine, sensed_fix
from perilune.missions.rocket.orbit.guidance import Sensors, estimate
from perilune.missions.rocket.orbit.records import OnboardParams, Params, State
from perilune.physics.scalars import clip, signed_log
from perilune.physics.vectors import dot, norm
from perilune.sim.compiling import compiled
from perilune.sim.observation import Observation

TYPICAL_DYNAMIC_PA = 20_000.0  # the unit of dynamic pressure where there is no limit on it
# The basic observation's ranges, as multiples of the goal's altitude and of its speed.
ALTITUDE_RANGE, SPEED_RANGE, CLIMB_RANGE = 4 / 3, 2.0, 1.0
# The places of the full inputs that the pilot reads, and within the inputs of an axis.
LOG_TIME_TO_GO, ALTITUDE, ACCELERATION, LOAD, PITCH, YAW, ROLL_RATE = 2, 3, 7, 8, 9, 18, 27
ANGLE, RATE, DISTURBANCE, MISS, EXCESS = 0, 1, 2, 4, 5


class Navigation(NamedTuple):
    speed_m_s: float  # horizontal, along the goal's plane
    climb_m_s: float
    drift_m_s: float
    pitch_rad: float  # above the horizon ahead
    yaw_sin: float
    attack_rad: float  # the nose above the airflow
    slip_rad: float


@compiled
def sense(state: State, params: Params) -> Sensors:
    fix, engine = sensed_fix(state), sensed_engine(state, params, params.onboard.vehicle)
    altitude_m = norm(fix.position_m) - params.radius_m
    return Sensors(fix, engine, altitude_m, state.goal_altitude_m, state.goal_speed_m_s)


@compiled
def navigate(fix: Fix) -> Navigation:
    velocity_m_s, nose, flow = fix.velocity_m_s, nose_of(fix), fix.air_m_s
    up, ahead, side = vehicle.local_axes(fix.position_m)
    nose_up, nose_ahead = dot(nose, up), dot(nose, ahead)
    along_m_s = dot(flow, nose) + 1e-6  # standing still, there is no angle
    return Navigation(
        dot(velocity_m_s, ahead),
        dot(velocity_m_s, up),
        dot(velocity_m_s, side),
        np.arctan2(nose_up, nose_ahead),
        dot(nose, side),
        np.arctan2(nose_up * dot(flow, ahead) - nose_ahead * dot(flow, up), along_m_s),
        dot(nose, side) - dot(flow, side) / (norm(flow) + 1.0),
    )


@compiled
def observe(state: State, params: Params, seen: Observation) -> None:
    """The simulator has the guidance estimate already, for the reward."""
    told, onboard = sense(state, params), params.onboard
    flight = navigate(told.fix)
    if onboard.basic:
        _put_basic(told, flight, onboard, seen)
        seen.for_critic()
    _put_full(told, flight, state.memory, state.to_go, onboard, seen)


@compiled
def observe_on_board(
    told: Sensors, memory: Turning, onboard: OnboardParams, seen: Observation
) -> None:
    if onboard.basic:
        _put_basic(told, navigate(told.fix), onboard, seen)
    else:
        _put_full(told, navigate(told.fix), memory, estimate(told, onboard), onboard, seen)


@compiled
def _put_basic(
    told: Sensors, flight: Navigation, onboard: OnboardParams, seen: Observation
) -> None:
    pitch_rad_s = dot(told.fix.spin_rad_s, steering_axes(told.fix.attitude)[0])
    half_m, note = ALTITUDE_RANGE * onboard.scale_m / 2, "m, less one unit"
    orbit_m_s = math.sqrt(onboard.mu_m3_s2 / (onboard.radius_m + onboard.scale_m))
    seen.add("altitude", told.altitude_m - half_m, half_m, -1.0, 1.0, note)
    seen.add("goal_altitude", told.goal_altitude_m - half_m, half_m, -1.0, 1.0, note)
    seen.add("speed", flight.speed_m_s, SPEED_RANGE * orbit_m_s, -1.0, 1.0, "horizontal, m/s")
    seen.add("climb", flight.climb_m_s, CLIMB_RANGE * orbit_m_s, -1.0, 1.0, "m/s")
    seen.add("pitch", flight.pitch_rad, math.pi, -1.0, 1.0, "rad")
    seen.add("attack", flight.attack_rad, math.pi / 2, -1.0, 1.0, "rad")
    seen.add("pitch_rate", pitch_rad_s, math.pi / 2, -1.0, 1.0, "rad/s")


@compiled
def _put_full(
    told: Sensors,
    flight: Navigation,
    memory: Turning,
    to_go: Any,
    onboard: OnboardParams,
    seen: Observation,
) -> None:
    fix, spin, period_s = told.fix, told.fix.spin_rad_s, onboard.decision_s
    goal_m, in_tolerances = told.goal_altitude_m, "signed ln(1 + tolerances)"
    high = signed_log((told.altitude_m - goal_m) / onboard.altitude_tolerance_m)
    rising = signed_log((flight.climb_m_s - onboard.goal_climb_m_s) / onboard.climb_tolerance_m_s)
    climb = flight.climb_m_s * onboard.scale_s / (4 * goal_m)
    thrust_m_s2 = vehicle.full_thrust_m_s2(told.engine, onboard.vehicle)
    surface_m_s2 = onboard.mu_m3_s2 / onboard.radius_m**2
    unit_pa = onboard.max_dynamic_pa if onboard.max_dynamic_pa < math.inf else TYPICAL_DYNAMIC_PA
    put(seen, "time_left", onboard.deadline_s - fix.time_s, onboard.deadline_s, "s")
    put(seen, "to_go", to_go.delta_v_m_s, onboard.scale_m_s, "the Δv to go, m/s")
    put(seen, "log_time_to_go", math.log1p(to_go.time_s / period_s), 1.0, "ln(1 + decisions)")
    put(seen, "altitude", told.altitude_m / goal_m, 1.0, "share of the goal's")
    put(seen, "climb", climb, 1.0, "in 4 goal altitudes per estimated ascent")
    put(seen, "log_altitude_error", high, 1.0, in_tolerances)
    put(seen, "log_climb_error", rising, 1.0, in_tolerances)
    put(seen, "acceleration", thrust_m_s2, surface_m_s2, "at full thrust, m/s2")
    put(seen, "dynamic_pressure", fix.dynamic_pa, unit_pa, "Pa")

    full_rad_s = onboard.full_turn_rad_s2 * period_s  # what a full action adds in one decision
    per_m_s, share = 1 / (to_go.delta_v_m_s + 2 * thrust_m_s2 * period_s), "share of the Δv to go"
    pitch_axis, yaw_axis = steering_axes(fix.attitude)
    disturbance = disturbance_rad_s2(fix, memory, period_s)
    yaw_rad = 0.0 if onboard.planar else math.asin(clip(flight.yaw_sin, -1.0, 1.0))
    for axis, angle_rad, zev_m_s, miss_m, air_rad in (
        (pitch_axis, flight.pitch_rad, to_go.climb_m_s, to_go.climb_miss_m, flight.attack_rad),
        (yaw_axis, yaw_rad, to_go.side_m_s, to_go.side_miss_m, flight.slip_rad),
    ):
        mending = clip(6 * miss_m * per_m_s / (to_go.time_s + 10 * period_s), -2.0, 2.0)
        excess_m_s = math.sin(angle_rad) * to_go.delta_v_m_s - zev_m_s  # if the nose were held
        put(seen, "angle", angle_rad, 1.0, "rad; in 3D [0] is pitch, [1] yaw")
        put(seen, "rate", dot(spin, axis), full_rad_s, "rad/s")
        put(seen, "disturbance", dot(disturbance, axis), onboard.full_turn_rad_s2, "rad/s2")
        put(seen, "zev", zev_m_s * per_m_s, 1.0, share)
        put(seen, "miss", mending, 1.0, "share of the thrust that is left")
        put(seen, "excess", excess_m_s * per_m_s, 1.0, share)
        put(seen, "log_zev", signed_log(zev_m_s / onboard.climb_tolerance_m_s), 1.0, in_tolerances)
        put(seen, "log_miss", signed_log(miss_m / onboard.altitude_tolerance_m), 1.0, in_tolerances)
        put(seen, "air_load", air_rad * fix.dynamic_pa, unit_pa, "the angle to the airflow, rad Pa")
        if onboard.planar:
            return
    put(seen, "roll_rate", spin.x, full_rad_s, "rad/s")
