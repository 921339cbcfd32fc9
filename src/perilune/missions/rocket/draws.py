"""Dispersions: what each episode draws, and the gusts that blow during it."""

import math
from typing import Any, NamedTuple

import numpy as np

from perilune.missions.rocket.records import SENSORS, Params, State
from perilune.physics.vectors import Vector, store
from perilune.sim.compiling import compiled
from perilune.sim.random import Stream, normal, uniform
from perilune.sim.records import Array

GUST_TIME_S = 5.0  # how long a gust lasts


class Draws(NamedTuple):
    """Those of an episode's draws that a point mass feels, named as in `State`."""

    thrust_factor: float
    dry_mass_factor: float
    goal_altitude_m: float
    azimuth_rad: float
    drag_excess: float = 0.0
    # A landing's start, less the one in the file.
    start_up_m: float = 0.0
    start_ahead_m: float = 0.0
    start_side_m: float = 0.0
    start_up_m_s: float = 0.0
    start_ahead_m_s: float = 0.0
    start_side_m_s: float = 0.0


def nominal(params: Params) -> Draws:
    return Draws(1.0, 1.0, params.goal_altitude_m, params.azimuth_rad)


def spreads_of(params: Params) -> Draws:
    """How far each lies from the nominal at most."""
    given = params.spreads
    return Draws(
        given.thrust,
        given.dry_mass,
        given.goal_altitude_m,
        given.azimuth_rad,
        given.drag,
        *given.start_m,
        *given.start_m_s,
    )


def with_draws(params: Params, draws: Draws) -> Any:
    """A state with these draws, not yet placed at its start."""
    state = State.pack().view(np.recarray)[0]
    for name, value in zip(Draws._fields, draws, strict=True):
        state[name] = value
    _settle(state, params)
    return state


@compiled
def _settle(state: State, params: Params) -> None:
    """What follows from the draws."""
    circle_m_s = math.sqrt(params.mu_m3_s2 / (params.radius_m + state.goal_altitude_m))
    state.goal_speed_m_s = params.goal_speed_m_s if params.goal_speed_m_s > 0 else circle_m_s
    north, azimuth_rad = math.cos(params.latitude_rad), state.azimuth_rad
    pole = Vector(
        math.sin(params.latitude_rad), north * math.cos(azimuth_rad), north * math.sin(azimuth_rad)
    )
    pole = Vector(0.0, 0.0, pole.z) if params.planar else pole
    store(state.planet_spin_rad_s, pole * params.planet_spin_rad_s)
    state.propellant_kg = params.stages[0].propellant_kg


@compiled
def _sideways(stream: Stream, most: float, planar: bool) -> tuple[float, float]:
    """Up to this size, from any side that the flight has."""
    size, angle_rad = uniform(stream, -most, most), uniform(stream, 0.0, math.pi)
    return (size, 0.0) if planar else (size * math.cos(angle_rad), size * math.sin(angle_rad))


@compiled
def _up_to(stream: Stream, most: float) -> float:
    """One that is off takes nothing from the stream, and so changes no seed's episode."""
    return uniform(stream, -most, most) if most > 0 else 0.0


@compiled
def _gust(state: State, params: Params, stream: Stream, kept: float) -> None:
    if params.spreads.gust_m_s > 0:
        fresh_m_s = params.spreads.gust_m_s * math.sqrt(1 - kept**2)
        state.gust_ahead_m_s = kept * state.gust_ahead_m_s + fresh_m_s * normal(stream)
        if not params.planar:
            state.gust_side_m_s = kept * state.gust_side_m_s + fresh_m_s * normal(stream)


@compiled
def blow(state: State, params: Params, stream: Stream) -> None:
    """The gust for the next decision."""
    _gust(state, params, stream, math.exp(-params.decision_s / GUST_TIME_S))


@compiled
def draw(state: State, params: Params, stream: Stream) -> None:
    most, planar = params.spreads, params.planar
    state.thrust_factor = 1 + uniform(stream, -most.thrust, most.thrust)
    state.dry_mass_factor = 1 + uniform(stream, -most.dry_mass, most.dry_mass)
    higher_m = uniform(stream, -most.goal_altitude_m, most.goal_altitude_m)
    state.goal_altitude_m = params.goal_altitude_m + higher_m
    state.azimuth_rad = params.azimuth_rad + uniform(stream, -most.azimuth_rad, most.azimuth_rad)
    state.misalignment_y, state.misalignment_z = _sideways(stream, most.misalignment_rad, planar)
    state.wind_ahead_m_s, state.wind_side_m_s = _sideways(stream, most.wind_m_s, planar)
    _gust(state, params, stream, 0.0)

    state.drag_excess = _up_to(stream, most.drag)
    state.start_up_m = _up_to(stream, most.start_m[0])
    state.start_ahead_m = _up_to(stream, most.start_m[1])
    state.start_side_m = _up_to(stream, most.start_m[2])
    state.start_up_m_s = _up_to(stream, most.start_m_s[0])
    state.start_ahead_m_s = _up_to(stream, most.start_m_s[1])
    state.start_side_m_s = _up_to(stream, most.start_m_s[2])
    if most.tilt_rad > 0:
        state.tilt_ahead_rad, state.tilt_side_rad = _sideways(stream, most.tilt_rad, planar)
    if params.slow_actuators:
        state.lag_s = max(params.lag_s + _up_to(stream, most.lag_s), 0.0)
        state.rate_factor = 1 + _up_to(stream, most.actuator_rate)
    if params.noisy:
        for sensor in range(most.bias.shape[0]):
            for axis in range(most.bias.shape[1]):
                state.sensor_biases[sensor, axis] = _up_to(stream, most.bias[sensor, axis])
    _settle(state, params)


def sampled(states: Any, params: Params) -> dict[str, Array]:
    """Those draws that vary, from the states that episodes start in."""
    most, solid = params.spreads, not params.planar
    draws = {
        "thrust_percent": (most.thrust, 100 * (states.thrust_factor - 1)),
        "dry_mass_percent": (most.dry_mass, 100 * (states.dry_mass_factor - 1)),
        "drag_percent": (most.drag, 100 * states.drag_excess),
        "goal_altitude_m": (most.goal_altitude_m, states.goal_altitude_m),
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
    places = ("altitude", "vertical", "up"), ("downrange",) * 2 + ("ahead",)
    for axis, (place, way, key) in enumerate([*places, ("crossrange",) * 2 + ("side",)]):
        start_m, start_m_s = states[f"start_{key}_m"], states[f"start_{key}_m_s"]
        draws[f"start_{place}_m"] = most.start_m[axis], params.start_m[axis] + start_m
        draws[f"start_{way}_speed_m_s"] = most.start_m_s[axis], params.start_m_s[axis] + start_m_s
    for index, sensor in enumerate(SENSORS):
        for axis, name in enumerate(sensor.axes):
            bias = states.sensor_biases[:, index, axis] / sensor.in_si
            draws[f"{name}_bias_{sensor.unit}"] = most.bias[index, axis], bias
    return {name: np.array(values) for name, (spread, values) in draws.items() if spread}
