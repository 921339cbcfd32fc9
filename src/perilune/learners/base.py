"""What every learner is: settings, and state that advances a round at a time."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from perilune.core.errors import InputError
from perilune.core.settings import Settings
from perilune.learners.policy import Policy
from perilune.sim.simulator import MAX_SLOTS, Simulator, Space

Figures = dict[str, float]  # about a round, for the log
MAX_WIDTH = 4096  # of a hidden layer


def check_limit(what: str, count: int, most: int) -> None:
    if count > most:
        raise InputError(f"{what} would be {count:,}; the limit is {most:,}.")


class LearnerSettings(Settings):
    """The `[learner]` table's keys that all learners share."""

    resets: ClassVar[dict[str, tuple[str, ...]]] = {}  # changing such a key drops these others
    uses_jax: ClassVar[bool] = True

    name: str
    steps: int | None = Field(None, ge=1, le=10**15)  # the budget: decisions, summed over slots,
    episodes: int | None = Field(None, ge=1, le=10**12)  # or else finished episodes
    slots: int = Field(1, ge=1, le=MAX_SLOTS)
    threads: int = Field(0, ge=0, le=1024)  # for the simulator; 0 for as many as pay off
    device: Literal["auto", "cpu", "gpu"] = "auto"  # for the networks
    validations: int = Field(8, ge=1, le=10_000)  # how often to try the policy and keep the best
    validation_episodes: int = Field(200, ge=1, le=1_000_000)

    @property
    def trains_policy(self) -> bool:
        return True

    @property
    def trains_model(self) -> bool:
        """A world model, whose predictions are scored."""
        return False

    @property
    def gains_from_gpu(self) -> bool:
        """Whether a GPU would finish this job sooner, start-up included."""
        return False

    def check_size(self, observation_space: Space) -> None:
        """Refuses a new run that is absurdly large. A stored run opens whatever its size."""

    @model_validator(mode="after")
    def _one_budget(self) -> Self:
        if (self.steps is None) == (self.episodes is None):
            raise ValueError("give either steps or episodes, not both.")
        return self


class Learner(ABC):
    """A state is a tree of named tuples, tuples and dicts with arrays for leaves.

    With the simulator's own state it is all that a run needs in order to go on.
    """

    whole_episodes: ClassVar[bool] = False  # if so, its simulator does not reset itself

    @abstractmethod
    def __init__(self, settings: Any, simulator: Simulator, seed: int) -> None: ...

    @abstractmethod
    def start(self) -> Any: ...

    @abstractmethod
    def advance(self, state: Any, index: int, progress: float) -> tuple[Any, int, Figures]:
        """Do round `index`, with `progress` of the budget spent, from 0 to 1.

        Returns the new state, the number of decisions taken, and its figures.
        """

    @abstractmethod
    def policy(self, state: Any) -> Policy: ...

    def progress(self, state: Any, spent: float) -> float:
        """The share of its work that is done, with this share of the budget spent."""
        return spent
