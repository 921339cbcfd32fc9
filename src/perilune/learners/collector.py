"""A simulator as a network meets it: columns in, columns out, for ours and anyone's alike."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from gymnasium import spaces

from perilune.core.errors import DivergedError, InputError
from perilune.learners.action_repeat import repeat_action
from perilune.learners.network import Network
from perilune.learners.scaling import ActionDecoder, Moments, Scaler, feature_count, features
from perilune.learners.set_network import Architecture
from perilune.sim.records import Array
from perilune.sim.sets import SetBox
from perilune.sim.simulator import Simulator, Step, float_type


class Adapter:
    def __init__(self, simulator: Simulator, repeat: int = 1, between: int | None = None) -> None:
        if between is not None and between not in simulator.action_space:
            raise InputError(f"learner.action_between is not in {simulator.action_space}.")
        self.simulator, self._repeat, self._between = simulator, repeat, between
        space = simulator.observation_space
        self.architecture = Architecture(space.members if isinstance(space, SetBox) else None)
        self.discrete = isinstance(simulator.action_space, spaces.Discrete)
        self.seen = feature_count(simulator.observation_space)  # the actor's inputs
        self.inputs = self.seen + simulator.critic_only  # the critic's
        self.outputs = feature_count(simulator.action_space)
        self.decode, self.dtype = ActionDecoder(simulator.action_space), float_type(space)

    def actor_scaler(self, inputs: Moments) -> Scaler:
        return inputs.scaler(self.seen, self.dtype)

    def critic_scaler(self, inputs: Moments) -> Scaler:
        return inputs.scaler(self.inputs, self.dtype)

    def features(self, observations: Array) -> Array:
        return features(self.simulator.observation_space, observations)

    def observe(self) -> Array:
        return self.features(self.simulator.observe())

    def step(self, samples: Array) -> tuple[Step, Array]:
        """Take the actions that these noisy outputs stand for. Also returns the new inputs."""
        step = self.take(self.decode(samples))
        return step, self.features(step.observation)

    def take(self, actions: Array) -> Step:
        if not self.discrete and not math.isfinite(actions.sum()):
            raise DivergedError("the policy's action is not finite")
        step = repeat_action(self.simulator, actions, self._repeat, self._between)
        step.check_finite()
        return step


class Rollout(NamedTuple):
    inputs: Array  # (features, horizon + 1, slots), unscaled; the critic's own rows come last
    samples: Array  # (outputs, horizon, slots)
    rewards: Array  # (horizon, slots), as are the next two
    ended: Array
    truncated: Array
    truncated_inputs: Array  # (features, truncations): the final observations, in time order


def collect(adapter: Adapter, scaler: Scaler, actor: Network, noise: Array) -> Rollout:
    """Fly a round in NumPy, which answers sooner than a call into JAX.

    `noise` is (outputs, horizon, slots), and becomes the samples.
    """
    _, horizon, slots = noise.shape
    inputs = np.empty((adapter.inputs, horizon + 1, slots), adapter.dtype)

    def act(time: int, observations: Array) -> Array:
        inputs[:, time] = adapter.features(observations)
        noise[:, time] += adapter.architecture(actor, scaler(inputs[: adapter.seen, time]))
        return adapter.decode(noise[:, time])

    results = fly_round(adapter, act, horizon)
    inputs[:, horizon] = adapter.observe()
    return Rollout(inputs, noise, *results)


def fly_round(
    adapter: Adapter, act: Callable[[int, Array], Array], horizon: int
) -> tuple[Array, Array, Array, Array]:
    """The last four parts of a `Rollout`, flown by `act(time, observations)`."""
    observations = adapter.simulator.observe()
    rewards = np.empty((horizon, len(observations)), np.float32)
    terminated, truncated = np.empty((2, *rewards.shape), bool)
    finals = [observations[:0]]
    for time in range(horizon):
        step = adapter.take(act(time, observations))
        observations, rewards[time], terminated[time], truncated[time], final = step
        if np.count_nonzero(step.truncated):
            finals.append(final[step.truncated])
    return rewards, terminated | truncated, truncated, adapter.features(np.concatenate(finals))
