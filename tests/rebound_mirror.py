"""The spaceship's field in REBOUND."""

import itertools
import math

import numpy as np
import rebound


def mirror(state):
    """The ship is the last particle."""
    simulation = rebound.Simulation()
    for body in [*state.system.bodies[1 : state.system.count], state.system.bodies[0]]:
        motion = dict(
            zip(
                ("x", "y", "z", "vx", "vy", "vz"),
                [*body["position"], *body["velocity"]],
                strict=True,
            )
        )
        simulation.add(m=body["gm"], r=body["radius"], **motion)
    simulation.collision, simulation.collision_resolve = "direct", "merge"
    return simulation


def advance(simulation, time):
    """Integrate to `time`. REBOUND merges only between its steps, so end one at each contact."""
    while simulation.t < time:
        until = time
        for a, b in itertools.combinations([p for p in simulation.particles if p.m], 2):
            gap = math.dist(a.xyz, b.xyz) - a.r - b.r
            until = min(
                until, simulation.t + max(0.5 * gap / (math.dist(a.vxyz, b.vxyz) + 1), 1e-7)
            )
        simulation.integrate(until)


def ship_position(simulation):
    return np.array(next((p.xyz for p in simulation.particles if p.m == 0), [np.nan] * 3))
