"""Trained policies. They run in NumPy, and are stored as plain arrays."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Self, cast

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from perilune.core.errors import InputError
from perilune.core.records import Array
from perilune.core.sets import Members, SetBox
from perilune.core.simulator import Space
from perilune.learners.grid import Grid, cell_of
from perilune.learners.network import ACTIVATIONS, Layer, Network, forward, to_numpy
from perilune.learners.scaling import ActionDecoder, Scaler, features
from perilune.learners.set_network import set_forward

Arrays = Mapping[str, Array]
SET_BATCH = 128  # observations at a time, so that the members' layers stay in the cache


class Policy(ABC):
    """Raw observations in, deterministic actions out, ready for `env.step`."""

    kind: ClassVar[str]

    def __init__(self, observation_space: Space, action_space: Space) -> None:
        self.observation_space, self.action_space = observation_space, action_space

    def __call__(self, observation: ArrayLike) -> Any:
        """The action for one observation, or the actions for a batch of them."""
        given, shape = _numbers(observation), self.observation_space.shape or ()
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
        actions = self.act(given.reshape(-1, int(np.prod(shape))))
        return actions[0] if given.shape == shape else actions

    def for_spaces(self, observation_space: Space, action_space: Space) -> "Policy | None":
        """This policy as it flies in these spaces, if it can."""
        same_size = spaces.flatdim(observation_space) == spaces.flatdim(self.observation_space)
        return self if same_size and action_space == self.action_space else None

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
        self,
        observation_space: Space,
        action_space: Space,
        scaler: Scaler,
        network: Network,
        activation: str = "tanh",
    ) -> None:
        super().__init__(observation_space, action_space)
        self.scaler, self.network = scaler, to_numpy(network, np.float64)
        self.activation = activation
        self._decode = ActionDecoder(action_space)

    def outputs(self, inputs: Array) -> Array:
        return forward(self.network, self.scaler(inputs), np, ACTIVATIONS[self.activation])

    def act(self, observations: Array) -> Array:
        return self._decode(self.outputs(features(self.observation_space, observations)))

    def _weights(self) -> dict[str, Array]:
        activation = np.frombuffer(self.activation.encode(), np.uint8)
        return _network_arrays(self.scaler, self.network) | {"activation": activation}

    @classmethod
    def _from_weights(cls, observation_space: Space, action_space: Space, saved: Arrays) -> Self:
        activation = saved["activation"].tobytes().decode()
        return cls(observation_space, action_space, *_network(saved), activation)


class SetPolicy(Policy):
    """A network over a set. It takes an observation with any number of members."""

    kind = "set"

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        scaler: Scaler,
        network: Network,
        members: Members,
    ) -> None:
        super().__init__(observation_space, action_space)
        self.scaler, self.network, self.members = scaler, to_numpy(network, np.float64), members
        self._by_count = {members.count_in(len(scaler.mean)): self}
        self._decode = ActionDecoder(action_space)

    def __call__(self, observation: ArrayLike) -> Any:
        given = _numbers(observation)
        size = given.shape[-1] if given.ndim else 0
        count, rest = divmod(size - self.members.start, self.members.width)
        return Policy.__call__(self if count < 1 or rest else self._for(count), given)

    def for_spaces(self, observation_space: Space, action_space: Space) -> Policy | None:
        if not isinstance(observation_space, SetBox) or observation_space.members != self.members:
            return None
        fitted = self._for(self.members.count_in(observation_space.shape[0]))
        return Policy.for_spaces(fitted, observation_space, action_space)

    def _for(self, count: int) -> "SetPolicy":
        if count not in self._by_count:
            self._by_count[count] = self._resized(count)
        return self._by_count[count]

    def _resized(self, count: int) -> "SetPolicy":
        _, start, width, choices = self.members
        rows = np.r_[:start, np.tile(np.arange(start, start + width), count)]
        mean, gain, limit = self.scaler
        seen = cast(spaces.Box, self.observation_space)
        actions = self.action_space
        if choices:
            actions = spaces.Discrete(len(self.network[-1].bias) + choices * (count - 1))
        seen = spaces.Box(seen.low[rows], seen.high[rows])
        scaler = Scaler(mean[rows], gain[rows], limit)
        return SetPolicy(seen, actions, scaler, self.network, self.members)

    def outputs(self, inputs: Array) -> Array:
        return set_forward(self.members, self.network, self.scaler(inputs))

    def act(self, observations: Array) -> Array:
        parts = np.array_split(observations, -(-len(observations) // SET_BATCH) or 1)
        return np.concatenate([self._decode(self.outputs(part.T)) for part in parts])

    def _weights(self) -> dict[str, Array]:
        return _network_arrays(self.scaler, self.network) | {"members": np.array(self.members)}

    @classmethod
    def _from_weights(cls, observation_space: Space, action_space: Space, saved: Arrays) -> Self:
        members = Members(*saved["members"].tolist())
        return cls(observation_space, action_space, *_network(saved), members)


class TablePolicy(Policy):
    """The best action in the observation's cell; in an unvisited cell, the first."""

    kind = "table"

    def __init__(
        self, observation_space: Space, action_space: Space, grid: Grid, cells: Array, values: Array
    ) -> None:
        super().__init__(observation_space, action_space)
        order = cells.argsort()
        self.grid, self.cells, self.values = grid, cells[order], values[order]
        self._decode = ActionDecoder(action_space)

    def act(self, observations: Array) -> Array:
        wanted = cell_of(self.grid, observations.T.astype(float))
        rows = np.minimum(self.cells.searchsorted(wanted), len(self.cells) - 1)
        return self._decode(self.values[rows].T * (self.cells[rows] == wanted))

    def _weights(self) -> dict[str, Array]:
        grid = {f"grid.{field}": array for field, array in self.grid._asdict().items()}
        return grid | {"cells": self.cells, "values": self.values}

    @classmethod
    def _from_weights(cls, observation_space: Space, action_space: Space, saved: Arrays) -> Self:
        grid = Grid(**under("grid", saved))
        return cls(observation_space, action_space, grid, saved["cells"], saved["values"])


def under(prefix: str, arrays: Arrays) -> dict[str, Array]:
    """The arrays whose names start with `prefix` and a dot, by the rest of their names."""
    start = f"{prefix}."
    return {name.removeprefix(start): arrays[name] for name in arrays if name.startswith(start)}


def _numbers(observation: ArrayLike) -> Array:
    try:
        return np.asarray(observation, np.float32)
    except (TypeError, ValueError):
        raise InputError("An observation must be an array of numbers.") from None


def _network_arrays(scaler: Scaler, network: Network) -> dict[str, Array]:
    arrays = scaler._asdict()
    for index, layer in enumerate(to_numpy(network)):
        arrays |= {f"weight.{index}": layer.weight, f"bias.{index}": layer.bias}
    return arrays


def _network(saved: Arrays) -> tuple[Scaler, Network]:
    depth = len(under("weight", saved))
    network = tuple(Layer(saved[f"weight.{i}"], saved[f"bias.{i}"]) for i in range(depth))
    return Scaler(*(saved[field] for field in Scaler._fields)), network


def _space_arrays(name: str, space: Space) -> dict[str, Array]:
    if isinstance(space, spaces.Discrete):
        return {f"{name}.choices": np.array(space.n), f"{name}.start": np.array(space.start)}
    return {f"{name}.low": space.low, f"{name}.high": space.high}


def _space(saved: Arrays) -> Space:
    if "choices" in saved:
        return spaces.Discrete(saved["choices"].item(), start=saved["start"].item())
    return spaces.Box(saved["low"], saved["high"], dtype=saved["low"].dtype.type)
