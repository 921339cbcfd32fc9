"""A landing's definition, with the controller's constants from the vehicle and its start."""

import math
from operator import attrgetter

import numpy as np

from perilune.core.errors import InputError
from perilune.missions.rocket.landing import autopilot, observation, pilot, scene, task
from perilune.missions.rocket.landing.records import OnboardParams, Params, State
from perilune.missions.rocket.landing.settings import LandingSettings, learner_defaults
from perilune.missions.rocket.model import packing, sensors, vehicle
from perilune.missions.rocket.model.controls import Turning
from perilune.missions.rocket.model.steered import pack_steering
from perilune.sim.definition import Actions, Definition
from perilune.sim.onboard import Onboard
from perilune.sim.records import Array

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


def pack(settings: LandingSettings) -> Array:
    start, goal, size = settings.start, settings.goal, settings.dispersions.size
    places_m = size("start_altitude_m"), size("start_position_m"), size("start_position_m")
    axes = np.array([1, 1, not settings.flight.planar])
    tolerances = {
        "pad_radius_m": goal.pad_radius_m,
        "touchdown_m_s": goal.touchdown_speed_m_s,
        "touchdown_tilt_rad": math.radians(goal.touchdown_tilt_deg),
    }
    packed, params = packing.pack(
        Params,
        settings,
        start=(start.altitude_m, start.downrange_m, start.crossrange_m, *start.velocity_m_s),
        start_spreads=(*axes * places_m, *axes * size("start_speed_m_s")),
        starts_upright=start.upright or start.rises_or_is_still,
        onboard=OnboardParams.pack(**tolerances),
        **tolerances,
    )
    _scale(params, settings)
    return packed


def _scale(params: Params, settings: LandingSettings) -> None:
    onboard, flight, craft = params.onboard, settings.flight, settings.vehicle
    most_rad_s2 = pack_steering(params, onboard, craft)
    full_m_s2 = params.vehicle.stages[0].thrust_n / vehicle.start_kg(params.vehicle)
    # One decision at full thrust changes the speed by about what a touch-down may have.
    onboard.decision_s = params.touchdown_m_s / full_m_s2
    state = task.starting(params)
    onboard.scale_s, onboard.scale_m_s = state.to_go_s, state.to_go_m_s
    onboard.scale_m = max(math.hypot(*params.start[:3]), state.to_go_s * state.to_go_m_s / 10)
    decisions = np.clip(state.to_go_s / onboard.decision_s, LEAST_DECISIONS, MOST_DECISIONS)
    onboard.decision_s = flight.decision_s or float(f"{state.to_go_s / decisions:.2g}")
    params.deadline_s = onboard.deadline_s = flight.deadline_s or DEADLINE_FLIGHTS * state.to_go_s

    # Only the thrusters keep all their strength when the throttle comes down.
    thrusters_rad_s2 = math.radians(craft.thruster_turn_deg_s2)
    hover = min(params.mu_m3_s2 / params.radius_m**2 / full_m_s2, 1)
    onboard.full_turn_rad_s2 = thrusters_rad_s2 + hover * (most_rad_s2 - thrusters_rad_s2)
    swing_s = params.vehicle.gimbal_sin / craft.actuator_rates.get("gimbal_y", math.inf)
    onboard.response_s = onboard.decision_s + RESPONSE_LAGS * (params.lag_s + swing_s / 2)


def _refuse_the_hopeless(params: Params) -> None:
    """The nominal lander, against bounds that no flight in a vacuum can beat."""
    state = task.starting(params)
    has_m_s = vehicle.delta_v_left_m_s(state, params.vehicle)
    state.propellant_kg = 0.0
    gravity_m_s2 = params.mu_m3_s2 / params.radius_m**2
    weight_n = vehicle.mass_kg(state, params.vehicle) * gravity_m_s2
    if (thrust_n := params.vehicle.stages[0].thrust_n) <= weight_n:
        raise InputError(
            f"the vehicle cannot land: its thrust is {thrust_n:,.0f} N, "
            f"and even empty it weighs {weight_n:,.0f} N."
        )
    if params.has_air or params.planet_spin_rad_s:
        return
    altitude_m, _, _, climb_m_s, *level_m_s = params.start
    fall_m2_s2 = 2 * gravity_m_s2 * altitude_m * params.radius_m / (params.radius_m + altitude_m)
    needs_m_s = math.sqrt(params.start[3:] @ params.start[3:] + fall_m2_s2) - params.touchdown_m_s
    if has_m_s < needs_m_s:
        raise InputError(
            f"the vehicle lacks the Δv: it has {has_m_s:,.0f} m/s, "
            f"and the landing needs more than {needs_m_s:,.0f} m/s."
        )
    relief_m_s2 = np.dot(level_m_s, level_m_s) / params.radius_m
    aloft_m_s2 = params.mu_m3_s2 / (params.radius_m + altitude_m) ** 2
    most_m_s2 = vehicle.full_thrust_m_s2(state, params.vehicle) - aloft_m_s2 + relief_m_s2
    stop_m = (min(climb_m_s, 0) ** 2 - params.touchdown_m_s**2) / (2 * most_m_s2)
    if stop_m > altitude_m:
        raise InputError(
            f"the vehicle cannot stop in time: it starts {altitude_m:,.0f} m up, "
            f"and needs more than {stop_m:,.0f} m to stop sinking at {-climb_m_s:,.0f} m/s."
        )


def actions(params: Params) -> Actions:
    tilts = ("tilt",) if params.onboard.planar else ("tilt", "side_tilt")
    return dict.fromkeys((*tilts, "throttle"), (-1, 1))


definition = Definition(
    state=State,
    reset=task.reset,
    step=task.step,
    success=task.Outcome.LANDED,
    actions=actions,
    step_s=attrgetter("onboard.decision_s"),
    reward_terms=task.Reward,
    time_limit_steps=None,
    observe=observation.observe,
    onboard=Onboard(
        observation.sense,
        observation.observe_on_board,
        memory=Turning,
        command=autopilot.command,
        choices={"stage": attrgetter("vehicle.stage_count")},
        notes=NOTES,
        is_run_by_rules=True,
    ),
    params=Params,
    settings=LandingSettings,
    pack=pack,
    check=_refuse_the_hopeless,
    learner_defaults=learner_defaults,
    metrics=task.Metrics,
    measure=task.measure,
    columns=task.columns,
    sampled=task.sampled,
    charted_columns=(
        *("altitude_m", "downrange_m", "vertical_speed_m_s", "downrange_speed_m_s"),
        *("pitch_deg", "throttle"),
    ),
    charted_metric="propellant_kg",
    scene=scene.scene,
    pilots={"zem-zev": pilot.zem_zev, "coast": pilot.coast},
    pilot_params=packing.onboard_of,
)
