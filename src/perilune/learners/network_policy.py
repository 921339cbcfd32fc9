"""Policies that are networks."""

from collections.abc import Callable
from typing import Any, Self, cast

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from perilune.learners.network import ACTIVATIONS, Layer, Network, forward, to_numpy
from perilune.learners.policy import Arrays, Policy, as_numbers, under
from perilune.learners.scaling import ActionDecoder, Scaler, features
from perilune.learners.set_network import set_forward
from perilune.sim.records import Array
from perilune.sim.sets import Members, SetBox
from perilune.sim.simulator import Space

BATCH, SET_BATCH = 2048, 128  # observations at a time, so that the layers stay in the cache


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

    def actions(self, observations: Array) -> Array:
        return _in_parts(self._act, observations, BATCH)

    def _act(self, observations: Array) -> Array:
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
        given = as_numbers(observation)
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

    def actions(self, observations: Array) -> Array:
        return _in_parts(lambda part: self._decode(self.outputs(part.T)), observations, SET_BATCH)

    def _weights(self) -> dict[str, Array]:
        return _network_arrays(self.scaler, self.network) | {"members": np.array(self.members)}

    @classmethod
    def _from_weights(cls, observation_space: Space, action_space: Space, saved: Arrays) -> Self:
        members = Members(*saved["members"].tolist())
        return cls(observation_space, action_space, *_network(saved), members)


def _in_parts(act: Callable[[Array], Array], observations: Array, size: int) -> Array:
    if len(observations) <= size:
        return act(observations)
    parts = np.array_split(observations, -(-len(observations) // size))
    return np.concatenate([act(part) for part in parts])


def _network_arrays(scaler: Scaler, network: Network) -> dict[str, Array]:
    arrays = scaler._asdict()
    for index, layer in enumerate(to_numpy(network)):
        arrays |= {f"weight.{index}": layer.weight, f"bias.{index}": layer.bias}
    return arrays


def _network(saved: Arrays) -> tuple[Scaler, Network]:
    depth = len(under("weight", saved))
    network = tuple(Layer(saved[f"weight.{i}"], saved[f"bias.{i}"]) for i in range(depth))
    return Scaler(*(saved[field] for field in Scaler._fields)), network
