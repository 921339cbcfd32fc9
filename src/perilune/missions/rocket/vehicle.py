"""The vehicle's mass, and the air that it flies through."""

import math
from typing import Any

import numpy as np

from perilune.missions.rocket.records import AIR_POINTS, CURVE_POINTS, Params, State
from perilune.physics.rigid_body import Quaternion
from perilune.physics.scalars import TINY
from perilune.physics.vectors import Z_AXIS, Vector, cross, dot, read, unit
from perilune.sim.compiling import compiled

Tanks = Any  # a `State`, or the `sensors.Engine` that has the same names


@compiled
def empty_kg(state: Tanks, params: Params, stage: int) -> float:
    """The vehicle's mass when this stage burns out."""
    sizes = params.stages[stage]
    return sizes["dry_kg"] * state.dry_mass_factor + sizes["upper_kg"]


@compiled
def mass_kg(state: Tanks, params: Params) -> float:
    return empty_kg(state, params, state.stage) + state.propellant_kg


@compiled
def stage_delta_v_m_s(state: Tanks, params: Params, index: int) -> float:
    """What this stage, or the rest of it, gives by the rocket equation in a vacuum."""
    stage = params.stages[index]
    propellant_kg = state.propellant_kg if index == state.stage else stage.propellant_kg
    return (
        stage.thrust_n
        / stage.flow_kg_s
        * math.log1p(propellant_kg / empty_kg(state, params, index))
    )


@compiled
def delta_v_left_m_s(state: Tanks, params: Params) -> float:
    left_m_s = 0.0
    for index in range(state.stage, params.stage_count):
        left_m_s += stage_delta_v_m_s(state, params, index)
    return left_m_s


@compiled
def inertia_kg_m2(mass_kg: float, length_m: float, diameter_m: float) -> Vector:
    """A uniform cylinder, about its axis and across it."""
    across = mass_kg * (length_m**2 * (1 / 12) + diameter_m**2 * (1 / 16))
    return Vector(mass_kg * diameter_m**2 * (1 / 8), across, across)


@compiled
def air_at(params: Params, altitude_m: float) -> tuple[float, float]:
    """The density and the speed of sound."""
    place = min(max(altitude_m * params.air_points_per_m, 0.0), AIR_POINTS - 1.0)
    if not place < AIR_POINTS - 1:
        return 0.0, params.air[AIR_POINTS - 1, 1]
    below, above, share = params.air[int(place)], params.air[int(place) + 1], place - int(place)
    return math.exp(below[0] + (above[0] - below[0]) * share), below[1] + (
        above[1] - below[1]
    ) * share


@compiled
def drag_coefficient(params: Params, mach: float) -> float:
    """Linear between the table's points, and level beyond its ends."""
    table, below, span = params.drag, 0, params.drag_points
    while span > 1:
        half = span // 2
        below, span = below + half * (table[below + half, 0] < mach), span - half
    if below + 1 == params.drag_points:
        return table[below, 1]
    share = max((mach - table[below, 0]) / (table[below + 1, 0] - table[below, 0]), 0.0)
    return table[below, 1] + (table[below + 1, 1] - table[below, 1]) * share


@compiled
def delivered(params: Params, stage: int, since_s: float) -> float:
    """The share of its impulse that a motor has given by this long after its ignition."""
    place = min(max(since_s / params.stages[stage].curve_s, 0.0), 1.0) * (CURVE_POINTS - 1)
    below, table = min(int(place), CURVE_POINTS - 2), params.delivered[stage]
    return table[below] + (table[below + 1] - table[below]) * (place - below)


@compiled
def full_thrust_m_s2(state: Tanks, params: Params) -> float:
    return params.stages[state.stage].thrust_n * state.thrust_factor / mass_kg(state, params)


@compiled
def planet_turn(spin_rad_s: Vector, time_s: Any) -> Quaternion:
    """How far the planet has turned since the start. It also takes arrays and symbols."""
    size_rad_s = np.sqrt(dot(spin_rad_s, spin_rad_s) + TINY)
    half_rad = size_rad_s * time_s / 2
    return Quaternion(np.cos(half_rad), spin_rad_s * (np.sin(half_rad) / size_rad_s))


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
    return velocity_m_s - cross(read(state.planet_spin_rad_s), position_m) - wind
