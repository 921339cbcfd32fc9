"""How real episodes are flown while the policy is being learned."""

import numpy as np

from perilune.learners.policy import Policy
from perilune.learners.world_model.config import WorldModelSettings
from perilune.learners.world_model.model import WorldModel
from perilune.learners.world_model.policy import Watcher
from perilune.learners.world_model.recording import Choose, encoded, random_actions
from perilune.sim.records import Array

HOLD_DECISIONS = 14


def explorer(
    model: WorldModel, actor: Policy, settings: WorldModelSettings, rng: np.random.Generator
) -> Choose:
    """The policy, with slips. Where all is still, it now and then holds a random action for as
    long as all stays so. Without that it would fidget, and never learn that rest pays.
    """
    space, watcher = model.action_space, Watcher(model, settings.slots)
    spells = np.zeros(settings.slots, int)  # decisions left of each hold

    def choose(rows: Array, frames: Array) -> Array:
        actions = encoded(space, actor.actions(watcher.see(rows, frames)))
        still = model.predictor.is_still(watcher.beliefs(rows))
        holds, chances = still & (spells[rows] > 0), rng.random((2, len(rows)))
        begins = still & ~holds & (chances[0] < settings.hold_share)
        slips = begins | (chances[1] < settings.slip_share)
        actions[:, slips] = random_actions(space, rng, slips.sum())
        actions[:, holds] = watcher.actions[:, rows[holds]]
        spells[rows] = holds * (spells[rows] - 1) + begins * HOLD_DECISIONS
        watcher.actions[:, rows] = actions
        return actions

    return choose
