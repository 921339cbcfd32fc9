"""Every kind of policy, to be read back from its arrays."""

from perilune.learners.network_policy import NetworkPolicy, SetPolicy
from perilune.learners.policy import Arrays, Policy, under
from perilune.learners.table_policy import TablePolicy
from perilune.learners.world_model.policy import FramePolicy


def policy_from_arrays(saved: Arrays) -> Policy:
    kinds = NetworkPolicy, SetPolicy, TablePolicy, FramePolicy
    return next(kind for kind in kinds if under(kind.kind, saved)).from_arrays(saved)
