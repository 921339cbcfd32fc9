"""The `world-model` learner's settings. Reading them imports no JAX."""

from typing import Literal

from pydantic import Field

from perilune.learners.base import MAX_WIDTH, LearnerSettings, check_limit
from perilune.sim.simulator import Space

NAME = "world-model"
MAX_UPDATES = 10_000_000
MAX_STEPS, MAX_EPISODES = 20_000_000, 200_000  # every frame is kept, at a kilobyte or more


class WorldModelSettings(LearnerSettings):
    form: Literal["object", "general"] = "object"
    slots: int = Field(25, ge=1, le=256)  # real episodes in a round
    validations: Literal[0] = 0  # no real step is spent on picking a policy: the last is kept
    action_repeat: int = Field(3, ge=1, le=100)  # real steps in one of the model's

    # The first fit, on episodes of random actions. These numbers of updates are for 50 episodes.
    random_episodes: int = Field(50, ge=1, le=1_000_000)
    autoencoder_updates: int = Field(1200, ge=1, le=MAX_UPDATES)
    pose_updates: int = Field(2000, ge=1, le=MAX_UPDATES)  # for the object form only
    predictor_updates: int = Field(400, ge=1, le=MAX_UPDATES)
    channels: int = Field(32, ge=1, le=256)
    batch: int = Field(32, ge=2, le=1024)  # frames, or windows, in an update
    window: int = Field(32, ge=4, le=256)  # of the model's steps
    blind_share: float = Field(0.15, ge=0, le=1)  # of windows, whose later frames are hidden
    learning_rate: float = Field(0.02, gt=0)  # falls along a cosine
    predictor_learning_rate: float = Field(0.01, gt=0)
    weight_decay: float = Field(0.5, ge=0, le=10)  # the predictor's

    # Each later round: fly the policy, fit the predictor, and practise in imagination.
    round_steps: int = Field(8000, ge=1, le=1_000_000)  # real ones, at most
    round_updates: int = Field(160, ge=0, le=MAX_UPDATES)
    imagined_steps: int = Field(300_000, ge=0, le=10**10)  # with 0, only the model is trained
    width: int = Field(32, ge=1, le=MAX_WIDTH)  # of the policy
    policy_learning_rate: float = Field(0.015, gt=0)
    discount: float = Field(0.995, ge=0, le=1)  # for each of the model's steps
    entropy: float = Field(0.01, ge=0)
    slip_share: float = Field(0.04, ge=0, le=1)  # of real decisions, that are random
    hold_share: float = Field(0.15, ge=0, le=1)  # of those in stillness, that begin a hold

    @property
    def trains_model(self) -> bool:
        return True

    @property
    def trains_policy(self) -> bool:
        return self.imagined_steps > 0

    @property
    def gains_from_gpu(self) -> bool:
        return not self.trains_policy  # the fits do; practice takes many small calls

    def check_size(self, observation_space: Space) -> None:
        check_limit("A world model's steps", self.steps or 0, MAX_STEPS)
        check_limit("A world model's episodes", self.episodes or 0, MAX_EPISODES)
