"""The guidance estimate of an ascent: the physics that the reward and the full observation contain.

The rocket equation gives the time T that the engines need for a Δv, and the distance D that it adds
by then. Coasting for that long, from the altitude h and the climb w, would miss the goal (*) by

    ZEV = w* - w + ∫ g dt                  the zero-effort velocity
    ZEM = h* - h - w T + ∫ g (T - t) dt    the zero-effort miss

where g = μ/r² - u²/r is gravity less the relief of the horizontal speed u, taken to grow from now
to u* as a power of time. Mending the ZEV in step with the thrust also mends λ T ZEV of the ZEM,
with the lever λ = D / (Δv T). What is left, m = ZEM - λ T ZEV, takes a thrust that is linear in
time and adds no speed, whose root mean square times T is √12 m / T. Likewise to the side, so

    Δv² = (u* - u r/r*)² + ZEV² + ZEV_side² + 12 (m² + m_side²) / T²

Each of Δv and T needs the other, so they are found by two passes.
"""

import math
from typing import NamedTuple

from perilune.missions.rocket.model import vehicle
from perilune.missions.rocket.model.records import VehicleParams
from perilune.missions.rocket.model.sensors import Engine, Fix
from perilune.missions.rocket.orbit.records import OnboardParams
from perilune.physics.scalars import clip
from perilune.physics.vectors import Vector, dot, norm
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
    """Named as in `records.GuidanceEstimate`."""

    delta_v_m_s: float
    time_s: float
    ahead_m_s: float
    climb_m_s: float  # the ZEV
    climb_miss_m: float  # m
    side_m_s: float
    side_miss_m: float


@compiled
def _burn_for(engine: Engine, craft: VehicleParams, delta_v_m_s: float) -> tuple[float, float]:
    """The time for this Δv at full thrust, and the distance that it adds by then.

    The last stage is taken to have all the propellant that it needs.
    """
    time_s, distance_m, gained_m_s = 0.0, 0.0, 0.0
    for index in range(engine.stage, craft.stage_count):
        stage, current = craft.stages[index], index == engine.stage
        wait_s = engine.wait_s if current else stage.ignition_delay_s
        empty_kg = vehicle.empty_kg(engine, craft, index)
        full_kg = empty_kg + (engine.propellant_kg if current else stage.propellant_kg)
        exhaust_m_s = stage.thrust_n / stage.flow_kg_s
        whole_s = full_kg / (stage.flow_kg_s * engine.thrust_factor)
        part_m_s = wanted_m_s = delta_v_m_s - gained_m_s
        if index + 1 < craft.stage_count:
            part_m_s = min(part_m_s, vehicle.stage_delta_v_m_s(engine, craft, index))
        burn_s = -whole_s * math.expm1(-part_m_s / exhaust_m_s)
        distance_m += (
            gained_m_s * (wait_s + burn_s) + exhaust_m_s * burn_s - (whole_s - burn_s) * part_m_s
        )
        time_s, gained_m_s = time_s + wait_s + burn_s, gained_m_s + part_m_s
        if part_m_s >= wanted_m_s:
            break
    return time_s, distance_m


@compiled
def estimate(told: Sensors, onboard: OnboardParams) -> ToGo:
    position_m, velocity_m_s = told.fix.position_m, told.fix.velocity_m_s
    up, ahead, side = vehicle.local_axes(position_m)
    radius_m, goal_m = norm(position_m), onboard.radius_m + told.goal_altitude_m
    below_m, climb_m_s = told.goal_altitude_m - told.altitude_m, dot(velocity_m_s, up)
    speed_m_s = dot(velocity_m_s, ahead)
    drift_m_s = dot(velocity_m_s, side)
    per_radius = 2 / (radius_m + goal_m)
    gain_m_s = told.goal_speed_m_s - speed_m_s
    gravity_m_s2 = onboard.mu_m3_s2 * per_radius**2 - speed_m_s**2 * per_radius

    ahead_m_s = told.goal_speed_m_s - speed_m_s * radius_m / goal_m  # climbing slows it
    to_go_m_s = abs(ahead_m_s) + 1.0
    for _ in range(2):
        time_s, distance_m = _burn_for(told.engine, onboard.vehicle, to_go_m_s)
        lever = clip(distance_m / (to_go_m_s * time_s), 0.1, 0.9)  # 1/2 at a steady pace
        linear, square = 2 * speed_m_s * gain_m_s * per_radius, gain_m_s**2 * per_radius
        # The two integrals of g, over T and over T²/2.
        mean_m_s2 = gravity_m_s2 - linear * lever - square * lever / (2 - lever)
        early_m_s2 = gravity_m_s2 - (linear * 2 / (1 + lever) + square / (2 - lever)) * lever**2

        zev_m_s = onboard.goal_climb_m_s - climb_m_s + mean_m_s2 * time_s
        zem_m = below_m - climb_m_s * time_s + early_m_s2 * time_s**2 / 2
        climb_miss_m = zem_m - zev_m_s * lever * time_s
        side_m_s = -drift_m_s
        side_miss_m = -position_m.z - drift_m_s * time_s * (1 - lever)

        speeds = ahead_m_s**2 + zev_m_s**2 + side_m_s**2
        soft_s = time_s + SOFTENING_DECISIONS * onboard.decision_s
        misses = (climb_miss_m**2 + side_miss_m**2) / soft_s**2
        to_go_m_s = math.sqrt(speeds + 12 * misses + 1e-6)
    return ToGo(to_go_m_s, time_s, ahead_m_s, zev_m_s, climb_miss_m, side_m_s, side_miss_m)


@compiled
def spare_j_kg(
    onboard: OnboardParams,
    position_m: Vector,
    velocity_m_s: Vector,
    goal_altitude_m: float,
    goal_speed_m_s: float,
) -> float:
    """The orbital energy, v²/2 - μ/r, beyond the goal's. At zero, the engine is cut."""
    goal_m2_s2 = goal_speed_m_s**2 + onboard.goal_climb_m_s**2
    goal_j_kg = goal_m2_s2 / 2 - onboard.mu_m3_s2 / (onboard.radius_m + goal_altitude_m)
    return dot(velocity_m_s, velocity_m_s) / 2 - onboard.mu_m3_s2 / norm(position_m) - goal_j_kg
