"""From a vehicle file to the simulator's parameters. Each goal then adds its own scales.

No scale may depend on the dispersions, so that a policy can fly under others than it trained on.
"""

import math

import numpy as np

from perilune.core.errors import InputError
from perilune.core.input_files import FilePath
from perilune.formats.drag_file import read_drag
from perilune.missions.rocket import forces, vehicle
from perilune.missions.rocket.actuators import Commands
from perilune.missions.rocket.config import (
    USUAL_GIMBAL_DEG,
    USUAL_ROLL_DEG_S2,
    Dispersions,
    MissionSettings,
    Vehicle,
)
from perilune.missions.rocket.motors import propulsion
from perilune.missions.rocket.planets import Planet
from perilune.missions.rocket.records import (
    AIR_POINTS,
    CURVE_POINTS,
    DRAG_POINTS,
    GOALS,
    SENSORS,
    Params,
    Spreads,
    StageParams,
    State,
)
from perilune.physics.atmosphere import SEA_LEVEL_PA, pressure_pa
from perilune.sim.records import Array

AIR_SCALE_HEIGHTS, US_1976_TOP_M = 25, 200_000  # there is no air above
THIN_AIR_KG_M3 = 1e-4
INSTANT_S = 1e-30  # the travel of an actuator that has no limit on its rate


def pack(settings: MissionSettings) -> Array:
    planet, craft, goal, launch = settings.planet, settings.vehicle, settings.goal, settings.launch
    usual_gimbal_deg = 0.0 if craft.thruster_turn_deg_s2 else USUAL_GIMBAL_DEG
    dispersions = settings.dispersions if settings.dispersions.enabled else None
    spreads = _spreads(dispersions, settings.flight.planar) if dispersions else Spreads.pack()
    packed = Params.pack(
        goal=GOALS.index(goal.kind),
        radius_m=planet.radius_m + launch.elevation_m,
        mu_m3_s2=planet.mu,
        planet_spin_rad_s=planet.spin_rad_s * planet.rotates,
        latitude_rad=math.radians(launch.latitude_deg),
        azimuth_rad=math.radians(launch.azimuth_deg),
        planar=settings.flight.planar,
        has_air=planet.atmosphere != "none",
        throttles=any(stage.min_throttle < 1 for stage in craft.stages),
        noisy=spreads["noise"].any() or spreads["bias"].any(),
        goal_altitude_m=goal.altitude_m or 0.0,
        spreads=spreads,
        diameter_m=craft.diameter_m,
        area_m2=craft.section_m2,
        normal_force_per_rad=settings.normal_force_per_rad,
        pressure_centre_m=settings.pressure_centre_m,
        gimbal_sin=math.sin(
            math.radians(usual_gimbal_deg if craft.gimbal_deg is None else craft.gimbal_deg)
        ),
        max_dynamic_pa=craft.max_dynamic_pressure_pa or math.inf,
        slow_actuators=craft.limits_rates or craft.actuator_lag_s or spreads["lag_s"].any(),
        lag_s=craft.actuator_lag_s,
        actuator_rates=_actuator_rates(craft),
    )
    params = packed.view(np.recarray)[0]
    _pack_stages(params, craft)
    _pack_drag(params, craft)
    if params.has_air:
        _pack_air(params, planet, launch.elevation_m)
    return packed


def _spreads(given: Dispersions, planar: bool) -> Array:
    noise, bias = np.zeros((2, len(SENSORS), 3))
    for index, sensor in enumerate(SENSORS):
        for axis in sensor.planar_axes if planar else range(len(sensor.axes)):
            key, unit = sensor.keys[axis], sensor.unit
            noise[index, axis] = getattr(given, f"{key}_noise_{unit}") * sensor.in_si
            bias[index, axis] = getattr(given, f"{key}_bias_{unit}") * sensor.in_si
    axes = np.array([1, 1, not planar])
    return Spreads.pack(
        thrust=given.thrust_percent / 100,
        dry_mass=given.dry_mass_percent / 100,
        drag=given.drag_percent / 100,
        goal_altitude_m=given.goal_altitude_m,
        azimuth_rad=math.radians(given.azimuth_deg),
        misalignment_rad=math.radians(given.misalignment_deg),
        wind_m_s=given.wind_m_s,
        gust_m_s=given.gust_m_s,
        start_m=axes * (given.start_altitude_m, given.start_position_m, given.start_position_m),
        start_m_s=axes * given.start_speed_m_s,
        tilt_rad=math.radians(given.start_tilt_deg),
        lag_s=given.actuator_lag_s,
        actuator_rate=given.actuator_rate_percent / 100,
        noise=noise,
        bias=bias,
    )


