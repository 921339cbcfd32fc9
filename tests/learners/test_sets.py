import gymnasium
import numpy as np
import pytest

import perilune
from perilune.core.errors import InputError
from perilune.learners.set_network import Architecture
from perilune.sim.sets import Members

MEMBERS = Members(shared=2, start=3, width=4, choices=2)


@pytest.fixture
def scored():
    rng, form = np.random.default_rng(0), Architecture(MEMBERS)
    network = form.new(rng, [3 + 5 * 4, 8, 8, 1 + 2 * 5], 1.0)
    shared, members = rng.normal(size=(3, 7)), rng.normal(size=(5, 4, 7))
    members[:, 0] = 1

    def score(members):
        outputs = form(network, np.vstack([shared, *members]))
        return outputs[0], outputs[1:].reshape(2, len(members), 7)

    return score, members


def test_the_members_order_only_reorders_their_scores(scored):
    score, members = scored
    order = [3, 0, 4, 1, 2]
    np.testing.assert_allclose(score(members[order])[0], score(members)[0])
    np.testing.assert_allclose(score(members[order])[1], score(members)[1][:, order])


def test_an_absent_member_changes_nothing_and_is_never_chosen(scored):
    score, members = scored
    members[4, 0] = -1
    np.testing.assert_allclose(score(members)[1][:, :4], score(members[:4])[1])
    assert score(members)[1][:, 4].max() < -1000


@pytest.fixture(scope="module")
def herder(tmp_path_factory):
    settings = {"arena.robots": 3, "arena.deadline_s": 120, "learner.validations": 1}
    out = tmp_path_factory.mktemp("runs")
    return perilune.train("herding", steps=400_000, settings=settings, out=out, pictures=False)


def test_ppo_learns_to_herd_and_flies_with_more_robots_than_it_met(herder):
    assert herder.verdict.metrics["robots_home"] > 2.5
    more = perilune.evaluate(herder, episodes=20, settings={"arena.robots": 5})
    assert more.metrics["robots_home"] > 3


def test_a_loaded_policy_takes_any_number_of_robots_and_no_other_size(herder):
    policy = perilune.load_policy(herder)
    envs = gymnasium.make_vec("perilune/Herding-v0", 50, arena={"robots": 12})
    observations = envs.reset(seed=0)[0]
    actions = policy(observations)
    assert actions in envs.action_space and actions.max() > 6
    assert policy(observations[0]) == actions[0]
    with pytest.raises(InputError, match="shape"):
        policy(observations[:, :-1])
