"""Finds the settings that change nothing, by changing each one and flying."""

import numpy as np

from perilune.core.tables import flattened, stack
from perilune.sim.loading import check_scenario


def flown(scenario, steps, repeat=1, slots=16):
    """The observations and rewards under random actions that are held for a while."""
    simulator, space = scenario.simulator(slots, resets=True, threads=1), scenario.spaces[1]
    space.seed(0)
    rows = [simulator.reset(0).ravel().copy()]
    for _ in range(steps // repeat):
        actions = np.array([space.sample() for _ in range(slots)])
        for _ in range(repeat):
            rows.append(simulator.step(actions).reward.copy())
        rows.append(simulator.observe().ravel().copy())
    return np.concatenate(rows)


def without_effect(tables, other_values, steps, repeat=1, slots=16):
    """Of the dotted keys of `other_values`, those that leave the flights as they were."""
    before = flown(check_scenario(tables, "test"), steps, repeat, slots)

    def is_same(key):
        scenario = check_scenario(stack(tables, {key: other_values[key]}), "test")
        after = flown(scenario, steps, repeat, slots)
        return before.shape == after.shape and np.allclose(before, after, rtol=0, atol=1e-9)

    return set(filter(is_same, other_values))


def keys_of(scenario):
    return set(flattened(scenario.settings.model_dump()))
