import numpy as np
import pytest

from perilune.runs.config import configure
from perilune.runs.flights import record

pytest.importorskip("rebound", reason="REBOUND is not installed")
from rebound_mirror import advance, mirror, ship_position


@pytest.mark.parametrize("preset", ["spaceship", "spaceship-3d"])
def test_coasting_agrees_over_whole_episodes_with_merges_and_close_passes(preset):
    scenario = configure(preset, {"ship.decision_steps": 1}).scenario
    errors, closest, merges = [], [], 0
    for flight in record(scenario, scenario.pilot("coast"), 60, 0):
        states = scenario.states(flight.snapshots)[:-1]  # the last stops inside a step
        simulation, bodies = mirror(states[0]), states.system.bodies
        theirs = []
        for step in range(len(states)):
            advance(simulation, step * 0.01)
            theirs.append(ship_position(simulation))
        size = np.linalg.norm(states[0].goal)
        errors.append(np.linalg.norm(bodies["position"][:, 0] - theirs, axis=1).max() / size)
        merges += states[0].system["count"] - states[-1].system["count"]
        if flight.outcome != "crashed":
            closest.append(
                np.linalg.norm(bodies["position"][:, 1] - bodies["position"][:, 0], axis=1).min()
            )
    assert merges > 10 and min(closest) < 2
    assert max(errors) < 1e-4
