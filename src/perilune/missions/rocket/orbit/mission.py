"""The ascent's parts, put together, with the scales that follow from the vehicle."""

import math
from typing import Any

import numpy as np

from perilune.core.errors import InputError
from perilune.missions.rocket import draws, dynamics, packing, sensors, vehicle
from perilune.missions.rocket.assembly import assemble
from perilune.missions.rocket.config import MissionSettings
from perilune.missions.rocket.draws import Draws
from perilune.missions.rocket.orbit import scene, senses, task
from perilune.missions.rocket.records import Params, Turning
from perilune.sim.mission import Mission
from perilune.sim.onboard import Onboard

DECISIONS = 200  # in an ascent at full thrust
DEADLINE_ASCENTS = 2.5
FULL_TURN_DEG_S = 6.0  # what a steering action of 1 adds in one decision
NOTES = sensors.NOTES | {
    "position_m": "inertial, from the planet's centre; at lift-off x is up and y downrange",
    "altitude_m": "above the site's radius; measure it, or work it out in double precision",
    "goal_altitude_m": "this flight's",
    "goal_speed_m_s": "horizontal; for a circle, sqrt(mu / radius)",
    "cut_off": "the orbital energy beyond the goal's, in J/kg",
    "action_pitch": "the angular acceleration that raises the nose, as a share of the most",
    "action_yaw": "likewise, swinging it toward world z",
    "action_roll": "likewise, about the nose",
    "action_throttle": "-1 is the least thrust; 0 and above is full",
}


def build(settings: MissionSettings) -> Mission:
    packed = packing.pack(settings)
    params = packed.view(np.recarray)[0]
    params.basic_senses = settings.flight.observation == "basic"
    params.goal_speed_m_s = settings.goal.speed_m_s or 0.0
    params.goal_climb_m_s = settings.goal.vertical_speed_m_s
    params.altitude_tolerance_m = 500.0 if params.has_air else 100.0
    params.climb_tolerance_m_s = 5.0 if params.has_air else 2.0
    _scale(params, settings)
    _refuse_the_hopeless(params)

    actions: tuple[str, ...] = ("pitch",) if params.planar else ("pitch", "yaw", "roll")
    charted = ("altitude_m", "horizontal_speed_m_s", "vertical_speed_m_s", "pitch_deg")
    in_air = ("angle_of_attack_deg", "dynamic_pressure_pa") * int(params.has_air)
    return assemble(
        *(packed, task, senses, scene),
        actions=actions + ("throttle",) * int(params.throttles),
        success=task.Outcome.ORBIT,
        charted_columns=charted + in_air,
        onboard=Onboard(
            senses.sense,
            senses.observe_on_board,
            memory=Turning,
            command=task.command,
            triggers={"cut_off": task.cut_off},
            choices={"stage": int(params.stage_count)},
            notes=NOTES,
        ),
    )


def starting(params: Params, drawn: Draws) -> Any:
    """The state of a rocket with these draws on its pad."""
    state = draws.with_draws(params, drawn)
    dynamics.stand_on_pad(state, params)
    task.keep_outlook(state, params)
    return state


def _scale(params: Params, settings: MissionSettings) -> None:
    params.decision_s = 1.0  # for the first estimate
    state, flight = starting(params, draws.nominal(params)), settings.flight
    params.usual_s, params.usual_m_s = state.outlook.to_go_s, state.outlook.to_go_m_s
    params.usual_m = params.goal_altitude_m
    params.decision_s = flight.decision_s or float(f"{params.usual_s / DECISIONS:.2g}")
    params.deadline_s = flight.deadline_s or DEADLINE_ASCENTS * params.usual_s
    most_rad_s2 = packing.size_thrusters(params, settings.vehicle, vehicle.mass_kg(state, params))
    params.full_turn_rad_s2 = min(math.radians(FULL_TURN_DEG_S) / params.decision_s, most_rad_s2)


def _refuse_the_hopeless(params: Params) -> None:
    """Judged on the worst draws."""
    spreads = params.spreads
    altitude_m = params.goal_altitude_m + spreads.goal_altitude_m
    state = starting(
        params, Draws(1 - spreads.thrust, 1 + spreads.dry_mass, altitude_m, params.azimuth_rad)
    )
    worst = " with the worst of its dispersions" if spreads.thrust or spreads.dry_mass else ""
    packing.refuse_the_weak(state, params, f"{worst}.")

    has_m_s = vehicle.delta_v_left_m_s(state, params)
    # No flight can beat a Hohmann transfer from the ground, with no losses.
    low_m, high_m = params.radius_m, params.radius_m + altitude_m
    launch_m_s = math.sqrt(2 * params.mu_m3_s2 * high_m / (low_m * (low_m + high_m)))
    needs_m_s = (
        launch_m_s - state.velocity_m_s[1] + state.goal_speed_m_s - launch_m_s * low_m / high_m
    )
    needs = f"more than {needs_m_s:,.0f} m/s"
    # An engine that cannot stop must also hold the vehicle up while it burns: that is an estimate.
    burning_m_s = math.hypot(state.outlook.ahead_m_s, state.outlook.climb_m_s)
    if params.stages[params.stage_count - 1]["min_throttle"] > 0 and burning_m_s > needs_m_s:
        needs_m_s, needs = burning_m_s, f"about {burning_m_s:,.0f} m/s in one burn"
    if has_m_s < needs_m_s:
        raise InputError(
            f"the vehicle lacks the Δv: it has {has_m_s:,.0f} m/s{worst}, "
            f"and the orbit needs {needs}."
        )
    if params.deadline_s < 0.9 * params.usual_s:
        raise InputError(
            f"flight.deadline_s is {params.deadline_s:g}, "
            f"and the engines need about {params.usual_s:.0f} s."
        )