def _actuator_rates(craft: Vehicle) -> Commands:
    instant = 1 / INSTANT_S
    gimbal = math.radians(craft.gimbal_rate_deg_s or instant)
    throttle, brakes = (
        1 / (s or INSTANT_S) for s in (craft.throttle_time_s, craft.air_brake_time_s)
    )
    return Commands(throttle, gimbal, gimbal, instant, instant, instant, brakes)


def _pack_stages(params: Params, craft: Vehicle) -> None:
    parts = [propulsion(stage) for stage in craft.stages]
    params.stage_count = len(parts)
    for index, (stage, own) in enumerate(zip(craft.stages, parts, strict=True)):
        params.delivered[index] = own.delivered
        params.stages[index] = StageParams.pack(
            dry_kg=sum(part.dry_kg for part in parts[index:]),
            upper_kg=sum(part.propellant_kg for part in parts[index + 1 :]) + craft.payload_kg,
            propellant_kg=own.propellant_kg,
            thrust_n=own.thrust_n,
            flow_kg_s=own.flow_kg_s,
            curve_s=own.curve_s,
            nozzle_m2=(own.thrust_n - (stage.sea_level_thrust_n or own.thrust_n)) / SEA_LEVEL_PA,
            min_throttle=stage.min_throttle,
            ignition_delay_s=stage.ignition_delay_s,
            length_m=stage.length_m or craft.length_m,
        )[0]


def _pack_drag(params: Params, craft: Vehicle) -> None:
    if isinstance(craft.drag, FilePath):
        machs, coefficients = read_drag(craft.drag)
    else:
        machs, coefficients = np.transpose(craft.drag_table)
    kept = np.unique(np.linspace(0, len(machs) - 1, DRAG_POINTS).round().astype(int))
    params.drag_points = len(kept)
    params.drag[: len(kept)] = np.column_stack([machs, coefficients])[kept]


def _pack_air(params: Params, planet: Planet, elevation_m: float) -> None:
    standard = planet.atmosphere == "us1976"
    top_m = US_1976_TOP_M if standard else AIR_SCALE_HEIGHTS * planet.scale_height_m
    altitudes_m = np.linspace(0, top_m, AIR_POINTS)
    air = planet.air(altitudes_m + elevation_m)
    params.air[:], params.air_points_per_m = np.column_stack(air), (AIR_POINTS - 1) / top_m
    params.thick_air_m = altitudes_m[air.density_kg_m3 > THIN_AIR_KG_M3].max(initial=0)


def size_thrusters(params: Params, craft: Vehicle, start_kg: float) -> float:
    """Set their torques. Returns the most angular acceleration at the start, gimbal included."""
    first = params.stages[0]
    inertia = vehicle.inertia_kg_m2(start_kg, first["length_m"], params.diameter_m)
    roll_deg_s2 = craft.thruster_roll_deg_s2 or craft.thruster_turn_deg_s2 or USUAL_ROLL_DEG_S2
    params.turn_torque_n_m = inertia.y * math.radians(craft.thruster_turn_deg_s2)
    params.roll_torque_n_m = inertia.x * math.radians(roll_deg_s2)
    gimbal_n_m = params.gimbal_sin * first["thrust_n"] * first["length_m"] / 2
    return (params.turn_torque_n_m + gimbal_n_m) / inertia.y


def refuse_the_weak(state: State, params: Params, ending: str = ".") -> None:
    """One whose greatest thrust cannot lift it from the ground."""
    first = params.stages[0]
    peak = np.diff(params.delivered[0]).max() * (CURVE_POINTS - 1) if first["curve_s"] else 1.0
    ambient_pa = pressure_pa(*vehicle.air_at(params, 0.0)) if params.has_air else 0.0
    vacuum_n = first["thrust_n"] * state.thrust_factor
    thrust_n = forces.thrust_n(vacuum_n, peak, first["nozzle_m2"], ambient_pa)
    weight_n = vehicle.mass_kg(state, params) * params.mu_m3_s2 / params.radius_m**2
    if thrust_n <= weight_n:
        raise InputError(
            f"the vehicle cannot lift off: its thrust is {thrust_n:,.0f} N "
            f"and its weight {weight_n:,.0f} N{ending}"
        )
