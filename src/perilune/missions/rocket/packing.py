"""From a vehicle file to the simulator's parameters, with the scales that follow from it."""

import math
from typing import Any, NamedTuple

import numpy as np

from perilune.core.errors import InputError
from perilune.core.records import Array
from perilune.missions.rocket import forces, task, vehicle
from perilune.missions.rocket.config import USUAL_GIMBAL_DEG, USUAL_ROLL_DEG_S2, MissionSettings
from perilune.missions.rocket.records import AIR_POINTS, Params, Spreads, StageParams, State
from perilune.physics.atmosphere import SEA_LEVEL_PA, pressure_pa

DECISIONS = 200  # in an ascent at full thrust
DEADLINE_ASCENTS = 2.5
FULL_TURN_DEG_S = 6.0  # what a steering action of 1 adds in one decision
AIR_SCALE_HEIGHTS, US_1976_TOP_M = 25, 200_000  # there is no air above
THIN_AIR_KG_M3 = 1e-4


def pack(settings: MissionSettings) -> Array:
    planet, craft, goal, flight = settings.planet, settings.vehicle, settings.goal, settings.flight
    has_air = planet.atmosphere != "none"
    usual_gimbal_deg = 0.0 if craft.thruster_turn_deg_s2 else USUAL_GIMBAL_DEG
    packed = Params.pack(
        radius_m=planet.radius_m,
        mu_m3_s2=planet.mu,
        planet_spin_rad_s=planet.spin_rad_s * planet.rotates,
        latitude_rad=math.radians(settings.launch.latitude_deg),
        azimuth_rad=math.radians(settings.launch.azimuth_deg),
        planar=flight.planar,
        has_air=has_air,
        throttles=any(stage.min_throttle < 1 for stage in craft.stages),
        basic_senses=flight.observation == "basic",
        goal_altitude_m=goal.altitude_m,
        goal_speed_m_s=goal.speed_m_s or 0.0,
        goal_climb_m_s=goal.vertical_speed_m_s,
        altitude_tolerance_m=500.0 if has_air else 100.0,
        climb_tolerance_m_s=5.0 if has_air else 2.0,
        spreads=_spreads(settings),
        diameter_m=craft.diameter_m,
        area_m2=math.pi * craft.diameter_m**2 / 4,
        normal_force_per_rad=craft.normal_force_per_rad,
        pressure_centre_m=craft.pressure_centre_m,
        gimbal_sin=math.sin(
            math.radians(usual_gimbal_deg if craft.gimbal_deg is None else craft.gimbal_deg)
        ),
        max_dynamic_pa=craft.max_dynamic_pressure_pa or math.inf,
        stage_count=len(craft.stages),
        drag_points=len(craft.drag_table),
    )
    params = packed.view(np.recarray)[0]
    params.drag[: params.drag_points] = craft.drag_table
    for index in range(len(craft.stages)):
        packed["stages"][0, index] = _stage(settings, index)[0]
    if has_air:
        top_m = (
            US_1976_TOP_M
            if planet.atmosphere == "us1976"
            else AIR_SCALE_HEIGHTS * planet.scale_height_m
        )
        altitudes_m = np.linspace(0, top_m, AIR_POINTS)
        air = planet.air(altitudes_m)
        params.air[:], params.air_points_per_m = np.column_stack(air), (AIR_POINTS - 1) / top_m
        params.thick_air_m = altitudes_m[air.density_kg_m3 > THIN_AIR_KG_M3].max(initial=0)
    _scale(params, settings)
    _refuse_the_hopeless(params)
    return packed


class Draws(NamedTuple):
    """Those of an episode's draws that a point mass feels, named as in `State`."""

    thrust_factor: float
    dry_mass_factor: float
    goal_altitude_m: float
    azimuth_rad: float

    @classmethod
    def nominal(cls, params: Params) -> "Draws":
        return cls(1.0, 1.0, params.goal_altitude_m, params.azimuth_rad)


def standing(params: Params, draws: Draws) -> Any:
    """The state of a rocket with these draws on its pad."""
    state = State.pack().view(np.recarray)[0]
    task.prepare(state, params, *draws)
    return state


def _spreads(settings: MissionSettings) -> Array:
    given = settings.dispersions
    if not given.enabled:
        return Spreads.pack()
    return Spreads.pack(
        thrust=given.thrust_percent / 100,
        dry_mass=given.dry_mass_percent / 100,
        goal_altitude_m=given.goal_altitude_m,
        azimuth_rad=math.radians(given.azimuth_deg),
        misalignment_rad=math.radians(given.misalignment_deg),
        wind_m_s=given.wind_m_s,
        gust_m_s=given.gust_m_s,
    )


