"""Each learner's name and settings. Reading them imports no JAX."""

import importlib
from typing import Self

from pydantic import Field, model_validator

from perilune.learners.base import Learner, LearnerSettings

MAX_ROUND_STEPS = 1 << 24
MAX_WIDTH = 4096


class PPOSettings(LearnerSettings):
    slots: int = Field(256, ge=1)
    horizon: int = Field(64, ge=1)  # decisions of each slot in a round
    epochs: int = Field(3, ge=1, le=1000)
    minibatch: int = Field(2048, ge=1)  # a round is cut into equal parts of about this size
    width: int = Field(32, ge=1, le=MAX_WIDTH)
    critic_width: int = Field(64, ge=1, le=MAX_WIDTH)
    depth: int = Field(2, ge=1, le=16)  # hidden layers
    learning_rate: float = Field(0.02, gt=0)  # falls to zero along a cosine
    critic_learning_rate: float = Field(0.02, gt=0)
    discount: float = Field(0.995, ge=0, le=1)
    gae_lambda: float = Field(0.95, ge=0, le=1)
    clip: float = Field(0.2, gt=0)
    entropy: float = Field(0.003, ge=0)  # the bonus for discrete actions; falls to zero
    noise: float = Field(0.6, gt=0)  # on continuous actions, as a share of half their range,
    final_noise: float = Field(0.15, gt=0)  # falling geometrically to this

    @model_validator(mode="after")
    def _round_fits(self) -> Self:
        if self.slots * self.horizon > MAX_ROUND_STEPS:
            raise ValueError(
                f"slots × horizon is {self.slots * self.horizon:,}; "
                f"the limit is {MAX_ROUND_STEPS:,}."
            )
        return self


SETTINGS: dict[str, type[LearnerSettings]] = {"ppo": PPOSettings}
SUMMARIES = {"ppo": "Proximal policy optimisation, for discrete and continuous actions."}
DEFAULT_BUDGETS = {"ppo": {"steps": 10_000_000}}
DEFAULT_LEARNER = "ppo"


def learner_class(name: str) -> type[Learner]:
    return importlib.import_module(f"{__package__}.{name.replace('-', '_')}").LEARNER
