"""What every trained policy is. It runs in NumPy, and is stored as plain arrays."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, DTypeLike

from perilune.core.errors import InputError
from perilune.sim.controller import Controller, Names
from perilune.sim.records import Array
from perilune.sim.simulator import Space, float_type

Arrays = Mapping[str, Array]
NO_POLICY = "This run trained a world model and no policy. Try: perilune predict RUN"


class Policy(Controller):
    """Raw observations in, deterministic actions out, ready for `env.step`."""

    kind: ClassVar[str]
    names = Names()  # of a stored one

    def __init__(self, observation_space: Space, action_space: Space) -> None:
        self.observation_space, self.action_space = observation_space, action_space

    def __call__(self, observation: ArrayLike) -> Any:
        """The action for one observation, or the actions for a batch of them."""
        given = as_numbers(observation, float_type(self.observation_space))
        shape = self.observation_space.shape or ()
        if shape not in (given.shape, given.shape[1:]):
            raise InputError(
                f"Give an observation of shape {shape}, or a batch of them, not {given.shape}."
            )
        if not np.isfinite(given).all():
            raise InputError("The observation holds a number that is not finite.")
        space = self.observation_space
        if (
            isinstance(space, spaces.Discrete)
            and not np.isin(given - space.start, np.arange(space.n)).all()
        ):
            raise InputError(f"The observation {observation!s} is not in {space}.")
        actions = self.actions(given.reshape(-1, int(np.prod(shape))))
        return actions[0] if given.shape == shape else actions

    def for_spaces(self, observation_space: Space, action_space: Space) -> "Policy | None":
        """This policy as it flies in these spaces, if it can."""
        same_size = spaces.flatdim(observation_space) == spaces.flatdim(self.observation_space)
        return self if same_size and action_space == self.action_space else None

    def act(self, observations: Array, memory: Any) -> tuple[Array, Any]:
        return self.actions(observations), None

    @abstractmethod
    def actions(self, observations: Array) -> Array:
        """For flat float32 observations, a row each, with no checks."""

    @abstractmethod
    def _weights(self) -> dict[str, Array]: ...

    @classmethod
    @abstractmethod
    def _from_weights(
        cls, observation_space: Space, action_space: Space, saved: Arrays
    ) -> Self: ...

    def to_arrays(self) -> dict[str, Array]:
        return {
            **_space_arrays("observation", self.observation_space),
            **_space_arrays("action", self.action_space),
            **{f"{self.kind}.{name}": array for name, array in self._weights().items()},
        }

    @classmethod
    def from_arrays(cls, saved: Arrays) -> Self:
        observations, actions = (_space(under(name, saved)) for name in ("observation", "action"))
        return cls._from_weights(observations, actions, under(cls.kind, saved))


def under(prefix: str, arrays: Arrays) -> dict[str, Array]:
    """The arrays whose names start with `prefix` and a dot, by the rest of their names."""
    start = f"{prefix}."
    return {name.removeprefix(start): arrays[name] for name in arrays if name.startswith(start)}


def as_numbers(observation: ArrayLike, dtype: DTypeLike = np.float32) -> Array:
    try:
        return np.asarray(observation, dtype)
    except (TypeError, ValueError):
        raise InputError("An observation must be an array of numbers.") from None


def _space_arrays(name: str, space: Space) -> dict[str, Array]:
    if isinstance(space, spaces.Discrete):
        return {f"{name}.choices": np.array(space.n), f"{name}.start": np.array(space.start)}
    return {f"{name}.low": space.low, f"{name}.high": space.high}


def _space(saved: Arrays) -> Space:
    if "choices" in saved:
        return spaces.Discrete(saved["choices"].item(), start=saved["start"].item())
    return spaces.Box(saved["low"], saved["high"], dtype=saved["low"].dtype.type)