def _stage(settings: MissionSettings, index: int) -> Array:
    craft = settings.vehicle
    stage, *above = craft.stages[index:]
    return StageParams.pack(
        dry_kg=sum(one.dry_mass_kg for one in (stage, *above)),
        upper_kg=sum(one.propellant_kg for one in above) + craft.payload_kg,
        propellant_kg=stage.propellant_kg,
        thrust_n=stage.thrust_n,
        flow_kg_s=stage.flow_kg_s,
        nozzle_m2=(stage.thrust_n - (stage.sea_level_thrust_n or stage.thrust_n)) / SEA_LEVEL_PA,
        min_throttle=stage.min_throttle,
        ignition_delay_s=stage.ignition_delay_s,
        length_m=stage.length_m or craft.length_m,
    )


def _scale(params: Params, settings: MissionSettings) -> None:
    craft, flight, first = settings.vehicle, settings.flight, params.stages[0]
    params.decision_s = 1.0  # for the first estimate
    state = standing(params, Draws.nominal(params))
    params.ascent_s, params.ascent_m_s = state.outlook.to_go_s, state.outlook.to_go_m_s
    params.decision_s = flight.decision_s or float(f"{params.ascent_s / DECISIONS:.2g}")
    params.deadline_s = flight.deadline_s or DEADLINE_ASCENTS * params.ascent_s

    inertia = vehicle.inertia_kg_m2(
        vehicle.mass_kg(state, params), first["length_m"], params.diameter_m
    )
    roll_deg_s2 = craft.thruster_roll_deg_s2 or craft.thruster_turn_deg_s2 or USUAL_ROLL_DEG_S2
    params.turn_torque_n_m = inertia.y * math.radians(craft.thruster_turn_deg_s2)
    params.roll_torque_n_m = inertia.x * math.radians(roll_deg_s2)
    most_n_m = (
        params.turn_torque_n_m + params.gimbal_sin * first["thrust_n"] * first["length_m"] / 2
    )
    params.full_turn_rad_s2 = min(
        math.radians(FULL_TURN_DEG_S) / params.decision_s, most_n_m / inertia.y
    )


def _refuse_the_hopeless(params: Params) -> None:
    """Judged on the worst draws, against bounds that no flight can beat."""
    spreads, first = params.spreads, params.stages[0]
    altitude_m = params.goal_altitude_m + spreads.goal_altitude_m
    state = standing(
        params, Draws(1 - spreads.thrust, 1 + spreads.dry_mass, altitude_m, params.azimuth_rad)
    )
    worst = " with the worst of its dispersions" if spreads.thrust or spreads.dry_mass else ""

    ambient_pa = pressure_pa(*vehicle.air_at(params, 0.0)) if params.has_air else 0.0
    thrust_n = forces.thrust_n(
        first["thrust_n"] * state.thrust_factor, 1.0, first["nozzle_m2"], ambient_pa
    )
    weight_n = vehicle.mass_kg(state, params) * params.mu_m3_s2 / params.radius_m**2
    if thrust_n <= weight_n:
        raise InputError(
            f"the vehicle cannot lift off: its thrust is {thrust_n:,.0f} N "
            f"and its weight {weight_n:,.0f} N{worst}."
        )

    has_m_s = vehicle.delta_v_left_m_s(state, params)
    # A Hohmann transfer from the ground, with no losses. An engine that cannot stop must also hold
    # the vehicle up for as long as it burns.
    low_m, high_m = params.radius_m, params.radius_m + altitude_m
    launch_m_s = math.sqrt(2 * params.mu_m3_s2 * high_m / (low_m * (low_m + high_m)))
    needs_m_s = (
        launch_m_s - state.velocity_m_s[1] + state.goal_speed_m_s - launch_m_s * low_m / high_m
    )
    if params.stages[params.stage_count - 1]["min_throttle"] > 0:
        needs_m_s = max(needs_m_s, math.hypot(state.outlook.ahead_m_s, state.outlook.climb_m_s))
    if params.deadline_s < 0.9 * params.ascent_s and has_m_s >= needs_m_s:
        raise InputError(
            f"flight.deadline_s is {params.deadline_s:g}, "
            f"and the engines need about {params.ascent_s:.0f} s."
        )
    if has_m_s < needs_m_s:
        raise InputError(
            f"the vehicle lacks the Δv: it has {has_m_s:,.0f} m/s{worst}, "
            f"and the orbit needs more than {needs_m_s:,.0f} m/s."
        )
