import numpy as np

from perilune.learners.action_repeat import repeat_action
from perilune.runs.config import configure


def test_a_repeated_action_earns_only_from_its_own_episode_and_keeps_its_final_observation():
    simulator = configure("gym:probes:PaysLater-v0", {}).scenario.simulator(1, resets=True)
    simulator.reset(0)
    first, second = (repeat_action(simulator, np.zeros(1, int), 4, None) for _ in range(2))
    assert (first.reward[0], first.truncated[0]) == (3, False)
    assert (second.reward[0], second.truncated[0], second.final_observation[0, 0]) == (1, True, 1)


def test_the_action_between_decisions_is_the_one_given():
    simulator = configure("gym:probes:Patience-v0", {}).scenario.simulator(1, resets=True)
    for between, reward in ((None, 2), (0, 1)):
        simulator.reset(0)
        assert repeat_action(simulator, np.ones(1, int), 3, between).reward[0] == reward
