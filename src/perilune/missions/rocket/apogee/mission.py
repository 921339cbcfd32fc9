"""A flight to apogee's definition, with the controller's constants from two nominal flights."""

import math
from operator import attrgetter

import numpy as np
from gymnasium.vector import AutoresetMode

from perilune.core.errors import InputError
from perilune.missions.rocket.apogee import filter, observation, pilot, scene, task
from perilune.missions.rocket.apogee.records import Estimate, OnboardParams, Params, State
from perilune.missions.rocket.apogee.settings import ApogeeSettings, learner_defaults
from perilune.missions.rocket.model import dispersions, packing, vehicle
from perilune.missions.rocket.model.records import Spreads
from perilune.sim.definition import Definition
from perilune.sim.mission import Mission
from perilune.sim.onboard import Onboard
from perilune.sim.records import Array

DECISIONS = 120  # at least, in a flight with the brakes shut
PERIODS_S = np.outer(10.0 ** np.arange(-2, 3), (1, 2, 5)).ravel()  # that a timer can keep
DEADLINE_FLIGHTS = 2.0
TRIAL_DECISION_S, LONGEST_S = 0.1, 1000.0
FIN_LEVER = 0.3  # of the length: from the centre of mass to where the air damps a turn
TYPICAL_MACH = 0.5  # of the greatest, where the guidance estimate takes its drag coefficient
NOTES = {
    "time_s": "since ignition; 0 at the first decision",
    "barometer_m": "the altitude above the pad",
    "accelerometer_m_s2": "along the nose, the mean since the last decision; +9.8 on the pad",
    "goal_altitude_m": "the apogee to reach, above the pad",
    "brakes": "the opening to drive the air brakes toward: 0 is shut, and 1 fully open",
    "action_brakes": "the opening that it asks for; the command stays 0 through the lock-out",
}


def pack(settings: ApogeeSettings) -> Array:
    craft, goal, flight = settings.vehicle, settings.goal, settings.flight
    packed, params = packing.pack(
        Params,
        settings,
        rail_m=settings.launch.rail_m,
        rail_tilt_rad=math.radians(settings.launch.rail_tilt_deg),
        brake_area_m2=craft.air_brake_area_m2,
        damping_m4=craft.section_m2
        * craft.normal_force_per_rad
        * (FIN_LEVER * craft.length_m) ** 2,
        goal_altitude_m=goal.altitude_m,
        goal_spread_m=settings.dispersions.size("goal_altitude_m"),
        tolerance=goal.tolerance_percent / 100,
    )
    packing.refuse_the_weak(
        dispersions.state_with(State, params, dispersions.ranges(params)), params
    )
    params.onboard = _onboard(params, settings)[0]
    shut = _trial_flights(packed)[1]
    _scale(params.onboard, shut)
    longest = int(np.searchsorted(PERIODS_S, shut.flight_time_s / DECISIONS, "right")) - 1
    params.onboard.decision_s = flight.decision_s or PERIODS_S[max(longest, 0)]
    params.deadline_s = flight.deadline_s or DEADLINE_FLIGHTS * shut.flight_time_s
    return packed


def _onboard(params: Params, settings: ApogeeSettings) -> Array:
    """All that is known before a flight."""
    stages = params.vehicle.stages[: params.vehicle.stage_count]
    return OnboardParams.pack(
        radius_m=params.radius_m,
        mu_m3_s2=params.mu_m3_s2,
        rail_cos=math.cos(params.rail_tilt_rad),
        altitude_noise_m=settings.flight.filter_altitude_noise_m,
        acceleration_noise_m_s2=settings.flight.filter_acceleration_noise_m_s2,
        lockout_s=settings.vehicle.air_brake_lockout_s,
        brake_time_s=settings.vehicle.air_brake_time_s,
        lag_s=params.lag_s,
        burnout_s=sum(stages["propellant_kg"] / stages["flow_kg_s"] + stages["ignition_delay_s"]),
        coast_kg=stages[-1].dry_kg + stages[-1].upper_kg,
        area_m2=params.vehicle.area_m2,
        brake_area_m2=params.brake_area_m2,
        drag=params.drag,
        air=params.air,
        scale_m=params.goal_altitude_m,
        tolerance_m=params.goal_altitude_m * params.tolerance,
    )


