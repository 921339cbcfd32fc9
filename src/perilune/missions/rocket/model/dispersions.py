"""Dispersions: what is sampled for each episode, and the gusts that blow during it."""

import math
from typing import Any

import numpy as np

from perilune.missions.rocket.model.records import SENSORS, Params, State
from perilune.physics.vectors import Vector
from perilune.sim.compiling import compiled
from perilune.sim.random import Stream, normal, uniform
from perilune.sim.records import Array, Fields

GUST_TIME_S = 5.0  # how long a gust lasts

Ranges = dict[str, tuple[float, float]]  # by a field of the state: its nominal value and its spread


@compiled
def up_to(stream: Stream, most: float) -> float:
    return uniform(stream, -most, most) if most > 0 else 0.0


@compiled
def _sideways(stream: Stream, most: float, planar: bool) -> tuple[float, float]:
    """Up to this size, from any side that the flight has."""
    size = up_to(stream, most)
    if planar or size == 0:
        return size, 0.0
    angle_rad = uniform(stream, 0.0, math.pi)
    return size * math.cos(angle_rad), size * math.sin(angle_rad)


@compiled
def sample(state: State, params: Params, stream: Stream) -> None:
    most, planar = params.spreads, params.planar
    state.thrust_factor = 1 + up_to(stream, most.thrust)
    state.dry_mass_factor = 1 + up_to(stream, most.dry_mass)
    state.drag_excess = up_to(stream, most.drag)
    state.misalignment_y, state.misalignment_z = _sideways(stream, most.misalignment_rad, planar)
    state.azimuth_rad = params.azimuth_rad + up_to(stream, most.azimuth_rad)
    state.tilt_ahead_rad, state.tilt_side_rad = _sideways(stream, most.tilt_rad, planar)
    state.wind_ahead_m_s, state.wind_side_m_s = _sideways(stream, most.wind_m_s, planar)
    state.lag_s = max(params.lag_s + up_to(stream, most.lag_s), 0.0)
    state.rate_factor = 1 + up_to(stream, most.actuator_rate)
    for index in range(most.erring_count):
        sensor, axis = most.erring[index, 0], most.erring[index, 1]
        state.sensor_biases[sensor, axis] = up_to(stream, most.bias[sensor, axis])
    _settle(state, params)


@compiled
def blow(state: State, params: Params, stream: Stream, since_s: float) -> None:
    """The gust this long after the last: a first-order Gauss-Markov process."""
    if params.spreads.gust_m_s > 0:
        kept = math.exp(-since_s / GUST_TIME_S)
        fresh_m_s = params.spreads.gust_m_s * math.sqrt(1 - kept**2)
        state.gust_ahead_m_s = kept * state.gust_ahead_m_s + fresh_m_s * normal(stream)
        if not params.planar:
            state.gust_side_m_s = kept * state.gust_side_m_s + fresh_m_s * normal(stream)


@compiled
def _settle(state: State, params: Params) -> None:
    """Fill the tanks, and point the planet's axis as the sampled azimuth has it."""
    north, azimuth_rad = math.cos(params.latitude_rad), state.azimuth_rad
    pole = Vector(
        math.sin(params.latitude_rad), north * math.cos(azimuth_rad), north * math.sin(azimuth_rad)
    )
    pole = Vector(0.0, 0.0, pole.z) if params.planar else pole
    state.planet_spin_rad_s = pole * params.planet_spin_rad_s
    state.propellant_kg = params.vehicle.stages[0].propellant_kg


def ranges(params: Params) -> Ranges:
    """Of what a point mass feels."""
    most = params.spreads
    return {
        "thrust_factor": (1.0, most.thrust),
        "dry_mass_factor": (1.0, most.dry_mass),
        "drag_excess": (0.0, most.drag),
        "azimuth_rad": (params.azimuth_rad, most.azimuth_rad * bool(params.planet_spin_rad_s)),
    }


def state_with(record: type[State], params: Params, nominal: Ranges, **values: float) -> Any:
    """A state with these sampled values and the rest nominal, not yet placed at its start."""
    middles = {name: middle for name, (middle, _) in nominal.items()}
    state: Any = Fields(record.pack(**middles | values)[0])
    _settle(state, params)
    return state


def sampled(states: Any, params: Params, **own: float) -> dict[str, Array]:
    """The values that vary, from episodes' first states. A goal adds its fields' spreads."""
    most, solid = params.spreads, not params.planar
    every = {
        "thrust_percent": (most.thrust, 100 * (states.thrust_factor - 1)),
        "dry_mass_percent": (most.dry_mass, 100 * (states.dry_mass_factor - 1)),
        "drag_percent": (most.drag, 100 * states.drag_excess),
        **{name: (spread, states[name]) for name, spread in own.items()},
        "azimuth_deg": (most.azimuth_rad, np.degrees(states.azimuth_rad)),
        "misalignment_y_deg": (most.misalignment_rad, np.degrees(states.misalignment_y)),
        "misalignment_z_deg": (most.misalignment_rad * solid, np.degrees(states.misalignment_z)),
        "wind_downrange_m_s": (most.wind_m_s, states.wind_ahead_m_s),
        "wind_crossrange_m_s": (most.wind_m_s * solid, states.wind_side_m_s),
        "wind_speed_m_s": (most.wind_m_s, np.hypot(states.wind_ahead_m_s, states.wind_side_m_s)),
        "start_tilt_downrange_deg": (most.tilt_rad, np.degrees(states.tilt_ahead_rad)),
        "start_tilt_crossrange_deg": (most.tilt_rad * solid, np.degrees(states.tilt_side_rad)),
        "actuator_lag_s": (most.lag_s, states.lag_s),
        "actuator_rate_percent": (most.actuator_rate, 100 * (states.rate_factor - 1)),
    }
    for index, sensor in enumerate(SENSORS):
        for axis, name in enumerate(sensor.axes):
            bias = states.sensor_biases[:, index, axis] / sensor.in_si
            every[f"{name}_bias_{sensor.unit}"] = most.bias[index, axis], bias
    return {name: np.array(values) for name, (spread, values) in every.items() if spread}
