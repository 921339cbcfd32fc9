"""The vehicle's mass, and the air that it flies through."""

import math
from typing import Any

import numpy as np

from perilune.missions.rocket.model.records import (
    AIR_POINTS,
    CURVE_POINTS,
    AirTable,
    DragTable,
    Params,
    State,
    VehicleParams,
)
from perilune.physics.rigid_body import Quaternion
from perilune.physics.scalars import TINY, clip
from perilune.physics.vectors import Z_AXIS, Vector, cross, dot, read, unit
from perilune.sim.compiling import compiled

Tanks = Any  # a `State`, or the `sensors.Engine` that has the same names


@compiled
def empty_kg(tanks: Tanks, craft: VehicleParams, stage: int) -> float:
    """The vehicle's mass when this stage burns out."""
    sizes = craft.stages[stage]
    return sizes["dry_kg"] * tanks.dry_mass_factor + sizes["upper_kg"]


@compiled
def mass_kg(tanks: Tanks, craft: VehicleParams) -> float:
    return empty_kg(tanks, craft, tanks.stage) + tanks.propellant_kg


def start_kg(craft: VehicleParams) -> float:
    """The nominal vehicle's."""
    first = craft.stages[0]
    return first.dry_kg + first.upper_kg + first.propellant_kg


@compiled
def full_thrust_m_s2(tanks: Tanks, craft: VehicleParams) -> float:
    return craft.stages[tanks.stage].thrust_n * tanks.thrust_factor / mass_kg(tanks, craft)


@compiled
def stage_delta_v_m_s(tanks: Tanks, craft: VehicleParams, index: int) -> float:
    """What this stage, or the rest of it, gives by the rocket equation in a vacuum."""
    stage = craft.stages[index]
    propellant_kg = tanks.propellant_kg if index == tanks.stage else stage.propellant_kg
    exhaust_m_s = stage.thrust_n / stage.flow_kg_s
    return exhaust_m_s * math.log1p(propellant_kg / empty_kg(tanks, craft, index))


@compiled
def delta_v_left_m_s(tanks: Tanks, craft: VehicleParams) -> float:
    left_m_s = 0.0
    for index in range(tanks.stage, craft.stage_count):
        left_m_s += stage_delta_v_m_s(tanks, craft, index)
    return left_m_s


@compiled
def inertia_kg_m2(mass_kg: float, length_m: float, diameter_m: float) -> Vector:
    """A uniform cylinder, about its axis and across it."""
    across = mass_kg * (length_m**2 * (1 / 12) + diameter_m**2 * (1 / 16))
    return Vector(mass_kg * diameter_m**2 * (1 / 8), across, across)


@compiled
def air_at(air: AirTable, altitude_m: float) -> tuple[float, float]:
    """The density and the speed of sound."""
    place = clip(altitude_m * air.points_per_m, 0.0, AIR_POINTS - 1.0)
    if not place < AIR_POINTS - 1:
        return 0.0, air.rows[AIR_POINTS - 1, 1]
    below, above, share = air.rows[int(place)], air.rows[int(place) + 1], place - int(place)
    log_density = below[0] + (above[0] - below[0]) * share
    return math.exp(log_density), below[1] + (above[1] - below[1]) * share


@compiled
def drag_coefficient(drag: DragTable, mach: float) -> float:
    """Linear between the table's points, and level beyond its ends."""
    table, below, span = drag.rows, 0, drag.points
    while span > 1:
        half = span // 2
        below, span = below + half * (table[below + half, 0] < mach), span - half
    if below + 1 == drag.points:
        return table[below, 1]
    share = max((mach - table[below, 0]) / (table[below + 1, 0] - table[below, 0]), 0.0)
    return table[below, 1] + (table[below + 1, 1] - table[below, 1]) * share


@compiled
def delivered(params: Params, stage: int, since_s: float) -> float:
    """The share of its impulse that a motor has given by this long after its ignition."""
    place = clip(since_s / params.vehicle.stages[stage].curve_s, 0.0, 1.0) * (CURVE_POINTS - 1)
    below, table = min(int(place), CURVE_POINTS - 2), params.delivered[stage]
    return table[below] + (table[below + 1] - table[below]) * (place - below)


@compiled
def planet_turn(spin_rad_s: Vector, time_s: Any) -> Quaternion:
    """How far the planet has turned since the start. It also takes arrays and symbols."""
    size_rad_s = np.sqrt(dot(spin_rad_s, spin_rad_s) + TINY)
    half_rad = size_rad_s * time_s / 2
    return Quaternion(np.cos(half_rad), spin_rad_s * (np.sin(half_rad) / size_rad_s))


@compiled
def carried_m_s(state: State, position_m: Vector) -> Vector:
    """The velocity of a place that turns with the planet."""
    return cross(read(state.planet_spin_rad_s), position_m)


@compiled
def local_axes(position_m: Vector) -> tuple[Vector, Vector, Vector]:
    """Up, ahead along the goal's plane, and to its side."""
    up = unit(position_m)
    ahead = unit(cross(Z_AXIS, up))
    return up, ahead, cross(up, ahead)


@compiled
def air_velocity_m_s(state: State, position_m: Vector, velocity_m_s: Vector, up: Vector) -> Vector:
    """The rocket's velocity through air that turns with the planet, and blows."""
    ahead = cross(Z_AXIS, up)
    wind = ahead * (state.wind_ahead_m_s + state.gust_ahead_m_s)
    wind = wind + cross(up, ahead) * (state.wind_side_m_s + state.gust_side_m_s)
    return velocity_m_s - carried_m_s(state, position_m) - wind
