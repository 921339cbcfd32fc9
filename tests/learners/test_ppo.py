import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from perilune.learners import ppo
from perilune.learners.config import PPOSettings
from perilune.learners.exploration import draw_noise
from perilune.learners.ppo import advantages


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
    noise = draw_noise(np.random.default_rng(0), True, 0.0, (3, 200_000))
    picked = np.bincount((np.log(chances) + noise).argmax(axis=0)) / 200_000
    np.testing.assert_allclose(picked, chances[:, 0], atol=0.004)


def test_a_large_round_is_evaluated_in_parts_to_the_same_result():
    columns = np.random.default_rng(0).random((3, 45_678), np.float32)
    outputs = ppo._in_parts(lambda part: part[:2] + part[2], columns)
    np.testing.assert_array_equal(outputs, columns[:2] + columns[2])
