"""A flight to apogee's parts, put together, with the scales that two nominal flights give."""

import math
from typing import NamedTuple

import numpy as np

from perilune.core.errors import InputError
from perilune.missions.rocket import draws, packing, vehicle
from perilune.missions.rocket.apogee import estimator, scene, senses, task
from perilune.missions.rocket.assembly import assemble
from perilune.missions.rocket.config import MissionSettings
from perilune.missions.rocket.records import Estimate, Params, Spreads
from perilune.sim.driver import Driver
from perilune.sim.kernels import REST
from perilune.sim.mission import Mission
from perilune.sim.onboard import Onboard
from perilune.sim.records import Array

DECISIONS = 120  # at least, in a flight with the brakes shut
PERIODS_S = np.outer(10.0 ** np.arange(-2, 3), (1, 2, 5)).ravel()  # that a timer can keep
DEADLINE_FLIGHTS = 2.0
TRIAL_DECISION_S, LONGEST_S = 0.1, 1000.0
FIN_LEVER = 0.3  # of the length: from the centre of mass to where the air damps a turn
TYPICAL_MACH = 0.5  # of the greatest, where the on-board model takes its drag coefficient
NOTES = {
    "time_s": "since ignition; 0 at the first decision",
    "barometer_m": "the altitude above the pad",
    "accelerometer_m_s2": "along the nose, the mean since the last decision; +9.8 on the pad",
    "goal_altitude_m": "the apogee to reach, above the pad",
    "brakes": "the opening to drive the air brakes toward: 0 is shut, and 1 fully open",
    "action_brakes": "the opening that it asks for; the command stays 0 through the lock-out",
}


class Reach(NamedTuple):
    shut: task.Metrics
    fully_open: task.Metrics


def build(settings: MissionSettings) -> Mission:
    packed, craft, flight = packing.pack(settings), settings.vehicle, settings.flight
    params = packed.view(np.recarray)[0]
    params.rail_m = settings.launch.rail_m
    params.rail_tilt_rad = math.radians(settings.launch.rail_tilt_deg)
    slope_m2 = params.area_m2 * params.normal_force_per_rad
    params.damping_m4 = slope_m2 * (FIN_LEVER * craft.length_m) ** 2
    params.altitude_tolerance_m = params.goal_altitude_m * settings.goal.tolerance_percent / 100
    params.usual_m = params.goal_altitude_m
    braking, stages = params.braking, params.stages[: params.stage_count]
    braking.area_m2, braking.time_s = craft.air_brake_area_m2, craft.air_brake_time_s
    braking.lockout_s = craft.air_brake_lockout_s
    braking.burnout_s = sum(
        stages["propellant_kg"] / stages["flow_kg_s"] + stages["ignition_delay_s"]
    )
    braking.altitude_noise_m = flight.filter_altitude_noise_m
    braking.acceleration_noise_m_s2 = flight.filter_acceleration_noise_m_s2
    packing.refuse_the_weak(draws.with_draws(params, draws.nominal(params)), params)

    reach = _reach(packed)
    _refuse_the_unreachable(params, reach)
    _scale(params, reach.shut)
    longest = np.searchsorted(PERIODS_S, params.usual_s / DECISIONS, "right") - 1
    params.decision_s = flight.decision_s or PERIODS_S[max(longest, 0)]
    params.deadline_s = flight.deadline_s or DEADLINE_FLIGHTS * params.usual_s
    return _assembled(packed)


def _assembled(packed: Array) -> Mission:
    return assemble(
        *(packed, task, senses, scene),
        actions=("brakes",),
        least_action=0.0,
        success=task.Outcome.ON_TARGET,
        charted_columns=("brakes", "altitude_m", "vertical_speed_m_s", "pitch_deg"),
        charted_metric="apogee_m",
        onboard=Onboard(
            senses.sense,
            senses.observe_on_board,
            memory=Estimate,
            update=estimator.update,
            command=task.command,
            notes=NOTES,
        ),
    )


def _reach(packed: Array) -> Reach:
    """Fly the nominal rocket with its brakes shut, and with them opened as soon as they may be."""
    trial = packed.copy()
    trial["spreads"], trial["decision_s"] = Spreads.pack(), TRIAL_DECISION_S
    trial["deadline_s"] = LONGEST_S
    trial["noisy"] = False
    trial["slow_actuators"] = True  # whether or not a dispersion makes them so
    driver = Driver(_assembled(trial), 2, REST, threads=1)
    driver.reset(0)
    ended = np.zeros(2, bool)
    while not ended.all():
        ended |= driver.step([[0.0], [1.0]]).terminated
    return Reach(*(task.Metrics(**driver.ledger.metrics_in(row)) for row in driver.take_tallies()))


def _refuse_the_unreachable(params: Params, reach: Reach) -> None:
    if not reach.shut.flight_time_s < LONGEST_S - TRIAL_DECISION_S:
        raise InputError(
            f"the rocket reaches no apogee in {LONGEST_S:,.0f} s. "
            "Are its masses in kg, and its sizes in metres?"
        )
    low_m, high_m = reach.fully_open.apogee_m, reach.shut.apogee_m
    if (
        low_m - params.altitude_tolerance_m
        <= params.goal_altitude_m
        <= high_m + params.altitude_tolerance_m
    ):
        return
    reached = f"can reach from {low_m:,.0f} m, fully open, to {high_m:,.0f} m, shut"
    if not params.braking.area_m2:
        reached = f"have no vehicle.air_brake_area_m2, so the rocket reaches {high_m:,.0f} m"
    raise InputError(f"goal.altitude_m is {params.goal_altitude_m:,g}, but the brakes {reached}.")


def _scale(params: Params, shut: task.Metrics) -> None:
    density, sound_m_s = vehicle.air_at(params, 0.0)
    params.usual_s, params.usual_m_s = shut.flight_time_s, shut.peak_mach * sound_m_s
    last, braking = params.stages[params.stage_count - 1], params.braking
    per_m3 = density / (2 * (last["dry_kg"] + last["upper_kg"]))
    coefficient = vehicle.drag_coefficient(params, TYPICAL_MACH * shut.peak_mach)
    braking.shut_per_m = per_m3 * params.area_m2 * coefficient
    braking.open_per_m = braking.shut_per_m + per_m3 * braking.area_m2
    low_m = min(params.goal_altitude_m, params.thick_air_m / 4) + 1.0
    braking.scale_height_m = low_m / math.log(density / vehicle.air_at(params, low_m)[0])
