import gymnasium
import numpy as np
import pytest
from box2d_mirror import one_step_errors

import perilune
from perilune.runs.config import configure

pytest.importorskip("Box2D", reason="the box2d extra is not installed")
from gymnasium.envs.box2d.lunar_lander import heuristic

PRESETS = ["lander", "lander-continuous", "lander-wind"]


@pytest.mark.parametrize("preset", PRESETS)
def test_one_step_in_flight_agrees(preset):
    errors = one_step_errors(configure(preset, {}).scenario, episodes=30)
    settled = errors[:, 0] >= 30  # until then, Box2D's legs are swinging to their stops
    assert settled.sum() > 500
    assert errors[settled, 1:].max() < 1e-3
    assert errors[:, 1:].max() < 1e-2


@pytest.mark.parametrize("options", [{}, {"continuous": True}])
def test_the_spaces_and_the_time_limit_are_the_same(options):
    ours, theirs = (
        gymnasium.make(name, **options) for name in ("perilune/Lander-v0", "LunarLander-v3")
    )
    assert ours.observation_space == theirs.observation_space
    assert ours.action_space == theirs.action_space
    assert ours.spec.max_episode_steps == theirs.spec.max_episode_steps


def test_first_observations_lie_on_the_same_plane():
    """Two random pushes decide the whole first observation, so each is linear in the velocity."""

    def plane(name):
        env = gymnasium.make(name)
        starts = np.array([env.reset(seed=seed)[0] for seed in range(300)])
        fitted = np.linalg.lstsq(np.column_stack([starts[:, 2:4], np.ones(300)]), starts)[0]
        return fitted, np.ptp(starts[:, 2:4], axis=0)

    (ours, our_range), (theirs, their_range) = plane("perilune/Lander-v0"), plane("LunarLander-v3")
    np.testing.assert_allclose(ours, theirs, atol=1e-3)
    np.testing.assert_allclose(our_range, their_range, rtol=0.03)


def test_gymnasiums_heuristic_scores_the_same_in_both():
    def mean_return(name):
        env, total = gymnasium.make(name, continuous=True), 0.0
        for seed in range(250):
            observation, done = env.reset(seed=seed)[0], False
            while not done:
                action = heuristic(theirs, observation)
                observation, reward, terminated, truncated, _ = env.step(action)
                total, done = total + reward, terminated or truncated
        return total / 250

    theirs = gymnasium.make("LunarLander-v3", continuous=True)  # tells the heuristic its actions
    assert mean_return("perilune/Lander-v0") == pytest.approx(mean_return("LunarLander-v3"), abs=7)


def test_hard_impacts_are_survived_as_rarely_as_in_box2d():
    """Under random actions the lander meets the ground at about 10 m/s."""

    def steps_after_contact(name):
        env, rng, counts = gymnasium.make(name), np.random.default_rng(0), np.zeros(1500, int)
        for seed in range(len(counts)):
            env.reset(seed=seed)
            while counts[seed] < 40:
                observation, _, terminated, truncated, _ = env.step(int(rng.integers(4)))
                counts[seed] += bool(counts[seed] or observation[6:].any())
                if terminated or truncated:
                    break
        return counts

    ours, theirs = steps_after_contact("perilune/Lander-v0"), steps_after_contact("LunarLander-v3")
    for steps, tolerance in ((5, 0.05), (40, 0.006)):
        assert (ours >= steps).mean() == pytest.approx((theirs >= steps).mean(), abs=tolerance)


def test_a_policy_trained_in_ours_lands_in_box2d(lander_run):
    theirs = perilune.evaluate(lander_run, simulator="gymnasium", episodes=150)
    assert theirs.success_rate >= 0.9 and theirs.return_mean > 260
    for name, value in lander_run.verdict.success_metrics.items():
        assert theirs.success_metrics[name] == pytest.approx(value, rel=0.25), name
