"""Samples a field: the goal, the ship's aim, and the bodies near its way."""

import math
from typing import Any

import numpy as np

from perilune.missions.spaceship.dynamics import point_nose
from perilune.missions.spaceship.records import Params, State
from perilune.missions.spaceship.settings import MAX_BODIES
from perilune.physics import nbody
from perilune.physics.rigid_body import attitude_of, to_world
from perilune.physics.vectors import ZERO, Vector, norm, read
from perilune.sim.compiling import compiled
from perilune.sim.random import Stream, integer, uniform
from perilune.sim.records import Array

OVERLAP_TRIES = 100  # after these, a body may overlap another, and they merge at once


@compiled
def _sideways(stream: Stream, in_3d: bool) -> Vector:
    """A unit vector at right angles to the x axis."""
    if not in_3d:
        return Vector(0.0, math.copysign(1.0, uniform(stream, -1.0, 1.0)), 0.0)
    roll_rad = uniform(stream, -math.pi, math.pi)
    return Vector(0.0, math.cos(roll_rad), math.sin(roll_rad))


@compiled
def _direction(stream: Stream, in_3d: bool, within_rad: float) -> Vector:
    """Uniform among those within an angle of the x axis."""
    if in_3d:
        along = uniform(stream, math.cos(within_rad), 1.0)
    else:
        along = math.cos(uniform(stream, 0.0, within_rad))
    return Vector(along, 0.0, 0.0) + _sideways(stream, in_3d) * math.sqrt(1 - along**2)


@compiled
def _overlaps(system: nbody.System, position: Vector, radius: float) -> bool:
    for index in range(1, system.count):
        other = system.bodies[index]
        if norm(position - read(other.position)) < radius + other.radius:
            return True
    return False


@compiled
def sample_field(state: State, params: Params, stream: Stream) -> None:
    ranges, in_3d = params.sampling, params.dimensions == 3
    point_nose(state, _direction(stream, in_3d, math.pi))
    line = attitude_of(state.rotor)  # its x axis points at the goal
    distance = uniform(stream, ranges.goal_distance[0], ranges.goal_distance[1])
    goal = to_world(line, Vector(distance, 0.0, 0.0))
    state.goal = goal
    velocity = to_world(line, _direction(stream, in_3d, ranges.aim_error_rad)) * ranges.speed
    nbody.add_body(state.system, 0.0, 0.0, ZERO, velocity)

    for _ in range(integer(stream, int(ranges.bodies[0]), int(ranges.bodies[1]) + 1)):
        gm = uniform(stream, ranges.gm[0], ranges.gm[1])
        radius = uniform(stream, ranges.radius[0], ranges.radius[1])
        tries = 0
        while True:
            share = uniform(stream, 0.0, 1.0)
            offset = ranges.offset * (math.sqrt(share) if in_3d else share)  # uniform over a disc
            aside = _sideways(stream, in_3d) * offset
            position = to_world(line, Vector(uniform(stream, 0.0, distance), 0.0, 0.0) + aside)
            if min(norm(position), norm(position - goal)) >= ranges.clearance + radius:
                tries += 1
                if tries > OVERLAP_TRIES or not _overlaps(state.system, position, radius):
                    break
        nbody.add_body(state.system, gm, radius, position, ZERO)


def sampled(states: Any, params: Params) -> dict[str, Array]:
    """What sets each of these fields apart, from the states that they start in."""
    if not params.is_sampled:
        return {}
    ship, bodies = states.system.bodies[:, 0], states.system.bodies[:, 1:]
    count, distance = states.system.count - 1, np.linalg.norm(states.goal, axis=1)
    ahead, present = states.goal / distance[:, None], np.arange(MAX_BODIES) < count[:, None]
    across = np.linalg.norm(np.cross(ahead, ship.velocity), axis=1)
    gaps = np.linalg.norm(np.cross(ahead[:, None], bodies.position), axis=2) - bodies.radius
    return {
        "goal_distance": distance,
        "aim_error_deg": np.degrees(np.arctan2(across, (ahead * ship.velocity).sum(axis=1))),
        "bodies": count.astype(float),
        "total_gm": (bodies.gm * present).sum(axis=1),
        # From the straight line to the nearest surface; below zero, a body blocks the way.
        "clearance": np.where(present, gaps, distance[:, None]).min(axis=1),
    }
