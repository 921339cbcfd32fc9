"""Bodies under each other's gravity, by the fourth-order Hermite scheme, in any consistent units.

Substeps shrink with the quickest encounter, so close passes keep their energy. Body 0 is a ship:
it has an engine, and is never merged.
"""

import math
from typing import Annotated

from perilune.physics.vectors import ZERO, Stored, Vector, dot, norm, read
from perilune.sim.compiling import compiled
from perilune.sim.records import Array, Record

CAPACITY = 17
STEP_SHARE = 0.05  # a substep's share of the quickest encounter's time scale
MERGE_SLACK = 1e-4  # bodies may overlap by this share of their distance before they merge
CROWDED_RADII = 1.25  # further apart than this, in sums of their radii, two cannot have touched
GAP_SHARE = 0.9  # of the gap between two that are about to merge, a substep closes this much


class Body(Record):
    gm: float  # its mass times the gravitational constant
    radius: float
    position: Stored
    velocity: Stored
    gravity: Stored  # the acceleration that the others give it
    jerk: Stored  # and that acceleration's rate of change
    last_position: Stored  # these four are as the last substep began
    last_velocity: Stored
    last_gravity: Stored
    last_jerk: Stored


class System(Record):
    count: int
    encounter_rate: float  # one over the quickest encounter's time scale
    crowded: bool  # whether any two are close enough to have touched in the last substep
    bodies: Annotated[Array, Body, CAPACITY]


@compiled
def add_body(system: System, gm: float, radius: float, position: Vector, velocity: Vector) -> None:
    body = system.bodies[system.count]
    body.gm, body.radius = gm, radius
    body.position = position
    body.velocity = velocity
    system.count += 1


@compiled
def _merging_rate(body: Body, other: Body, offset: Vector, closing: Vector) -> float:
    """The rate at which a substep ends about when two bodies touch, so that they merge on time."""
    distance = norm(offset)
    gap = max(distance - body.radius - other.radius, 0.0) + MERGE_SLACK * distance
    return STEP_SHARE * max(-dot(offset, closing), 0.0) / (distance * GAP_SHARE * gap)


@compiled
def update_gravity(system: System) -> None:
    """Call it after changing a position or a velocity by hand.

    For a body at the offset r and relative velocity v, gravity is GM r / |r|³ and its jerk is
    GM (v − 3 r (r·v) / |r|²) / |r|³. The encounter's rate is √(|v|² / |r|² + ΣGM / |r|³).
    """
    rate_squared, crowded = 0.0, False
    for index in range(system.count):
        body = system.bodies[index]
        position, velocity, gravity, jerk = read(body.position), read(body.velocity), ZERO, ZERO
        for other_index in range(index):
            other = system.bodies[other_index]
            offset, closing = read(other.position) - position, read(other.velocity) - velocity
            square = dot(offset, offset)
            per_square = 1 / square
            per_cube = per_square * per_square * math.sqrt(square)
            pull = offset * per_cube
            change = closing * per_cube - pull * (3 * dot(offset, closing) * per_square)
            gravity, jerk = gravity + pull * other.gm, jerk + change * other.gm
            other.gravity = read(other.gravity) - pull * body.gm
            other.jerk = read(other.jerk) - change * body.gm
            passing, falling = dot(closing, closing) * per_square, (body.gm + other.gm) * per_cube
            rate_squared = max(rate_squared, passing + falling)
            if square < (CROWDED_RADII * (body.radius + other.radius)) ** 2:
                crowded = True
                if other_index > 0:
                    merging = _merging_rate(body, other, offset, closing)
                    rate_squared = max(rate_squared, merging**2)
        body.gravity = gravity
        body.jerk = jerk
    system.encounter_rate, system.crowded = math.sqrt(rate_squared), crowded


@compiled
def substep_time(system: System, time_left: float) -> float:
    """Cuts what is left of a step into equal substeps that are short enough."""
    needed = time_left * system.encounter_rate * (1 / STEP_SHARE)
    return time_left / math.ceil(needed) if needed > 1 else time_left


@compiled
def substep(system: System, thrust: Vector, time: float) -> None:
    """Move all the bodies. `thrust` is the ship's own acceleration.

    Predict x₁ = x₀ + v₀ t + a₀ t² / 2 + j₀ t³ / 6 and v₁ = v₀ + a₀ t + j₀ t² / 2. Then, with a₁ and
    j₁ from there, correct v₁ = v₀ + (a₀ + a₁) t / 2 + (j₀ − j₁) t² / 12, and x₁ likewise.
    """
    for index in range(system.count):
        body, push = system.bodies[index], thrust if index == 0 else ZERO
        position, velocity = read(body.position), read(body.velocity)
        gravity, jerk = read(body.gravity), read(body.jerk)
        body.last_position = position
        body.last_velocity = velocity
        body.last_gravity = gravity
        body.last_jerk = jerk
        mean_velocity = velocity + (gravity + push + jerk * (time * (1 / 3))) * (time * 0.5)
        body.position = position + mean_velocity * time
        body.velocity = velocity + (gravity + push + jerk * (time * 0.5)) * time
    update_gravity(system)
    half, twelfth = time * 0.5, time * time * (1 / 12)
    for index in range(system.count):
        body, push = system.bodies[index], thrust if index == 0 else ZERO
        last_velocity, last_gravity = read(body.last_velocity), read(body.last_gravity)
        gravity, jerk_fall = read(body.gravity), read(body.last_jerk) - read(body.jerk)
        velocity = (
            last_velocity + push * time + (last_gravity + gravity) * half + jerk_fall * twelfth
        )
        travel = (last_velocity + velocity) * half + (last_gravity - gravity) * twelfth
        body.velocity = velocity
        body.position = read(body.last_position) + travel


@compiled
def entry_share(start: Vector, end: Vector, radius: float) -> float:
    """How far from `start` to `end` a point first comes within `radius` of the origin.

    Between 0 and 1, or infinite if it never does.
    """
    travel = end - start  # the share s is the lesser root of |start + s travel|² = radius²
    outside, approach = dot(start, start) - radius**2, -dot(start, travel)
    if outside <= 0:
        return 0.0
    discriminant = approach**2 - dot(travel, travel) * outside
    if approach <= 0 or discriminant < 0:
        return math.inf
    share = outside / (approach + math.sqrt(discriminant))
    return share if share <= 1 + 1e-9 else math.inf


@compiled
def touch_share(body: Body, other: Body) -> float:
    """`entry_share` for two bodies over the last substep."""
    start = read(other.last_position) - read(body.last_position)
    return entry_share(
        start, read(other.position) - read(body.position), body.radius + other.radius
    )


@compiled
def _between(start: Stored, end: Stored, share: float) -> Vector:
    return read(start) + (read(end) - read(start)) * share


@compiled
def merge_touching(system: System) -> None:
    """Bodies that touched in the last substep become one, of their mass, momentum and volume."""
    count = system.count
    for index in range(count - 1, 1, -1):
        for other_index in range(1, index):
            body, other = system.bodies[index], system.bodies[other_index]
            if touch_share(body, other) < math.inf:
                share = body.gm / (body.gm + other.gm)
                other.position = _between(other.position, body.position, share)
                other.last_position = _between(other.last_position, body.last_position, share)
                other.velocity = _between(other.velocity, body.velocity, share)
                other.gm += body.gm
                other.radius = (body.radius**3 + other.radius**3) ** (1 / 3)
                system.count -= 1
                system.bodies[index] = system.bodies[system.count]
                break
    if system.count < count:
        update_gravity(system)
