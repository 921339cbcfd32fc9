"""From a vehicle file to the model's parameters. Each goal then adds its own, and `onboard`."""

import math
from typing import Any

import numpy as np

from perilune.core.errors import InputError
from perilune.core.input_files import FilePath
from perilune.formats.drag_file import read_drag
from perilune.missions.rocket.model import forces, vehicle
from perilune.missions.rocket.model.actuators import Commands
from perilune.missions.rocket.model.motors import propulsion
from perilune.missions.rocket.model.planets import Planet
from perilune.missions.rocket.model.records import (
    AIR_POINTS,
    CURVE_POINTS,
    DRAG_POINTS,
    SENSORS,
    AirTable,
    DragTable,
    Params,
    Spreads,
    StageParams,
    State,
)
from perilune.missions.rocket.model.settings import Dispersions, RocketSettings, Vehicle
from perilune.physics.atmosphere import SEA_LEVEL_PA, pressure_pa
from perilune.sim.records import Array, Fields

AIR_SCALE_HEIGHTS, US_1976_TOP_M = 25, 200_000  # there is no air above
THIN_AIR_KG_M3 = 1e-4
INSTANT = 1e30  # the rate of an actuator that has no limit on it


def pack(record: type[Params], settings: RocketSettings, **own: object) -> tuple[Array, Any]:
    """A goal's record with the model's fields and these of its own, and a view to fill in more."""
    planet, craft, launch = settings.planet, settings.vehicle, settings.launch
    spreads, rates = _spreads(settings.dispersions, settings.flight.planar), craft.actuator_rates
    packed = record.pack(
        planar=settings.flight.planar,
        radius_m=planet.radius_m + launch.elevation_m,
        mu_m3_s2=planet.mu,
        planet_spin_rad_s=planet.spin_rad_s * planet.rotates,
        has_air=planet.has_air,
        latitude_rad=math.radians(launch.latitude_deg),
        azimuth_rad=math.radians(launch.azimuth_deg),
        normal_force_per_rad=craft.normal_force_per_rad,
        pressure_centre_m=craft.pressure_lever_m,
        slow_actuators=bool(rates) or craft.actuator_lag_s or spreads["lag_s"].any(),
        lag_s=craft.actuator_lag_s,
        actuator_rates=[rates.get(name, INSTANT) for name in Commands._fields],
        spreads=spreads,
        **own,
    )
    params: Any = Fields(packed[0])
    _pack_vehicle(params, craft)
    _pack_drag(params.drag, craft)
    if planet.has_air:
        _pack_air(params.air, planet, launch.elevation_m)
    return packed, params


def _spreads(given: Dispersions, planar: bool) -> Array:
    size, (noise, bias) = given.size, np.zeros((2, len(SENSORS), 3))
    for index, sensor in enumerate(SENSORS):
        for axis in sensor.planar_axes if planar else range(len(sensor.axes)):
            key, unit = sensor.keys[axis], sensor.unit
            noise[index, axis] = size(f"{key}_noise_{unit}") * sensor.in_si
            bias[index, axis] = size(f"{key}_bias_{unit}") * sensor.in_si
    erring = np.argwhere(noise + bias)
    return Spreads.pack(
        thrust=size("thrust_percent") / 100,
        dry_mass=size("dry_mass_percent") / 100,
        drag=size("drag_percent") / 100,
        misalignment_rad=math.radians(size("misalignment_deg")),
        azimuth_rad=math.radians(size("azimuth_deg")),
        tilt_rad=math.radians(size("start_tilt_deg")),
        wind_m_s=size("wind_m_s"),
        gust_m_s=size("gust_m_s"),
        lag_s=size("actuator_lag_s"),
        actuator_rate=size("actuator_rate_percent") / 100,
        erring_count=len(erring),
        erring=np.resize(erring, Spreads.dtype["erring"].shape),
        noise=noise,
        bias=bias,
    )


def _pack_vehicle(params: Params, craft: Vehicle) -> None:
    parts = [propulsion(stage) for stage in craft.stages]
    params.vehicle.diameter_m, params.vehicle.area_m2 = craft.diameter_m, craft.section_m2
    params.vehicle.stage_count = len(parts)
    for index, (stage, own) in enumerate(zip(craft.stages, parts, strict=True)):
        params.delivered[index] = own.delivered
        params.vehicle.stages[index] = StageParams.pack(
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


def _pack_drag(table: DragTable, craft: Vehicle) -> None:
    if isinstance(craft.drag, FilePath):
        machs, coefficients = read_drag(craft.drag)
    else:
        machs, coefficients = np.transpose(craft.drag_table)
    kept = np.unique(np.linspace(0, len(machs) - 1, DRAG_POINTS).round().astype(int))
    table.points = len(kept)
    table.rows[: len(kept)] = np.column_stack([machs, coefficients])[kept]


def _pack_air(table: AirTable, planet: Planet, elevation_m: float) -> None:
    standard = planet.atmosphere == "us1976"
    top_m = US_1976_TOP_M if standard else AIR_SCALE_HEIGHTS * planet.scale_height_m
    altitudes_m = np.linspace(0, top_m, AIR_POINTS)
    air = planet.air(altitudes_m + elevation_m)
    table.rows[:], table.points_per_m = np.column_stack(air), (AIR_POINTS - 1) / top_m
    table.thick_m = altitudes_m[air.density_kg_m3 > THIN_AIR_KG_M3].max(initial=0)


def refuse_the_weak(state: State, params: Params, ending: str = ".") -> None:
    """One whose greatest thrust cannot lift it from the ground."""
    first = params.vehicle.stages[0]
    peak = np.diff(params.delivered[0]).max() * (CURVE_POINTS - 1) if first.curve_s else 1.0
    ambient_pa = pressure_pa(*vehicle.air_at(params.air, 0.0)) if params.has_air else 0.0
    vacuum_n = first.thrust_n * state.thrust_factor
    thrust_n = forces.thrust_n(vacuum_n, peak, first.nozzle_m2, ambient_pa)
    weight_n = vehicle.mass_kg(state, params.vehicle) * params.mu_m3_s2 / params.radius_m**2
    if thrust_n <= weight_n:
        raise InputError(
            f"the vehicle cannot lift off: its thrust is {thrust_n:,.0f} N "
            f"and its weight {weight_n:,.0f} N{ending}"
        )


def onboard_of(packed: Array, pilot: str) -> Array:
    """A scripted pilot knows no more of the world than a policy does."""
    return packed["onboard"].copy()
