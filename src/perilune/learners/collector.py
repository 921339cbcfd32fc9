"""A simulator as a network meets it: columns in, columns out, for ours and anyone's alike."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from gymnasium import spaces

from perilune.core.errors import DivergedError, InputError
from perilune.learners.holding import hold
from perilune.learners.network import Network
from perilune.learners.scaling import ActionDecoder, Scaler, feature_count, features
from perilune.learners.set_network import Architecture
from perilune.sim.records import Array
from perilune.sim.sets import SetBox
from perilune.sim.simulator import Simulator, Step


class Interface:
    def __init__(self, simulator: Simulator, held: int = 1, between: int | None = None) -> None:
        if between is not None and between not in simulator.action_space:
            raise InputError(f"learner.action_between is not in {simulator.action_space}.")
        self.simulator, self._held, self._between = simulator, held, between
        space = simulator.observation_space
        self.architecture = Architecture(space.members if isinstance(space, SetBox) else None)
        self.discrete = isinstance(simulator.action_space, spaces.Discrete)
        self.seen = feature_count(simulator.observation_space)  # the actor's inputs
        self.inputs = self.seen + simulator.critic_only  # the critic's
        self.outputs = feature_count(simulator.action_space)
        self.decode = ActionDecoder(simulator.action_space)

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
        step = hold(self.simulator, actions, self._held, self._between)
        step.check_finite()
        return step


class Rollout(NamedTuple):
    inputs: Array  # (features, horizon + 1, slots), unscaled; the critic's own rows come last
    samples: Array  # (outputs, horizon, slots)
    rewards: Array  # (horizon, slots), as are the next two
    ended: Array
    truncated: Array
    truncated_inputs: Array  # (features, truncations): the final observations, in time order


def collect(interface: Interface, scaler: Scaler, actor: Network, noise: Array) -> Rollout:
    """Fly a round in NumPy, which answers sooner than a call into JAX.

    `noise` is (outputs, horizon, slots), and becomes the samples.
    """
    _, horizon, slots = noise.shape
    inputs = np.empty((interface.inputs, horizon + 1, slots), np.float32)

    def act(time: int, observations: Array) -> Array:
        inputs[:, time] = interface.features(observations)
        noise[:, time] += interface.architecture(actor, scaler(inputs[: interface.seen, time]))
        return interface.decode(noise[:, time])

    results = fly_round(interface, act, horizon)
    inputs[:, horizon] = interface.observe()
    return Rollout(inputs, noise, *results)


def fly_round(
    interface: Interface, act: Callable[[int, Array], Array], horizon: int
) -> tuple[Array, Array, Array, Array]:
    """The last four parts of a `Rollout`, flown by `act(time, observations)`."""
    observations = interface.simulator.observe()
    rewards = np.empty((horizon, len(observations)), np.float32)
    terminated, truncated = np.empty((2, *rewards.shape), bool)
    finals = [observations[:0]]
    for time in range(horizon):
        step = interface.take(act(time, observations))
        observations, rewards[time], terminated[time], truncated[time], final = step
        if np.count_nonzero(step.truncated):
            finals.append(final[step.truncated])
    return rewards, terminated | truncated, truncated, interface.features(np.concatenate(finals))
