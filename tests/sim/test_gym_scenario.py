import csv
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import probes
import pytest
from PIL import Image

import perilune
from perilune.core.errors import InputError
from perilune.sim.gym_simulator import GymSimulator
from perilune.sim.simulator import hash_seed

OWN_ENVIRONMENT = """
import gymnasium, numpy as np
from gymnasium import spaces

class Walk(gymnasium.Env):
    '''Awkward on purpose: a matrix of bytes in, an unbounded matrix out, and no time limit.'''
    observation_space = spaces.Box(0, 255, (2, 2), np.uint8)
    action_space = spaces.Box(-np.inf, np.inf, (1, 2), np.float64)

    def __init__(self, goal=1.0):
        self.goal = goal

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return np.zeros((2, 2), np.uint8), {}

    def step(self, action):
        assert action in self.action_space
        miss = float(np.abs(action - self.goal).max())
        return np.zeros((2, 2), np.uint8), -miss, True, False, {"is_success": miss < 0.3}

gymnasium.register("Walk-v0", Walk)
"""


def test_a_users_module_in_the_current_folder_trains_with_its_keywords():
    Path("walks.py").write_text(OWN_ENVIRONMENT)
    command = [Path(sys.executable).with_name("perilune"), "train", "gym:walks:Walk-v0"]
    done = subprocess.run(
        [*command, "--steps", "20000", "--environment.goal", "2"], capture_output=True, text=True
    )
    assert done.returncode == 0 and "100.0%" in done.stdout
    assert "cannot be rendered" in done.stderr and Path("runs/Walk-v0/curve.png").exists()
    action = perilune.load_policy("runs/Walk-v0")(np.zeros((2, 2), np.uint8))
    np.testing.assert_allclose(action, [[2, 2]], atol=0.3)


@pytest.fixture(scope="module")
def cartpole(tmp_path_factory):
    return perilune.train(
        "gym:CartPole-v1", steps=40_000, pictures=False, out=tmp_path_factory.mktemp("pole")
    )


def test_ppo_balances_the_pole_untuned_and_claims_no_success(cartpole, cli):
    assert cartpole.verdict.return_mean > 475 and cartpole.verdict.success_rate is None
    assert "not defined by this environment" in cli("evaluate", cartpole.path, "--episodes", 2)[1]


def test_episode_k_is_the_environments_own_episode_of_that_seed(cartpole):
    perilune.evaluate(cartpole, episodes=2, seed=7, trajectories="flights.csv")
    row = next(
        row for row in csv.reader(Path("flights.csv").read_text().splitlines()) if row[0] == "1"
    )
    np.testing.assert_allclose(
        np.array(row[2:6], float), gymnasium.make("CartPole-v1").reset(seed=8)[0], atol=1e-8
    )


def test_a_replay_uses_the_environments_own_pictures(cartpole):
    pytest.importorskip("pygame", reason="pygame is not installed")
    short = {"environment.max_episode_steps": 50}
    for name, size in (("pole.gif", (600, 400)), ("pole.png", (1800, 800))):
        assert perilune.replay(cartpole, name, settings=short) == "time_limit"
        assert Image.open(name).size == size


@pytest.mark.parametrize("learner", ["ppo", "actor-critic", "q-table"])
def test_each_learner_takes_a_discrete_observation(learner):
    ice = {"environment.is_slippery": False}
    run = perilune.train(
        "gym:FrozenLake-v1", learner=learner, steps=15_000, settings=ice, pictures=False
    )
    assert run.verdict.return_mean == 1
    assert run.policy(14) == 2 and run.policy([14, 14]).tolist() == [2, 2]


@pytest.mark.parametrize(
    ("mission", "message"),
    [
        ("gym:Blackjack-v1", "observation space is a Tuple"),
        ("gym:CartPol-v1", "Did you mean: `CartPole`"),
        ("gym:no_such_module:Walk-v0", "no_such_module"),
    ],
)
def test_what_cannot_be_trained_on_is_refused_by_name(mission, message):
    with pytest.raises(InputError, match=message):
        perilune.train(mission)
    assert not Path("runs").exists()


def test_training_episodes_do_not_fall_into_a_cycle():
    seeds = []

    class Counted(probes.SignPays):
        def reset(self, *, seed=None, options=None):
            seeds.append(seed)
            self.sign, self.time = 1.0, 0
            return self.observe(), {}

    simulator = GymSimulator(Counted, 1, resets=True)
    simulator.reset(hash_seed(0, 0))
    for _ in range(20_000):
        simulator.step(np.zeros(1, int))
    assert len(set(seeds)) > 19_990


@pytest.mark.parametrize(
    "returned", [(np.zeros(1), 0.0, False, {}), (np.zeros(3), 0.0, False, False, {})]
)
def test_an_environment_that_breaks_the_interface_is_named(returned):
    class Old(probes.SignPays):
        def step(self, action):
            return returned

    simulator = GymSimulator(Old, 1, resets=True)
    simulator.reset(0)
    with pytest.raises(perilune.PeriluneError, match=r"Old\.step failed"):
        simulator.step(np.zeros(1, int))


def test_pythons_spelling_of_false_is_false_and_an_added_key_stops_resume(cli):
    options = ("--learner", "q-table", "--steps", 1, "--no-pictures", "--out", "lake")
    cli("train", "gym:FrozenLake-v1", *options, "--environment.is_slippery", "False")
    config = Path("lake/config.toml")
    assert "is_slippery = false" in config.read_text()
    config.write_text(
        config.read_text().replace("[environment]", '[environment]\nmap_name = "8x8"')
    )
    assert "environment.map_name was not set" in cli("resume", "lake")[2]
    with pytest.raises(InputError, match="not in Discrete"):
        perilune.load_policy("lake")(99)


def test_settings_that_cannot_be_saved_overwrite_nothing(run_copy):
    with pytest.raises(InputError, match="TOML"):
        perilune.train(
            "gym:FrozenLake-v1",
            settings={"environment.map_name": None},
            out=run_copy,
            overwrite=True,
        )
    perilune.load_policy(run_copy)
