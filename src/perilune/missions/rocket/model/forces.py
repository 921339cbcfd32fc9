"""The forces on a rocket. They have no branches, so that `optimal` can call them with symbols."""

from perilune.physics.vectors import Vector, dot, norm
from perilune.sim.compiling import compiled


@compiled
def gravity_m_s2(mu_m3_s2: float, position_m: Vector) -> Vector:
    return position_m * (-mu_m3_s2 / (dot(position_m, position_m) * norm(position_m)))


@compiled
def thrust_n(vacuum_n: float, throttle: float, nozzle_m2: float, ambient_pa: float) -> float:
    return vacuum_n * throttle - nozzle_m2 * ambient_pa


@compiled
def drag_n(
    density_kg_m3: float, airspeed_m_s: float, air_velocity_m_s: Vector, drag_area_m2: float
) -> Vector:
    """`air_velocity_m_s` is the rocket's, through the air."""
    return air_velocity_m_s * (-0.5 * density_kg_m3 * airspeed_m_s * drag_area_m2)


@compiled
def normal_force_n(
    density_kg_m3: float,
    airspeed_m_s: float,
    air_velocity_m_s: Vector,
    nose: Vector,
    slope_m2: float,
) -> Vector:
    """Across the body, in proportion to the sine of the angle of attack."""
    across_m_s = air_velocity_m_s - nose * dot(air_velocity_m_s, nose)
    return drag_n(density_kg_m3, airspeed_m_s, across_m_s, slope_m2)


@compiled
def damping_n_m(
    density_kg_m3: float, airspeed_m_s: float, spin_rad_s: Vector, damping_m4: float
) -> Vector:
    """In body axes: a turn sweeps the fins through the air, and their lift resists it."""
    return drag_n(density_kg_m3, airspeed_m_s, Vector(0.0, spin_rad_s.y, spin_rad_s.z), damping_m4)


@compiled
def dynamic_pa(density_kg_m3: float, air_velocity_m_s: Vector) -> float:
    return 0.5 * density_kg_m3 * dot(air_velocity_m_s, air_velocity_m_s)
