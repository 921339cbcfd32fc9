import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perilune.learners import ppo
from perilune.learners.config import PPOSettings
from perilune.learners.exploration import sample_noise
from perilune.learners.ppo import advantages
from perilune.runs.config import configure
from perilune.runs.training import Trainer


@given(st.integers(0, 1000), st.floats(0, 1), st.floats(0, 1))
def test_advantages_are_their_defining_sum_and_stop_at_an_ending(seed, discount, gae_lambda):
    rng = np.random.default_rng(seed)
    rewards, values, ended = rng.normal(size=12), rng.normal(size=13), rng.random(12) < 0.2
    expected = np.zeros(12)
    for start in range(12):
        for time in range(start, 12):
            error = rewards[time] + discount * values[time + 1] * (not ended[time]) - values[time]
            expected[start] += (discount * gae_lambda) ** (time - start) * error
            if ended[time]:
                break
    got = advantages(rewards, values, ended, discount, gae_lambda)
    np.testing.assert_allclose(got, expected, atol=1e-4)


def test_the_effective_horizon_grows_geometrically_in_the_first_half():
    def discounts(first, last):
        settings = PPOSettings(name="ppo", steps=1, first_discount=first, discount=last)
        return [ppo.Schedule.at(progress, settings).discount for progress in (0, 0.25, 0.5, 1)]

    np.testing.assert_allclose(discounts(0.9, 0.999), [0.9, 0.99, 0.999, 0.999])
    np.testing.assert_allclose(discounts(0.9, 1), [0.9, 0.999, 1, 1])
    assert discounts(None, 0.999) == discounts(1, 0.999) == [0.999] * 4


def test_noisy_scores_pick_actions_as_often_as_their_softmax_says():
    chances = np.array([[0.6], [0.3], [0.1]])
    noise = sample_noise(np.random.default_rng(0), True, 0.0, (3, 200_000))
    picked = np.bincount((np.log(chances) + noise).argmax(axis=0)) / 200_000
    np.testing.assert_allclose(picked, chances[:, 0], atol=0.004)


def test_a_large_round_is_evaluated_in_parts_to_the_same_result():
    columns = np.random.default_rng(0).random((3, 45_678), np.float32)
    outputs = ppo._in_parts(lambda part: part[:2] + part[2], columns)
    np.testing.assert_array_equal(outputs, columns[:2] + columns[2])


@contextlib.contextmanager
def small_trainer(preset):
    """One update on one minibatch in each round, so a round's KL is that of its first ratios."""
    settings = {"slots": 16, "horizon": 16, "minibatch": 256, "epochs": 1, "steps": 2560}
    with contextlib.ExitStack() as closing:
        yield Trainer(configure(preset, {"learner": settings | {"validations": 1}}), closing)


@pytest.mark.parametrize("acts_on_device", [False, True])
@pytest.mark.parametrize("preset", ["lander", "lander-continuous"])
def test_the_first_ratio_is_one_and_is_to_the_policy_that_acted(
    preset, acts_on_device, monkeypatch
):
    rounds = []

    def recording(function):
        def recorded(*arguments):
            rounds[-1].append(result := function(*arguments))
            return result

        return recorded

    with small_trainer(preset) as trainer:
        learner = trainer.learner
        learner.acts_on_device = acts_on_device
        for name in ("_rollout", "_advantages"):
            monkeypatch.setattr(learner, name, recording(getattr(learner, name)))
        for _ in range(4):  # the lander falls, so every round moves the inputs' scale
            rounds.append([])
            before, policy = trainer.state, learner.policy(trainer.state)
            row = trainer.do_round()
            (rollout, order), (batch, _) = rounds[-1]
            inputs = np.asarray(rollout.inputs)[:, :-1].reshape(8, -1)[:, order]
            outputs, taken = policy.outputs(inputs), np.asarray(batch.taken[0])
            if preset == "lander":
                acted = np.log((np.exp(outputs) * taken).sum(0) / np.exp(outputs).sum(0))
            else:
                acted = -0.5 * np.square((taken - outputs) / row["noise"]).sum(0)
            np.testing.assert_allclose(np.exp(batch.log_probabilities[0, 0] - acted), 1, atol=1e-5)
            assert row["kl"] == pytest.approx(0, abs=1e-7)
            assert not np.allclose(trainer.state.inputs.mean, before.inputs.mean)