def _trial_flights(packed: Array) -> tuple[task.Outcome, task.Metrics, task.Metrics]:
    """Of the nominal rocket: its outcome and metrics with shut brakes, then those with open."""
    from perilune.sim.driver import Driver

    trial = packed.copy()
    trial["spreads"], trial["goal_spread_m"] = Spreads.pack(), 0.0
    trial["onboard"]["decision_s"], trial["deadline_s"] = TRIAL_DECISION_S, LONGEST_S
    trial["slow_actuators"] = True  # whether or not a dispersion makes them so
    driver = Driver(Mission(definition, trial), 2, AutoresetMode.DISABLED, threads=1)
    driver.reset(0)
    ended = np.zeros(2, bool)
    while not ended.all():
        ended |= driver.step([[0.0], [1.0]]).terminated
    outcome = task.Outcome[driver.outcome_name(0).upper()]
    shut, fully = (task.Metrics(**driver.ledger.metrics_in(row)) for row in driver.take_tallies())

    if outcome == task.Outcome.OUT_OF_TIME:
        raise InputError(
            f"the rocket reaches no apogee in {LONGEST_S:,.0f} s. "
            "Are its masses in kg, and its sizes in metres?"
        )
    return outcome, shut, fully


def _refuse_the_hopeless(params: Params) -> None:
    outcome, shut, fully = _trial_flights(np.array(params, ndmin=1))
    if outcome == task.Outcome.STAGE_UNLIT:
        raise InputError(
            f"the rocket stops climbing after {shut.flight_time_s:.1f} s, before its last stage "
            "can push, even with the brakes shut. Shorten the ignition_delay_s."
        )
    goal_m, tolerance_m = params.goal_altitude_m, params.goal_altitude_m * params.tolerance
    if fully.apogee_m - tolerance_m <= goal_m <= shut.apogee_m + tolerance_m:
        return
    reach = f"can reach from {fully.apogee_m:,.0f} m, fully open, to {shut.apogee_m:,.0f} m, shut"
    if not params.brake_area_m2:
        reach = f"have no vehicle.air_brake_area_m2, so the rocket reaches {shut.apogee_m:,.0f} m"
    raise InputError(f"goal.altitude_m is {goal_m:,g}, but the brakes {reach}.")


def _scale(onboard: OnboardParams, shut: task.Metrics) -> None:
    density, sound_m_s = vehicle.air_at(onboard.air, 0.0)
    onboard.scale_s, onboard.scale_m_s = shut.flight_time_s, shut.peak_mach * sound_m_s
    per_m3 = density / (2 * onboard.coast_kg)
    coefficient = vehicle.drag_coefficient(onboard.drag, TYPICAL_MACH * shut.peak_mach)
    onboard.shut_per_m = per_m3 * onboard.area_m2 * coefficient
    onboard.open_per_m = onboard.shut_per_m + per_m3 * onboard.brake_area_m2
    low_m = min(onboard.scale_m, onboard.air.thick_m / 4) + 1.0
    onboard.scale_height_m = low_m / math.log(density / vehicle.air_at(onboard.air, low_m)[0])


definition = Definition(
    state=State,
    reset=task.reset,
    step=task.step,
    success=task.Outcome.ON_TARGET,
    actions={"brakes": (0, 1)},
    step_s=attrgetter("onboard.decision_s"),
    reward_terms=task.Reward,
    time_limit_steps=None,
    observe=observation.observe,
    onboard=Onboard(
        observation.sense,
        observation.observe_on_board,
        memory=Estimate,
        update=filter.update,
        command=task.command,
        notes=NOTES,
        is_run_by_rules=True,
    ),
    params=Params,
    settings=ApogeeSettings,
    pack=pack,
    check=_refuse_the_hopeless,
    learner_defaults=learner_defaults,
    metrics=task.Metrics,
    measure=task.measure,
    columns=task.columns,
    sampled=task.sampled,
    charted_columns=("brakes", "altitude_m", "vertical_speed_m_s", "pitch_deg"),
    charted_metric="apogee_m",
    scene=scene.scene,
    pilots={"predictor": pilot.predictor, "coast": pilot.coast},
    pilot_params=packing.onboard_of,
)
