"""Every learner and every kind of policy, from whichever layer it lives in."""

from typing import Any

from perilune.core.settings import Tables
from perilune.learners import config as learners
from perilune.learners.base import LearnerSettings
from perilune.learners.policy import Arrays, Policy
from perilune.worldmodel import config as world_model

LEARNERS = learners.LEARNERS | {world_model.NAME: world_model.ENTRY}


def learner_class(name: str) -> Any:
    if name == world_model.NAME:
        from perilune.worldmodel.learner import WorldModelLearner

        return WorldModelLearner
    return learners.learner_class(name)


def with_camera_if_needed(tables: Tables) -> Tables:
    """To ask for the world-model learner is to ask for frames."""
    learner = tables.get("learner")
    needed = isinstance(learner, dict) and learner.get("name") == world_model.NAME
    return {"camera": {}} | tables if needed else tables


def trains_policy(settings: LearnerSettings) -> bool:
    """Otherwise the run holds only a model, and `prediction.json` stands for its verdict."""
    return getattr(settings, "trains_policy", True)


def policy_from_arrays(saved: Arrays) -> Policy:
    import perilune.worldmodel.policy  # noqa: F401 (a kind is known once it is defined)

    return Policy.from_arrays(saved)
