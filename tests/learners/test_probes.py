"""Every learner on tiny tasks with known answers."""

import contextlib

import numpy as np
import probes
import pytest

import perilune
from perilune.core.errors import DivergedError
from perilune.learners.grid import cell_of
from perilune.runs.config import configure
from perilune.runs.trainer import Trainer

BUDGETS = {
    "ppo": {"steps": 25_000, "slots": 8, "horizon": 32, "minibatch": 128, "width": 16},
    "actor-critic": {
        "steps": 8000,
        "learning_rate": 3e-3,
        "replay": 500,
        "return_steps": 1,
        "widths": (16, 16),
    },
    "q-table": {
        "steps": 10_000,
        "round_steps": 500,
        "low": [-1.1],
        "high": [1.1],
        "learning_rate": 0.1,
    },
}
every_learner = pytest.mark.parametrize("learner", BUDGETS)


def trained(probe, learner, acts_on_device=False, **changes):
    """The last policy, and the value of an observation."""
    settings = {"name": learner, "discount": 0.9, "validations": 1} | BUDGETS[learner] | changes
    with contextlib.ExitStack() as closing:
        trainer = Trainer(configure(f"gym:{probe}-v0", {"learner": settings}), closing)
        trainer.learner.acts_on_device = acts_on_device
        while trainer.progress < 1:
            trainer.do_round()
    policy = trainer.learner.policy(trainer.state)

    def value(observation):
        if learner == "q-table":
            return policy.values[policy.cells == cell_of(policy.grid, [observation])].max()
        return trainer.learner.values(trainer.state, np.float32([[observation]])).item()

    return policy, value


@every_learner
def test_the_value_follows_the_observation(learner):
    _, value = trained("SignPays", learner)
    assert [value(-1), value(1)] == pytest.approx([-1, 1], abs=0.05)


@every_learner
def test_the_action_follows_the_observation(learner):
    policy, _ = trained("MatchTheSign", learner)
    assert policy([[-1], [1]]).tolist() == [5, 6]


@pytest.mark.parametrize("learner", ["ppo", "actor-critic"])
def test_a_continuous_action_finds_its_target(learner):
    policy, _ = trained("HitTheTarget", learner)
    assert policy([[-1], [1]])[:, 0] == pytest.approx([12.5, 15.5], abs=0.4)


@pytest.mark.parametrize("learner", ["ppo", "actor-critic"])
def test_an_integer_action_finds_its_target(learner):
    policy, _ = trained("HitTheWholeNumber", learner)
    assert policy([[-1], [1]]).tolist() == [[2], [4]]


@pytest.mark.parametrize("learner", ["ppo", "actor-critic"])
def test_the_largest_float_stands_for_no_bound(learner):
    policy, _ = trained("NoRealBounds", learner)
    assert policy([[-1], [1]])[:, 0] == pytest.approx([-2, 2], abs=0.2)


@every_learner
def test_a_small_signal_on_a_large_float64_is_learned(learner):
    surveyed = {"low": None, "high": None} if learner == "q-table" else {}
    policy, _ = trained("FarFromZero", learner, **surveyed)
    stored = policy.from_arrays(policy.to_arrays())
    assert stored(probes.EARTH_RADIUS_M + np.array([[-0.1], [0.1]])).tolist() == [5, 6]


@every_learner
def test_a_time_limit_bootstraps(learner):
    assert trained("Endless", learner)[1](0) == pytest.approx(10, abs=0.3)


@every_learner
def test_a_time_limit_bootstraps_from_the_final_observation(learner):
    _, value = trained("PaysLater", learner)
    assert [value(0), value(1)] == pytest.approx([9, 10], abs=0.3)


@every_learner
@pytest.mark.parametrize(("discount", "action", "worth"), [(0.9, 1, 1.62), (0.5, 0, 1.0)])
def test_the_discount_decides_whether_to_wait(learner, discount, action, worth):
    # At three times its own learning rate, the actor can settle before the critic has seen ahead.
    own = {"learning_rate": 1e-3, "return_steps": 3} if learner == "actor-critic" else {}
    policy, value = trained("Patience", learner, discount=discount, **own)
    assert policy([0]) == action
    assert value(0) == pytest.approx(worth, abs=0.12)


def test_the_classic_actor_critic_learns_from_single_transitions():
    policy, value = trained("MatchTheSign", "actor-critic", classic=True, replay=1)
    assert policy([[-1], [1]]).tolist() == [5, 6]
    assert value(1) == pytest.approx(1, abs=0.1)


def test_a_minibatch_of_one_and_a_constant_observation_give_no_nan():
    _, value = trained("Endless", "ppo", slots=1, horizon=1, minibatch=1, steps=50)
    assert np.isfinite(value(0))


@every_learner
def test_a_nan_from_the_environment_stops_training_and_says_where(learner):
    with pytest.raises(DivergedError, match=r"after step [\d,]+: the environment gave"):
        perilune.train("gym:Breaks-v0", learner=learner, settings={"learner": BUDGETS[learner]})


def test_ppo_also_learns_when_it_acts_in_jax_as_on_a_gpu():
    policy, _ = trained("MatchTheSign", "ppo", acts_on_device=True)
    assert policy([[-1], [1]]).tolist() == [5, 6]
    policy, _ = trained("HitTheTarget", "ppo", acts_on_device=True)
    np.testing.assert_allclose(policy([[-1], [1]]), [[12.5], [15.5]], atol=0.5)
