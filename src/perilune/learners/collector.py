"""Flies a noisy policy for a round, in NumPy, which answers sooner than a call into JAX."""

from typing import NamedTuple

import numpy as np

from perilune.core.errors import DivergedError
from perilune.core.records import Array
from perilune.core.simulator import Simulator
from perilune.learners.network import Network, forward
from perilune.learners.scaling import ActionDecoder, Scaler, feature_count, features


class Rollout(NamedTuple):
    inputs: Array  # (features, horizon + 1, slots), unscaled; the critic's own rows come last
    samples: Array  # (outputs, horizon, slots)
    rewards: Array  # (horizon, slots), as are the next two
    ended: Array
    truncated: Array
    truncated_inputs: Array  # (features, truncations): the final observations, in time order


def collect(simulator: Simulator, scaler: Scaler, actor: Network, noise: Array) -> Rollout:
    """`noise` is (outputs, horizon, slots), and becomes the samples."""
    _, horizon, slots = noise.shape
    space, decode = simulator.observation_space, ActionDecoder(simulator.action_space)
    seen = feature_count(space)
    inputs = np.empty((seen + simulator.critic_only, horizon + 1, slots), np.float32)
    rewards = np.empty((horizon, slots), np.float32)
    terminated, truncated = np.empty((2, horizon, slots), bool)
    finals = [simulator.observe()[:0]]

    inputs[:, 0] = features(space, simulator.observe())
    for time in range(horizon):
        noise[:, time] += forward(actor, scaler(inputs[:seen, time]))
        step = simulator.step(decode(noise[:, time]))
        inputs[:, time + 1] = features(space, step.observation)
        rewards[time], terminated[time], truncated[time] = step[1:4]
        if np.count_nonzero(step.truncated):
            finals.append(step.final_observation[step.truncated])
        if not np.isfinite(inputs[:, time + 1].sum() + rewards[time].sum()):
            raise DivergedError("the environment gave an observation or reward that is not finite")
    final_inputs = features(space, np.concatenate(finals))
    return Rollout(inputs, noise, rewards, terminated | truncated, truncated, final_inputs)
