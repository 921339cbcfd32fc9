"""How much is left to do: the physics that the reward and the full observation contain.

The rocket equation gives the time that the engines need for a Δv. Coasting for that long would
miss the goal's vertical speed by the zero-effort velocity (ZEV), and its altitude by the
zero-effort miss (ZEM); likewise to the side. The Δv to go adds up what it costs to mend them.
"""

import math
from typing import NamedTuple

from perilune.missions.rocket import vehicle
from perilune.missions.rocket.records import Params
from perilune.missions.rocket.sensors import Engine, Fix
from perilune.physics.vectors import dot, norm
from perilune.sim.compiling import compiled

SOFTENING_DECISIONS = 20  # keeps a miss's cost finite as the time runs out


class Sensors(NamedTuple):
    """All that the flight computer is told."""

    fix: Fix
    engine: Engine
    altitude_m: float  # in single precision, the position gives it only to a fraction of a metre
    goal_altitude_m: float
    goal_speed_m_s: float


class ToGo(NamedTuple):
    """Named as in `records.Outlook`."""

    to_go_m_s: float
    to_go_s: float
    ahead_m_s: float
    climb_m_s: float
    climb_miss_m: float
    side_m_s: float
    side_miss_m: float


@compiled
def burn_for(state: Engine, params: Params, delta_v_m_s: float) -> tuple[float, float]:
    """The time for this Δv at full thrust, and the distance that it adds by then.

    The last stage is taken to have all the propellant that it needs.
    """
    time_s, distance_m, gained_m_s = 0.0, 0.0, 0.0
    for index in range(state.stage, params.stage_count):
        stage, current = params.stages[index], index == state.stage
        wait_s = state.wait_s if current else stage.ignition_delay_s
        empty_kg = vehicle.empty_kg(state, params, index)
        full_kg = empty_kg + (state.propellant_kg if current else stage.propellant_kg)
        exhaust_m_s = stage.thrust_n / stage.flow_kg_s
        whole_s = full_kg / (stage.flow_kg_s * state.thrust_factor)
        part_m_s = wanted_m_s = delta_v_m_s - gained_m_s
        if index + 1 < params.stage_count:
            part_m_s = min(part_m_s, vehicle.stage_delta_v_m_s(state, params, index))
        burn_s = -whole_s * math.expm1(-part_m_s / exhaust_m_s)
        distance_m += (
            gained_m_s * (wait_s + burn_s) + exhaust_m_s * burn_s - (whole_s - burn_s) * part_m_s
        )
        time_s, gained_m_s = time_s + wait_s + burn_s, gained_m_s + part_m_s
        if part_m_s >= wanted_m_s:
            break
    return time_s, distance_m


@compiled
def look_ahead(told: Sensors, params: Params) -> ToGo:
    position_m, velocity_m_s = told.fix.position_m, told.fix.velocity_m_s
    up, ahead, side = vehicle.local_axes(position_m)
    radius_m, goal_m = norm(position_m), params.radius_m + told.goal_altitude_m
    below_m, climb_m_s = told.goal_altitude_m - told.altitude_m, dot(velocity_m_s, up)
    speed_m_s = dot(velocity_m_s, ahead)
    drift_m_s = dot(velocity_m_s, side)
    per_radius = 2 / (radius_m + goal_m)
    gain_m_s = told.goal_speed_m_s - speed_m_s
    gravity_m_s2 = params.mu_m3_s2 * per_radius**2 - speed_m_s**2 * per_radius

    ahead_m_s = told.goal_speed_m_s - speed_m_s * radius_m / goal_m  # climbing slows it
    to_go_m_s = abs(ahead_m_s) + 1.0
    for _ in range(2):
        time_s, distance_m = burn_for(told.engine, params, to_go_m_s)
        lever = min(max(distance_m / (to_go_m_s * time_s), 0.1), 0.9)  # 1/2 at a steady pace
        # Speed builds up as a power of time, and relieves gravity by its square over the radius.
        linear, square = 2 * speed_m_s * gain_m_s * per_radius, gain_m_s**2 * per_radius
        mean_m_s2 = gravity_m_s2 - linear * lever - square * lever / (2 - lever)
        early_m_s2 = gravity_m_s2 - (linear * 2 / (1 + lever) + square / (2 - lever)) * lever**2

        zev_m_s = params.goal_climb_m_s - climb_m_s + mean_m_s2 * time_s
        zem_m = below_m - climb_m_s * time_s + early_m_s2 * time_s**2 / 2
        climb_miss_m = zem_m - zev_m_s * lever * time_s  # what mending the ZEV leaves
        side_m_s = -drift_m_s
        side_miss_m = -position_m.z - drift_m_s * time_s * (1 - lever)

        speeds = ahead_m_s**2 + zev_m_s**2 + side_m_s**2
        misses = (climb_miss_m**2 + side_miss_m**2) / (
            time_s + SOFTENING_DECISIONS * params.decision_s
        ) ** 2
        to_go_m_s = math.sqrt(speeds + 12 * misses + 1e-6)
    return ToGo(to_go_m_s, time_s, ahead_m_s, zev_m_s, climb_miss_m, side_m_s, side_miss_m)
