"""Which settings have an effect, and which of them reach a controller that is already made."""

import numpy as np
import pytest
from perturbing import flown, keys_of, without_effect

from perilune.core.tables import flattened, stack
from perilune.runs.config import configure
from perilune.runs.flights import record
from perilune.sim.loading import check_scenario

OTHER_VALUES = {
    "arena": {"robots": 4, "obstacles": 7, "needed": 1, "deadline_s": 30},
    "drone": {"speed_m_s": 2, "acceleration_m_s2": 2, "climb_m_s": 0.5, "ceiling_m": 0.6},
    "drone.tap_wait_s": 3,
    "autopilot": {"fraction": 0.5, "avoids_poles": False},
    "noise": {"position_m": 0.1, "velocity_m_s": 0.1, "heading_deg": 5},
    "reward": {"home": 2, "lost": 2, "pole": 2, "haste": 2, "motion": 2, "place": 2, "heading": 2},
    "reward.clustering": 2,
    "reward.clustering_reference_m2": 2,
    "reward.heading_factor": "step",
}
LOW_AMONG_MANY = {"drone.ceiling_m": 0.5, "arena.robots": 32}  # so that random waypoints tap some


def scenario(**changes):
    return configure("herding", changes).scenario


@pytest.mark.parametrize(
    "changes",
    [
        {"arena.obstacles": 0},
        LOW_AMONG_MANY
        | {"autopilot.actions": "waypoint", "reward": {"clustering": 1, "heading": 1}},
        {"arena.robots": 1, "reward.clustering": 1},
    ],
)
def test_the_idle_settings_are_those_that_change_no_flight(changes):
    tables, others = stack({"mission": "herding"}, changes), flattened(stack({}, OTHER_VALUES))
    base = check_scenario(tables, "test")
    assert keys_of(base) == {*others, "autopilot.actions"}
    if base.settings.arena.obstacles:  # so that there are hits to pay for
        tables = stack(tables, {"autopilot.avoids_poles": False})
        others["autopilot.avoids_poles"] = True
    if base.settings.arena.robots == 1:  # which is needed, in any case
        del others["arena.needed"]
    slots = 128 if base.settings.arena.robots == 1 else 16  # so that some come home
    assert without_effect(tables, others, 4000, 80, slots) == base.settings.idle_settings().keys()


def test_a_frozen_autopilot_flies_a_better_drone_as_it_flew_its_own():
    better = scenario(drone={"speed_m_s": 6, "acceleration_m_s2": 6}, autopilot={"fraction": 0.5})
    own, frozen = flown(scenario(), 300, 30), flown(better.with_controller_of(scenario()), 300, 30)
    np.testing.assert_allclose(frozen, own, atol=1e-5)
    assert not np.allclose(flown(better, 300, 30), own, atol=1)


def test_a_frozen_autopilot_brakes_too_late_in_a_weaker_drone():
    def farthest_m(scenario):
        simulator, places_m = scenario.simulator(1, resets=False), []
        simulator.reset(0)
        for _ in range(150):
            places_m.append(simulator.step([(0, 0, 1)]).observation[0, 0])
        return max(places_m)

    common = {"arena": {"obstacles": 0}, "autopilot": {"actions": "waypoint"}}
    weak = scenario(drone={"acceleration_m_s2": 1}, **common)
    assert farthest_m(weak) < 0.05
    # It starts to brake from 3 m/s at 1.5 m, and needs 4.5 m.
    assert farthest_m(weak.with_controller_of(scenario(**common))) == pytest.approx(3, abs=0.4)


@pytest.mark.parametrize("pilot", ["heuristic", "planner"])
def test_a_frozen_pilot_chooses_alike_in_any_world(pilot):
    made_for, slow = scenario(), scenario(drone={"speed_m_s": 1, "tap_wait_s": 4})
    simulator = made_for.simulator(200, resets=False)
    seen = simulator.reset(0)
    for _ in range(150):
        seen = simulator.step(np.zeros(200)).observation
    own, frozen, remade = (
        world.pilot(pilot).act(seen, None)[0]
        for world in (made_for, slow.with_controller_of(made_for), slow)
    )
    assert (frozen == own).all() and (remade != own).any()


def test_a_frozen_pilot_is_told_of_the_robots_that_are_there():
    world = scenario(arena={"robots": 12, "needed": 12}).with_controller_of(scenario())
    (flight,) = record(world, world.pilot("planner"), 1, 0)
    assert flight.outcome == "herded"
