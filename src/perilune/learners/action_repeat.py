"""Action repeat: deciding less often than a simulator steps brings a choice nearer its reward."""

import numpy as np

from perilune.sim.records import Array
from perilune.sim.simulator import Simulator, Step


def repeat_action(simulator: Simulator, actions: Array, steps: int, between: int | None) -> Step:
    """Take the actions, then the action `between` or the same again, for `steps` steps in all.

    A slot's reward and ending are those of the episode in which it was given its action.
    """
    step = simulator.step(actions)
    if steps == 1:
        return step
    reward, terminated, truncated, final = (part.copy() for part in step[1:])
    actions = actions if between is None else np.full_like(actions, between)
    for _ in range(steps - 1):
        step, going = simulator.step(actions), ~(terminated | truncated)
        reward += step.reward * going
        terminated |= step.terminated & going
        truncated |= (cut := step.truncated & going)
        final[cut] = step.final_observation[cut]
    return Step(step.observation, reward, terminated, truncated, final)
