import gymnasium
import numpy as np
import pytest

import perilune
from perilune.core.errors import InputError


def test_a_loaded_policy_lands_from_raw_observations(lander_run):
    policy, env = perilune.load_policy(lander_run), gymnasium.make("perilune/Lander-v0")
    returns = []
    for seed in range(20):
        observation, done = env.reset(seed=seed)[0], False
        returns.append(0.0)
        while not done:
            observation, reward, terminated, truncated, _ = env.step(policy(observation))
            returns[-1], done = returns[-1] + reward, terminated or truncated
    assert np.mean(returns) == pytest.approx(perilune.evaluate(lander_run, episodes=20).return_mean)
    assert np.mean(returns) > 250


def test_a_batch_gets_the_same_actions_as_its_rows_do_and_they_are_in_bounds():
    policy = perilune.train("lander-continuous", steps=50_000, pictures=False).policy
    observations = np.random.default_rng(0).normal(0, 3, (257, 8))
    actions = policy(observations)
    np.testing.assert_array_equal(actions, [policy(row) for row in observations])
    assert all(action in policy.action_space for action in actions)


@pytest.mark.parametrize("bad", [np.zeros(7), np.zeros((2, 2, 8)), [np.nan] * 8, "sky"])
def test_a_bad_observation_is_refused(lander_run, bad):
    with pytest.raises(InputError, match="observation"):
        perilune.load_policy(lander_run)(bad)


def test_loading_and_flying_import_neither_jax_nor_numba(lander_run, python):
    program = f"""
import sys, perilune
perilune.load_policy({str(lander_run.path)!r})([0.0] * 8)
print({{"jax", "numba"}} & set(sys.modules))
"""
    assert python(program) == "set()"
