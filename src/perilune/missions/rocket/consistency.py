"""What a vehicle file's tables must agree on, for each goal."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from perilune.missions.rocket.config import MissionSettings

# Past these, a size is in the wrong unit. A far larger brake makes the integrator diverge.
MAX_LENGTH_DIAMETERS, MAX_BRAKE_SECTIONS = 500, 20
LOWEST_GOAL_M = {"orbit": 1000, "apogee": 10}

_NAVIGATED = ("position_{}_m", "speed_{}_m_s", "attitude_{}_deg", "turn_rate_{}_deg_s")
# Settings that only some goals use. The others refuse them, rather than ignore them.
ONLY_FOR = {
    ("orbit",): (
        *("goal.speed_m_s", "goal.vertical_speed_m_s"),
        *("vehicle.max_dynamic_pressure_pa", "flight.observation"),
    ),
    ("landing",): (
        *("start", "goal.pad_radius_m", "goal.touchdown_speed_m_s", "goal.touchdown_tilt_deg"),
        *(f"dispersions.start_{key}" for key in ("altitude_m", "position_m", "speed_m_s")),
    ),
    ("apogee",): (
        *("goal.tolerance_percent", "launch.rail_m", "launch.rail_tilt_deg"),
        *(f"vehicle.air_brake_{key}" for key in ("area_m2", "time_s", "lockout_s")),
        *("flight.filter_altitude_noise_m", "flight.filter_acceleration_noise_m_s2"),
    ),
    ("orbit", "apogee"): ("goal.altitude_m", "dispersions.goal_altitude_m"),
    ("orbit", "landing"): (
        *("vehicle.thruster_turn_deg_s2", "vehicle.thruster_roll_deg_s2"),
        *("vehicle.gimbal_rate_deg_s", "vehicle.throttle_time_s"),
        *(f"dispersions.{key.format(kind)}" for key in _NAVIGATED for kind in ("noise", "bias")),
    ),
}


def check_consistency(settings: MissionSettings) -> None:
    kind, craft, spreads = settings.goal.kind, settings.vehicle, settings.dispersions
    for kinds, keys in ONLY_FOR.items():
        for key in keys if kind not in kinds else ():
            if settings.is_changed(key):
                goals = " or ".join(f'"{one}"' for one in kinds)
                raise ValueError(f'{key} is for goal.kind = {goals}, not "{kind}".')
    if settings.launch.elevation_m < -settings.planet.radius_m / 2:
        raise ValueError("launch.elevation_m lies over halfway down to the planet's centre.")
    if spreads.actuator_rate_percent and not craft.limits_rates:
        raise ValueError(
            "dispersions.actuator_rate_percent needs a rate to vary: give the vehicle "
            "air_brake_time_s, throttle_time_s or gimbal_rate_deg_s."
        )
    if kind != "apogee" and craft.gimbal_deg == 0 and not craft.thruster_turn_deg_s2:
        raise ValueError("vehicle: it cannot steer. Give gimbal_deg or thruster_turn_deg_s2.")
    checks = {
        "orbit": _check_orbit,
        "landing": _check_landing,
        "apogee": _check_apogee,
    }
    checks[kind](settings)


def _checked_altitude_m(settings: MissionSettings) -> float:
    altitude_m, lowest_m = settings.goal.altitude_m, LOWEST_GOAL_M[settings.goal.kind]
    if altitude_m is None:
        raise ValueError("the setting 'goal.altitude_m' is missing.")
    if altitude_m < lowest_m:
        raise ValueError(f"goal.altitude_m = {altitude_m:g}: it must be at least {lowest_m:,}.")
    if settings.dispersions.goal_altitude_m >= altitude_m:
        raise ValueError("dispersions.goal_altitude_m must be less than goal.altitude_m.")
    return altitude_m


def _check_orbit(settings: MissionSettings) -> None:
    circle_m_s = math.sqrt(
        settings.planet.mu / (settings.planet.radius_m + _checked_altitude_m(settings))
    )
    if not 0.7 <= (settings.goal.speed_m_s or circle_m_s) / circle_m_s <= 1.41:
        raise ValueError(f"goal.speed_m_s suits no orbit there; a circle needs {circle_m_s:,.0f}.")
    if settings.flight.observation == "basic" and not settings.flight.planar:
        raise ValueError('flight.observation = "basic" shows only a planar flight.')


def _check_landing(settings: MissionSettings) -> None:
    start, stages = settings.start, settings.vehicle.stages
    if start is None:
        raise ValueError("a landing needs a [start] table, with at least altitude_m.")
    if len(stages) > 1 or stages[0].min_throttle == 1:
        raise ValueError("a landing needs one stage, with a min_throttle below 1.")
    if settings.flight.planar and (start.crossrange_m or start.crossrange_speed_m_s):
        raise ValueError("a start with a crossrange needs flight.planar = false.")
    if math.hypot(start.downrange_m, start.crossrange_m) > settings.planet.radius_m:
        raise ValueError("the start lies more than the planet's radius from the pad.")
    if settings.dispersions.start_altitude_m >= start.altitude_m:
        raise ValueError("dispersions.start_altitude_m must be less than start.altitude_m.")
    for key in ("wind_m_s", "gust_m_s", "drag_percent"):
        if getattr(settings.dispersions, key) and settings.planet.atmosphere == "none":
            raise ValueError(f"dispersions.{key} needs a planet with an atmosphere.")


def _check_apogee(settings: MissionSettings) -> None:
    _checked_altitude_m(settings)
    if settings.planet.atmosphere == "none":
        raise ValueError("fins and air brakes need a planet with an atmosphere.")
    craft = settings.vehicle
    if not 1 <= (diameters := craft.length_m / craft.diameter_m) <= MAX_LENGTH_DIAMETERS:
        raise ValueError(
            f"vehicle.length_m is {diameters:,.5g} times vehicle.diameter_m, and must be "
            f"1 to {MAX_LENGTH_DIAMETERS} times. Are both in metres?"
        )
    if (sections := craft.air_brake_area_m2 / craft.section_m2) > MAX_BRAKE_SECTIONS:
        raise ValueError(
            f"vehicle.air_brake_area_m2 is {sections:,.1f} times the body's cross-section; "
            f"the limit is {MAX_BRAKE_SECTIONS}. Is it in square metres?"
        )
    if settings.pressure_centre_m >= 0 or not settings.normal_force_per_rad:
        raise ValueError(
            "an apogee needs a fin-stable rocket: vehicle.pressure_centre_m below 0, which is "
            "behind the centre of mass, and vehicle.normal_force_per_rad above 0."
        )
    if craft.gimbal_deg or any(one.min_throttle < 1 for one in craft.stages):
        raise ValueError("only air brakes fly to an apogee: no gimbal_deg or min_throttle.")
