"""Whole flights as seen from the site, for the goals that stay near it."""

from typing import Any

import numpy as np

from perilune.missions.rocket.model import vehicle
from perilune.missions.rocket.model.records import Params
from perilune.missions.rocket.model.sensors import nose_of, true_over_ground
from perilune.physics.rigid_body import to_body
from perilune.physics.vectors import Vector, norm
from perilune.sim.records import Array, all_at_once


def places_m(states: Any, params: Params) -> Array:
    """The altitude and the downrange of each state. A film asks for them in every frame."""
    planet = vehicle.planet_turn(Vector(*states[0].planet_spin_rad_s), states.time_s)
    place_m = to_body(planet, Vector(*states.position_m.T))
    downrange_m = params.radius_m * np.arctan2(place_m.y, place_m.x)
    return np.column_stack([norm(place_m) - params.radius_m, downrange_m])


def columns(states: Any, params: Params) -> dict[str, Array]:
    flight = all_at_once(states)
    fix = true_over_ground(flight, params)
    place_m, speed_m_s, nose = fix.position_m, fix.velocity_m_s, nose_of(fix)
    table = {
        "time_s": states.time_s,
        "altitude_m": place_m.x,
        "downrange_m": place_m.y,
        "vertical_speed_m_s": speed_m_s.x,
        "downrange_speed_m_s": speed_m_s.y,
        "pitch_deg": 90 - np.degrees(np.arctan2(nose.y, nose.x)),
        "dynamic_pressure_pa": states.dynamic_pa,
        "mass_kg": vehicle.mass_kg(flight, params.vehicle),
    }
    if not params.planar:
        table |= {
            "crossrange_m": place_m.z,
            "crossrange_speed_m_s": speed_m_s.z,
            "yaw_deg": np.degrees(np.arcsin(np.clip(nose.z, -1, 1))),
        }
    return table
