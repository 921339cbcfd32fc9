"""Trained policies. They run in NumPy, and are stored as plain arrays."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from perilune.core.errors import InputError
from perilune.core.records import Array
from perilune.core.simulator import Space
from perilune.learners.network import Layer, Network, forward, to_numpy
from perilune.learners.scaling import ActionDecoder, Scaler, features

Arrays = Mapping[str, Array]


class Policy(ABC):
    """Raw observations in, deterministic actions out, ready for `env.step`."""

    kind: ClassVar[str]

    def __init__(self, observation_space: Space, action_space: Space) -> None:
        self.observation_space, self.action_space = observation_space, action_space

    def __call__(self, observation: ArrayLike) -> Any:
        """The action for one observation, or the actions for a batch of them."""
        try:
            given, shape = np.asarray(observation, np.float32), self.observation_space.shape or ()
        except (TypeError, ValueError):
            raise InputError("An observation must be an array of numbers.") from None
        if shape not in (given.shape, given.shape[1:]):
            raise InputError(
                f"Give an observation of shape {shape}, or a batch of them, not {given.shape}."
            )
        if np.isnan(given).any():
            raise InputError("The observation holds a NaN.")
        actions = self.act(given.reshape(-1, int(np.prod(shape))))
        return actions[0] if given.shape == shape else actions

    @abstractmethod
    def act(self, observations: Array) -> Array:
        """Actions for flat float32 observations, a row each, with no checks."""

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

    @staticmethod
    def from_arrays(saved: Arrays) -> "Policy":
        for kind in Policy.__subclasses__():
            if weights := under(kind.kind, saved):
                both = (_space(under(name, saved)) for name in ("observation", "action"))
                return kind._from_weights(*both, weights)  # type: ignore[call-arg, arg-type]
        raise KeyError("network")


class NetworkPolicy(Policy):
    """Computes in float64, so that an action does not depend on the size of the batch."""

    kind = "network"

    def __init__(
        self, observation_space: Space, action_space: Space, scaler: Scaler, network: Network
    ) -> None:
        super().__init__(observation_space, action_space)
        self.scaler, self.network = scaler, to_numpy(network, np.float64)
        self._decode = ActionDecoder(action_space)

    def act(self, observations: Array) -> Array:
        inputs = self.scaler(features(self.observation_space, observations))
        return self._decode(forward(self.network, inputs))

    def _weights(self) -> dict[str, Array]:
        weights = self.scaler._asdict()
        for index, layer in enumerate(to_numpy(self.network)):
            weights |= {f"weight.{index}": layer.weight, f"bias.{index}": layer.bias}
        return weights

    @classmethod
    def _from_weights(cls, observation_space: Space, action_space: Space, saved: Arrays) -> Self:
        depth = len(under("weight", saved))
        network = tuple(Layer(saved[f"weight.{i}"], saved[f"bias.{i}"]) for i in range(depth))
        return cls(observation_space, action_space, Scaler(saved["mean"], saved["gain"]), network)


def under(prefix: str, arrays: Arrays) -> dict[str, Array]:
    """The arrays whose names start with `prefix` and a dot, by the rest of their names."""
    start = f"{prefix}."
    return {name.removeprefix(start): arrays[name] for name in arrays if name.startswith(start)}


def _space_arrays(name: str, space: Space) -> dict[str, Array]:
    if isinstance(space, spaces.Discrete):
        return {f"{name}.choices": np.array(space.n), f"{name}.start": np.array(space.start)}
    return {f"{name}.low": space.low, f"{name}.high": space.high}


def _space(saved: Arrays) -> Space:
    if "choices" in saved:
        return spaces.Discrete(saved["choices"].item(), start=saved["start"].item())
    return spaces.Box(saved["low"], saved["high"], dtype=saved["low"].dtype.type)
