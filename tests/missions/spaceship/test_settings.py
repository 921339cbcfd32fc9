"""Which settings have an effect, and which of them reach a controller that is already made."""

import numpy as np
import pytest
from perturbing import keys_of, without_effect

from perilune.core.tables import flattened, stack
from perilune.runs.config import configure
from perilune.sim.loading import check_scenario

BODY = {"position": [8, 3], "mass": 1, "radius": 1}
OTHER_BODY = {"position": [8, 4], "mass": 2, "radius": 2.9, "velocity": [1, 0]}
OTHER_VALUES = {
    "world": {"dimensions": 3, "gravitational_constant": 20, "deadline_steps": 300},
    "goal.radius": 12,
    "ship": {"decision_steps": 5, "kicks": [2, -2], "kick_steps": 2, "acceleration": 5, "fuel": 3},
    "ship.turn_acceleration_rad_s2": 20,
    "reward": {"progress": 2, "failure": -2, "fuel": -2},
}
OF_A_FIXED_FIELD = {
    "start": {"position": [1, 0], "velocity": [4, 0]},
    "goal.position": [20, 1],
}
OF_A_SAMPLED_FIELD = {
    "draw": {"goal_distance": [16, 20], "speed": 4, "aim_error_deg": 5, "bodies": [5, 6]},
    "draw.mass": [1, 2],
    "draw.radius": [1, 1],
    "draw.offset": 5,
    "draw.clearance": 3,
}


@pytest.mark.parametrize(
    "changes",
    [
        {"ship.control": "kicks"},
        {"ship.control": "thrust", "bodies": [BODY]},
        {"ship.control": "nose", "draw.speed": 5},
        {"ship.control": "kicks", "draw.bodies": [0, 0]},
    ],
)
def test_the_idle_settings_are_those_that_change_no_flight(changes):
    tables = stack({"mission": "spaceship", "ship": {"senses": "gravity"}}, changes)
    base = check_scenario(tables, "test")
    field = OF_A_SAMPLED_FIELD if base.settings.draw else OF_A_FIXED_FIELD
    others = flattened(stack(stack({}, OTHER_VALUES), field))
    if base.settings.bodies:
        others |= {f"bodies.1.{key}": value for key, value in OTHER_BODY.items()}
    untried = {
        "ship.control",
        "ship.senses",
        "draw",
        "bodies",
        *flattened(stack({}, OF_A_FIXED_FIELD)),
    }
    assert keys_of(base) <= others.keys() | untried
    assert without_effect(tables, others, 60) == base.settings.idle_settings().keys()


def scenario(preset, **changes):
    return configure(preset, changes).scenario


@pytest.mark.parametrize(("fuel", "readings"), [(10, [0.5, 0.45]), (20.5, [1, 0.975])])
def test_a_frozen_gauge_reads_in_the_tank_that_it_was_made_for(fuel, readings):
    world = scenario("spaceship", ship={"fuel": fuel}).with_controller_of(scenario("spaceship"))
    simulator, place = world.simulator(1, resets=False), world.names.inputs.index("fuel")
    first = simulator.reset(0)[0, place]
    assert [first, simulator.step([(1, 0)]).observation[0, place]] == pytest.approx(readings)


@pytest.mark.parametrize(
    ("preset", "ship"),
    [
        ("spaceship", {"acceleration": 4}),
        ("spaceship-3d", {"acceleration": 4}),
        ("spaceship-flyby", {"kicks": [0.5, -0.5], "kick_steps": 2, "decision_steps": 5}),
    ],
)
def test_a_frozen_pilot_does_not_know_of_another_engine(preset, ship):
    made_for, world = scenario(preset), scenario(preset, ship=ship)
    frozen = world.with_controller_of(made_for)
    simulator, (inputs,) = made_for.simulator(200, resets=False), made_for.spaces[0].shape
    seen = simulator.reset(0)[:, :inputs]
    for _ in range(4):  # until the nose has turned
        seen = simulator.step(made_for.pilot("homing").act(seen, None)[0]).observation[:, :inputs]
    own, kept, remade = (
        one.pilot("homing").act(seen, None)[0] for one in (made_for, frozen, world)
    )
    assert (kept == own).all() and (remade != own).any()
    assert frozen.names == made_for.names


def test_a_frozen_choice_gets_the_kick_of_the_engine_that_is_there():
    world = scenario("spaceship-strong", ship={"kicks": [7, -7]}, bodies=[])
    simulator = world.with_controller_of(scenario("spaceship-strong")).simulator(1, resets=False)
    simulator.reset(0)
    assert simulator.step([1]).observation[0, 3] == 7


def test_a_frozen_pilot_is_told_its_goal():
    made_for = scenario("spaceship-empty")
    choices = [
        scenario("spaceship-empty", goal={"position": [20, y]})
        .with_controller_of(made_for)
        .pilot("homing")
        .act(np.array([[0, 0, 5, 0]], np.float32), None)[0][0]
        for y in (5, 0, -5)
    ]
    assert choices == [1, 0, 2]
