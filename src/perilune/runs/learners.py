"""Every learner and every kind of policy, from whichever layer it lives in."""

from perilune.core.tables import Tables
from perilune.learners import config as learners
from perilune.learners.network_policy import NetworkPolicy, SetPolicy
from perilune.learners.policy import Arrays, Policy, under
from perilune.learners.table_policy import TablePolicy
from perilune.learners.world_model import config as world_model

LEARNERS = learners.LEARNERS


def with_camera_if_needed(tables: Tables) -> Tables:
    """To ask for the world-model learner is to ask for frames."""
    learner = tables.get("learner")
    needed = isinstance(learner, dict) and learner.get("name") == world_model.NAME
    return {"camera": {}} | tables if needed else tables


def policy_from_arrays(saved: Arrays) -> Policy:
    from perilune.learners.world_model.policy import FramePolicy

    kinds = NetworkPolicy, SetPolicy, TablePolicy, FramePolicy
    return next(kind for kind in kinds if under(kind.kind, saved)).from_arrays(saved)
