"""Every learner and every kind of policy, from whichever layer it lives in."""

from perilune.learners.config import LEARNERS, learner_class
from perilune.learners.policy import Arrays, Policy

__all__ = ["LEARNERS", "learner_class", "policy_from_arrays"]


def policy_from_arrays(saved: Arrays) -> Policy:
    return Policy.from_arrays(saved)
