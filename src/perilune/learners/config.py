"""Each learner's name and settings. Reading them imports no JAX."""

import pkgutil
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import Field, PositiveInt, model_validator

from perilune.learners.base import MAX_WIDTH, Learner, LearnerSettings, check_limit
from perilune.learners.scaling import feature_count
from perilune.learners.world_model import config as world_model
from perilune.sim.sets import SetBox
from perilune.sim.simulator import MAX_SLOTS, Space

MAX_ROUND_STEPS = 1 << 24
MAX_VALUES = 1_000_000_000  # 4 GB, of which a round makes a few copies
HIGHEST_RISING_DISCOUNT = 0.99999  # 1 / (1 - discount) is infinite at 1
# In samples × hidden weights: enough to repay a GPU's start-up, and each call to it.
GPU_RUN_WORK, GPU_MINIBATCH_WORK = 5e11, 1e8


class PPOSettings(LearnerSettings):
    slots: int = Field(256, ge=1, le=MAX_SLOTS)
    horizon: int = Field(64, ge=1)  # decisions of each slot in a round
    decision_steps: int = Field(1, ge=1, le=1000)  # of the mission, for each decision in training
    action_between: int | None = None  # taken in those steps; otherwise the decision is repeated
    epochs: int = Field(3, ge=1, le=1000)
    minibatch: int = Field(2048, ge=1)  # a round is cut into equal parts of about this size
    width: int = Field(32, ge=1, le=MAX_WIDTH)
    critic_width: int = Field(64, ge=1, le=MAX_WIDTH)
    depth: int = Field(2, ge=1, le=16)  # hidden layers
    learning_rate: float = Field(0.02, gt=0)  # falls to zero along a cosine
    critic_learning_rate: float = Field(0.02, gt=0)
    discount: float = Field(0.995, ge=0, le=1)
    first_discount: float | None = Field(None, ge=0, le=1)  # rises to `discount` in half the budget
    gae_lambda: float = Field(0.95, ge=0, le=1)
    clip: float = Field(0.2, gt=0)
    # The inputs' scale is learned in this first share of the budget. Later, when the learning rate
    # has fallen, a precise policy could no longer follow its drift.
    scaling_share: float = Field(0.3, gt=0, le=1)
    return_memory: int | None = Field(None, ge=1)  # rounds over which the critic's scale is taken
    entropy: float = Field(0.01, ge=0)  # the bonus for discrete actions; falls to zero
    noise: float = Field(0.6, gt=0)  # on continuous actions, as a share of half their range,
    final_noise: float = Field(0.15, gt=0)  # falling geometrically to this

    @property
    def minibatches(self) -> int:
        return max(1, round(self.slots * self.horizon / self.minibatch))

    def discount_at(self, progress: float) -> float:
        """The effective horizon, 1 / (1 - discount), grows geometrically."""
        risen, last = 2 * progress, min(self.discount, HIGHEST_RISING_DISCOUNT)
        if self.first_discount is None or self.first_discount > last or risen >= 1:
            return self.discount
        return 1 - (1 - self.first_discount) ** (1 - risen) * (1 - last) ** risen

    @property
    def gains_from_gpu(self) -> bool:
        weights = (self.depth - 1) * (self.width**2 + self.critic_width**2)
        whole = (self.steps or 0) * self.epochs * weights
        return whole >= GPU_RUN_WORK and self.minibatch * weights >= GPU_MINIBATCH_WORK

    def check_size(self, observation_space: Space) -> None:
        steps, inputs = self.slots * self.horizon, feature_count(observation_space)
        units = self.depth * (self.width + self.critic_width)
        if isinstance(observation_space, SetBox):
            units *= observation_space.members.count_in(inputs)
        columns = max(steps // self.minibatches, self.slots)
        updates = self.epochs * self.minibatches
        check_limit("learner.slots × horizon × the observed values", steps * inputs, MAX_VALUES)
        check_limit("learner.minibatch or slots × the hidden units", columns * units, MAX_VALUES)
        check_limit("learner.epochs × a round's minibatches", updates, MAX_ROUND_STEPS)

    @model_validator(mode="after")
    def _round_fits(self) -> Self:
        if self.slots * self.horizon > MAX_ROUND_STEPS:
            raise ValueError(
                f"slots × horizon is {self.slots * self.horizon:,}; "
                f"the limit is {MAX_ROUND_STEPS:,}."
            )
        return self


class QTableSettings(LearnerSettings):
    uses_jax: ClassVar = False

    device: Literal["auto", "cpu"] = "auto"
    learning_rate: float = Field(0.2, gt=0, le=1)
    discount: float = Field(0.99, ge=0, le=1)
    epsilon: float = Field(1.0, ge=0, le=1)  # the share of random actions, falling linearly
    final_epsilon: float = Field(0.0, ge=0, le=1)
    round_steps: int = Field(5000, ge=1, le=MAX_ROUND_STEPS)
    # The grid, with a value for each element of the observation. What is not given is chosen.
    low: list[float] | None = None
    high: list[float] | None = None
    cells: PositiveInt | list[PositiveInt] | None = None


Width = Annotated[int, Field(ge=1, le=MAX_WIDTH)]
CLASSIC = {
    "widths": (512, 256),
    "learning_rate": 5e-4,
    "final_learning_rate": 5e-4,
    "actor_share": 1.0,
    "discount": 0.9,
    "replay": 1,
    "batch": 1,
    "return_steps": 1,
    "entropy": 0.0,
    "normalise": False,
}


class ActorCriticSettings(LearnerSettings):
    resets: ClassVar = {"classic": tuple(CLASSIC)}

    classic: bool = False  # changes the defaults below to those of `CLASSIC`
    slots: Literal[1] = 1
    widths: tuple[Width, Width] = (64, 64)
    learning_rate: float = Field(1e-3, gt=0)  # falls along a cosine to the next
    final_learning_rate: float = Field(1e-4, ge=0)
    actor_share: float = Field(0.3, gt=0)  # the actor's learning rate, as a share of the critic's
    discount: float = Field(0.995, ge=0, le=1)
    replay: int = Field(20_000, ge=1)  # transitions kept
    batch: int = Field(64, ge=1, le=65_536)  # transitions in each update, the newest among them
    return_steps: int = Field(3, ge=1, le=1000)
    clip: float = Field(1.0, gt=0)
    entropy: float = Field(0.015, ge=0)
    noise: float = Field(0.3, gt=0)  # on continuous actions, as a share of half their range
    normalise: bool = True  # observations, rewards, errors, and the critic's layers

    @model_validator(mode="before")
    @classmethod
    def _classic_defaults(cls, given: dict[str, Any]) -> dict[str, Any]:
        return CLASSIC | given if given.get("classic") is True else given

    @model_validator(mode="after")
    def _returns_fit(self) -> Self:
        if self.return_steps > self.replay:
            raise ValueError("return_steps cannot be more than replay.")
        return self


class LearnerSpec(NamedTuple):
    summary: str
    place: str  # of its class, as module:name
    settings: type[LearnerSettings]
    defaults: dict[str, Any]  # the budget
    outside_defaults: dict[str, Any]  # for Gymnasium environments, whose steps cost far more

    def load(self) -> type[Learner]:
        return pkgutil.resolve_name(self.place)


FEW_VALIDATIONS = {"validation_episodes": 10}
LEARNERS = {
    "ppo": LearnerSpec(
        "Proximal policy optimisation, for discrete and continuous actions.",
        "perilune.learners.ppo:PPO",
        PPOSettings,
        {"steps": 6_000_000},
        {
            "steps": 300_000,
            "slots": 16,
            "minibatch": 256,
            "epochs": 6,
            "width": 64,
            "discount": 0.99,
            "learning_rate": 0.01,
            "critic_learning_rate": 0.01,
            **FEW_VALIDATIONS,
        },
    ),
    "actor-critic": LearnerSpec(
        "An actor and a critic, updated after every step of one environment.",
        "perilune.learners.actor_critic:ActorCritic",
        ActorCriticSettings,
        {"steps": 100_000, "validations": 20},
        {"steps": 100_000, "validations": 20, **FEW_VALIDATIONS},
    ),
    "q-table": LearnerSpec(
        "Tabular Q-learning on a grid over the observation, for discrete actions.",
        "perilune.learners.q_table:QTable",
        QTableSettings,
        {"steps": 5_000_000, "validations": 50},
        {"steps": 500_000, "validations": 20, **FEW_VALIDATIONS},
    ),
    world_model.NAME: LearnerSpec(
        "Learns a model of the world from frames, and a policy inside that model.",
        "perilune.learners.world_model.learner:WorldModelLearner",
        world_model.WorldModelSettings,
        {"steps": 100_000},
        {"steps": 100_000},
    ),
}
DEFAULT_LEARNER = "ppo"
