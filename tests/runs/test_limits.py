"""Absurd sizes are refused with their limit, before anything is made."""

import re
import shlex
from pathlib import Path

import gymnasium
import pytest

import perilune
from perilune.core.tables import read_toml
from perilune.runs import flights
from perilune.runs.config import configure
from perilune.sim import catalogue
from perilune.sim.controller import Law

HUGE = "1000000000"
REFUSALS = {
    f"train lander --learner.slots {HUGE}": "1048576",
    f"train lander --learner.horizon {HUGE}": "16,777,216",
    "train herding --learner.slots 1000000": "1,000,000,000",
    "train lander --learner.slots 100000 --learner.minibatch 1000000 --learner.width 4096": (
        "1,000,000,000"
    ),
    "train lander --learner.slots 100000 --learner.minibatch 1 --learner.epochs 99": "16,777,216",
    f"train lander --learner actor-critic --learner.replay {HUGE}": "500,000,000",
    "train lander --learner q-table --learner.cells 1000": "500,000,000",
    f"train lander-frames --episodes {HUGE}": "200,000",
    f"train lander-pixels --steps {HUGE}": "20,000,000",
    "train gym:CartPole-v1 --learner.slots 100000": "4,096",
    f"train herding --arena.robots {HUGE}": "32",
    f"train spaceship-empty --world.deadline_steps {HUGE}": "100000",
    f"evaluate lander --pilot scripted --episodes {HUGE}": "10,000,000",
    f"sweep lander --seeds {HUGE}": "1,000",
    f"sweep lander --workers {HUGE}": "from 1 to",
    "sweep herding --learner.slots 1000000": "1,000,000,000",
    f"tune lander --trials {HUGE}": "10,000",
}


@pytest.mark.parametrize("command", REFUSALS)
def test_an_absurd_size_is_refused_with_its_limit_and_leaves_nothing(cli, command):
    status, _, errors = cli(*shlex.split(command))
    assert status == 1 and errors.count("\n") == 1
    assert re.search(rf"\b{REFUSALS[command]}\b", errors), errors
    assert not list(Path().iterdir())


def test_too_many_bodies_or_environments_are_refused():
    body = {"position": [9, 9], "mass": 1, "radius": 1}
    with pytest.raises(perilune.PeriluneError, match="at most 16"):
        perilune.train("spaceship-empty", settings={"bodies": [body] * 17})
    with pytest.raises(perilune.PeriluneError, match="1,048,576"):
        gymnasium.make_vec("perilune/Lander-v0", num_envs=10**9)


@pytest.mark.parametrize("preset", catalogue.presets())
def test_ten_times_a_presets_budget_and_slots_is_within_the_limits(preset):
    learner = configure(preset, {}).learner
    sizes = {"steps": learner.steps, "episodes": learner.episodes, "slots": learner.slots}
    configure(preset, {f"learner.{key}": 10 * n for key, n in sizes.items() if n}).check_size()


def test_a_stored_run_opens_even_if_a_new_one_of_its_size_is_refused(run_copy):
    config = run_copy / "config.toml"
    old = read_toml(config)["learner"]
    text = config.read_text().replace(f"minibatch = {old['minibatch']}", "minibatch = 1")
    config.write_text(text.replace(f"slots = {old['slots']}", "slots = 200000"))
    assert perilune.evaluate(run_copy, episodes=2).episodes == 2
    with pytest.raises(perilune.PeriluneError, match="the limit is"):
        perilune.train(config)


def test_long_flights_are_recorded_a_few_at_a_time(monkeypatch):
    scenario, sizes = configure("lander", {}).scenario, []
    pilot = scenario.pilot("scripted")
    roomy = list(flights.record(scenario, pilot, 9, 0))
    monkeypatch.setattr(flights, "HELD_BYTES", 2 * roomy[0].snapshots.nbytes)
    tight = flights.record(
        scenario, Law(lambda rows: sizes.append(len(rows)) or pilot.actions(rows)), 9, 0
    )
    assert [one.snapshots.tobytes() for one in tight] == [one.snapshots.tobytes() for one in roomy]
    assert max(sizes) == 2
