"""A landing's parts, put together, with the scales that follow from the vehicle and its start."""

import math
from typing import Any

import numpy as np

from perilune.core.errors import InputError
from perilune.missions.rocket import draws, packing, sensors, vehicle
from perilune.missions.rocket.assembly import assemble
from perilune.missions.rocket.config import MissionSettings
from perilune.missions.rocket.draws import Draws
from perilune.missions.rocket.landing import autopilot, scene, senses, task
from perilune.missions.rocket.records import Params, Turning
from perilune.sim.mission import Mission
from perilune.sim.onboard import Onboard

LEAST_DECISIONS, MOST_DECISIONS = 100, 1000  # in the estimated flight
DEADLINE_FLIGHTS = 3.0
RESPONSE_LAGS = 3.0  # the autopilot slows down by this many lags, to stay stable
NOTES = sensors.NOTES | {
    "position_m": "x is the altitude; y and z are downrange and crossrange of the pad",
    "velocity_m_s": "over the ground, in level axes: up, downrange and crossrange",
    "action_tilt": "of the nose from the vertical toward downrange, in units of 90 deg",
    "action_side_tilt": "of the nose toward crossrange, in units of 90 deg",
    "action_throttle": "-0.25 and below is the least thrust; 0.25 and above is full",
}


def build(settings: MissionSettings) -> Mission:
    packed, start, goal = packing.pack(settings), settings.start, settings.goal
    assert start
    params = packed.view(np.recarray)[0]
    params.start_m = start.altitude_m, start.downrange_m, start.crossrange_m
    level_m_s = start.downrange_speed_m_s, start.crossrange_speed_m_s
    params.start_m_s = start.vertical_speed_m_s, *level_m_s
    params.starts_upright = (
        start.upright or start.vertical_speed_m_s > 0 or not params.start_m_s.any()
    )
    params.pad_radius_m, params.touchdown_m_s = goal.pad_radius_m, goal.touchdown_speed_m_s
    params.touchdown_tilt_rad = math.radians(goal.touchdown_tilt_deg)
    _refuse_the_hopeless(params)
    _scale(params, settings)

    tilts = ("tilt",) if params.planar else ("tilt", "side_tilt")
    charted = ("altitude_m", "downrange_m", "vertical_speed_m_s", "downrange_speed_m_s")
    return assemble(
        *(packed, task, senses, scene),
        actions=(*tilts, "throttle"),
        success=task.Outcome.LANDED,
        charted_columns=(*charted, "pitch_deg", "throttle"),
        charted_metric="propellant_kg",
        onboard=Onboard(
            senses.sense,
            senses.observe_on_board,
            memory=Turning,
            command=autopilot.command,
            choices={"stage": 1},
            notes=NOTES,
        ),
    )


def starting(params: Params, drawn: Draws) -> Any:
    """The state of a lander with these draws at its start."""
    state = draws.with_draws(params, drawn)
    task.place(state, params)
    return state


def _scale(params: Params, settings: MissionSettings) -> None:
    state, flight, craft = (
        starting(params, draws.nominal(params)),
        settings.flight,
        settings.vehicle,
    )
    # One decision at full thrust changes the speed by about what a touch-down may have.
    params.decision_s = params.touchdown_m_s / vehicle.full_thrust_m_s2(state, params)
    task.keep_outlook(state, params)
    params.usual_s, params.usual_m_s = state.outlook.to_go_s, state.outlook.to_go_m_s
    params.usual_m = max(math.hypot(*params.start_m), params.usual_s * params.usual_m_s / 10)
    decisions = np.clip(params.usual_s / params.decision_s, LEAST_DECISIONS, MOST_DECISIONS)
    params.decision_s = flight.decision_s or float(f"{params.usual_s / decisions:.2g}")
    params.deadline_s = flight.deadline_s or DEADLINE_FLIGHTS * params.usual_s

    most_rad_s2 = packing.size_thrusters(params, craft, vehicle.mass_kg(state, params))
    # Only the thrusters keep all their strength when the throttle comes down.
    thrusters_rad_s2 = math.radians(craft.thruster_turn_deg_s2)
    hover = min(params.mu_m3_s2 / params.radius_m**2 / vehicle.full_thrust_m_s2(state, params), 1)
    params.full_turn_rad_s2 = thrusters_rad_s2 + hover * (most_rad_s2 - thrusters_rad_s2)
    swing_s = params.gimbal_sin / params.actuator_rates[1]
    params.response_s = params.decision_s + RESPONSE_LAGS * (params.lag_s + swing_s / 2)


def _refuse_the_hopeless(params: Params) -> None:
    """The nominal lander, against bounds that no flight in a vacuum can beat."""
    state = starting(params, draws.nominal(params))
    has_m_s = vehicle.delta_v_left_m_s(state, params)
    state.propellant_kg = 0.0
    gravity_m_s2 = params.mu_m3_s2 / params.radius_m**2
    weight_n = vehicle.mass_kg(state, params) * gravity_m_s2
    if (thrust_n := params.stages[0]["thrust_n"]) <= weight_n:
        raise InputError(
            f"the vehicle cannot land: its thrust is {thrust_n:,.0f} N, "
            f"and even empty it weighs {weight_n:,.0f} N."
        )
    if params.has_air or params.planet_spin_rad_s:
        return
    altitude_m, (climb_m_s, *level_m_s) = params.start_m[0], params.start_m_s
    fall_m2_s2 = 2 * gravity_m_s2 * altitude_m * params.radius_m / (params.radius_m + altitude_m)
    needs_m_s = math.sqrt(params.start_m_s @ params.start_m_s + fall_m2_s2) - params.touchdown_m_s
    if has_m_s < needs_m_s:
        raise InputError(
            f"the vehicle lacks the Δv: it has {has_m_s:,.0f} m/s, "
            f"and the landing needs more than {needs_m_s:,.0f} m/s."
        )
    relief_m_s2 = np.dot(level_m_s, level_m_s) / params.radius_m
    aloft_m_s2 = params.mu_m3_s2 / (params.radius_m + altitude_m) ** 2
    most_m_s2 = vehicle.full_thrust_m_s2(state, params) - aloft_m_s2 + relief_m_s2
    stop_m = (min(climb_m_s, 0) ** 2 - params.touchdown_m_s**2) / (2 * most_m_s2)
    if stop_m > altitude_m:
        raise InputError(
            f"the vehicle cannot stop in time: it starts {altitude_m:,.0f} m up, "
            f"and needs more than {stop_m:,.0f} m to stop sinking at {-climb_m_s:,.0f} m/s."
        )
