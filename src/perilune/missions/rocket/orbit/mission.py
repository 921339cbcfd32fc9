"""An ascent's definition, with the controller's constants from the vehicle."""

import math
from operator import attrgetter

from perilune.core.errors import InputError
from perilune.missions.rocket.model import packing, sensors, vehicle
from perilune.missions.rocket.model.controls import Turning
from perilune.missions.rocket.model.steered import pack_steering
from perilune.missions.rocket.orbit import observation, pilot, scene, task
from perilune.missions.rocket.orbit.records import OnboardParams, Params, State
from perilune.missions.rocket.orbit.settings import OrbitSettings, learner_defaults
from perilune.sim.definition import Actions, Definition
from perilune.sim.onboard import Onboard
from perilune.sim.records import Array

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


def pack(settings: OrbitSettings) -> Array:
    goal, craft, has_air = settings.goal, settings.vehicle, settings.planet.has_air
    known = {  # to the controller too
        "goal_climb_m_s": goal.vertical_speed_m_s,
        "altitude_tolerance_m": goal.altitude_tolerance_m or (500.0 if has_air else 100.0),
        "climb_tolerance_m_s": goal.vertical_speed_tolerance_m_s or (5.0 if has_air else 2.0),
        "max_dynamic_pa": craft.max_dynamic_pressure_pa or math.inf,
    }
    basic = settings.flight.observation == "basic"
    packed, params = packing.pack(
        Params,
        settings,
        goal_altitude_m=goal.altitude_m,
        goal_spread_m=settings.dispersions.size("goal_altitude_m"),
        goal_speed_m_s=goal.speed_m_s or 0.0,
        turn_tolerance_deg_s=goal.turn_rate_tolerance_deg_s,
        plane_tolerance_deg=goal.plane_tolerance_deg,
        onboard=OnboardParams.pack(basic=basic, throttles=craft.throttles, **known),
        **known,
    )
    _scale(params, settings)
    return packed


def _scale(params: Params, settings: OrbitSettings) -> None:
    onboard, flight = params.onboard, settings.flight
    most_rad_s2 = pack_steering(params, onboard, settings.vehicle)
    onboard.decision_s = 1.0  # for the first estimate
    to_go = task.starting(params).to_go
    onboard.scale_s, onboard.scale_m_s = to_go.time_s, to_go.delta_v_m_s
    onboard.scale_m, onboard.thick_air_m = params.goal_altitude_m, params.air.thick_m
    onboard.decision_s = flight.decision_s or float(f"{to_go.time_s / DECISIONS:.2g}")
    params.deadline_s = onboard.deadline_s = flight.deadline_s or DEADLINE_ASCENTS * to_go.time_s
    onboard.full_turn_rad_s2 = min(math.radians(FULL_TURN_DEG_S) / onboard.decision_s, most_rad_s2)


def _refuse_the_hopeless(params: Params) -> None:
    """Judged on the worst of the dispersions."""
    spreads, last = params.spreads, params.vehicle.stages[params.vehicle.stage_count - 1]
    altitude_m = params.goal_altitude_m + params.goal_spread_m
    state = task.starting(
        params,
        thrust_factor=1 - spreads.thrust,
        dry_mass_factor=1 + spreads.dry_mass,
        goal_altitude_m=altitude_m,
    )
    worst = " with the worst of its dispersions" if spreads.thrust or spreads.dry_mass else ""
    packing.refuse_the_weak(state, params, f"{worst}.")

    has_m_s = vehicle.delta_v_left_m_s(state, params.vehicle)
    # No flight can beat a Hohmann transfer from the ground, with no losses.
    low_m, high_m = params.radius_m, params.radius_m + altitude_m
    launch_m_s = math.sqrt(2 * params.mu_m3_s2 * high_m / (low_m * (low_m + high_m)))
    needs_m_s = (
        launch_m_s - state.velocity_m_s[1] + state.goal_speed_m_s - launch_m_s * low_m / high_m
    )
    needs = f"more than {needs_m_s:,.0f} m/s"
    # An engine that cannot stop must also hold the vehicle up while it burns: that is an estimate.
    burning_m_s = math.hypot(state.to_go.ahead_m_s, state.to_go.climb_m_s)
    if last.min_throttle > 0 and burning_m_s > needs_m_s:
        needs_m_s, needs = burning_m_s, f"about {burning_m_s:,.0f} m/s in one burn"
    if has_m_s < needs_m_s:
        raise InputError(
            f"the vehicle lacks the Δv: it has {has_m_s:,.0f} m/s{worst}, "
            f"and the orbit needs {needs}."
        )
    if params.deadline_s < 0.9 * params.onboard.scale_s:
        raise InputError(
            f"flight.deadline_s is {params.deadline_s:g}, "
            f"and the engines need about {params.onboard.scale_s:.0f} s."
        )


def actions(params: Params) -> Actions:
    steering = ("pitch",) if params.onboard.planar else ("pitch", "yaw", "roll")
    return dict.fromkeys(steering + ("throttle",) * int(params.onboard.throttles), (-1, 1))


def charted_columns(params: Params) -> tuple[str, ...]:
    in_air = ("angle_of_attack_deg", "dynamic_pressure_pa") * int(params.has_air)
    return "altitude_m", "horizontal_speed_m_s", "vertical_speed_m_s", "pitch_deg", *in_air


definition = Definition(
    state=State,
    reset=task.reset,
    step=task.step,
    success=task.Outcome.ORBIT,
    actions=actions,
    step_s=attrgetter("onboard.decision_s"),
    reward_terms=task.Reward,
    time_limit_steps=None,
    observe=observation.observe,
    onboard=Onboard(
        observation.sense,
        observation.observe_on_board,
        memory=Turning,
        command=task.command,
        triggers={"cut_off": task.cut_off},
        choices={"stage": attrgetter("vehicle.stage_count")},
        notes=NOTES,
        is_run_by_rules=True,
    ),
    params=Params,
    settings=OrbitSettings,
    pack=pack,
    check=_refuse_the_hopeless,
    learner_defaults=learner_defaults,
    metrics=task.Metrics,
    measure=task.measure,
    columns=task.columns,
    sampled=task.sampled,
    charted_columns=charted_columns,
    scene=scene.scene,
    pilots={"zem-zev": pilot.zem_zev, "coast": pilot.coast},
    pilot_params=packing.onboard_of,
)
