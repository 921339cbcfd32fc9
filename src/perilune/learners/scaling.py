"""Between an environment's own numbers and the ones that suit a network."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import DTypeLike

from perilune.sim.records import Array
from perilune.sim.simulator import Space, float_type

CLIP = 8.0  # standard deviations
MIN_STD = 1e-6
ROUNDING_STEPS = 8  # a value that varies by no more steps of its type than this is constant
SAMPLES_TO_BE_CONSTANT = 2000
# Environments write the largest number of a type, or thereabouts, for a bound that is not there.
UNBOUNDED, UNBOUNDED_INTEGER = 1e30, 2**31 - 1


class Moments(NamedTuple):
    """The running mean and variance of each row, in float64."""

    total: Array  # of samples
    mean: Array
    variance: Array

    @classmethod
    def empty(cls, size: int) -> "Moments":
        return cls(np.zeros(()), np.zeros((size, 1)), np.ones((size, 1)))

    @classmethod
    def of_box(cls, box: spaces.Box) -> "Moments":
        """As if values were spread evenly between its bounds."""
        low, high = box.low.astype(float)[:, None], box.high.astype(float)[:, None]
        return cls(np.ones(()), (low + high) / 2, np.square(high - low) / 12)

    def including(self, columns: Array) -> "Moments":
        """Chan's merge, whose terms are all positive, so the variance cannot go below zero."""
        total = self.total + columns.shape[1]
        share = columns.shape[1] / total
        mean = columns.mean(axis=1, keepdims=True, dtype=float)
        spread = np.square(columns - mean).mean(axis=1, keepdims=True)
        shift = mean - self.mean
        variance = (1 - share) * (self.variance + share * shift**2) + share * spread
        return Moments(np.asarray(total), self.mean + share * shift, variance)

    def scaler(self, rows: int | None = None, dtype: DTypeLike = np.float32) -> "Scaler":
        """For values of this type. The mean keeps it, so that a large offset costs no precision."""
        mean, std = self.mean[:rows], np.sqrt(self.variance[:rows])
        size = np.maximum(abs(mean), 1)
        # An input that never varies would otherwise be magnified a millionfold once it does.
        rounding = np.maximum(ROUNDING_STEPS * np.finfo(dtype).eps * size, MIN_STD)
        constant = (std <= rounding) & (self.total >= SAMPLES_TO_BE_CONSTANT)
        gain = 1 / np.where(constant, size, np.maximum(std, MIN_STD))
        limit = np.array(CLIP if self.total else np.finfo(np.float32).max, np.float32)
        return Scaler(mean.astype(dtype), gain.astype(np.float32), limit)


class Scaler(NamedTuple):
    mean: Any
    gain: Any
    limit: Any

    def __call__(self, columns: Any, xp: Any = np) -> Any:
        """Scaled and clipped, as a network's inputs."""
        return xp.minimum(xp.maximum(self.scaled(columns), -self.limit), self.limit)

    def scaled(self, columns: Any) -> Any:
        return (columns - self.mean) * self.gain

    def unscaled(self, columns: Any) -> Any:
        return columns / self.gain + self.mean

    def after_centring(self) -> "Scaler":
        """For columns that are already less the mean, as they must be before a cast to float32."""
        return self._replace(mean=np.float32(0))


def feature_count(space: Space) -> int:
    """A network's inputs for an observation space, or its outputs for an action space."""
    return int(spaces.flatdim(space))


def features(space: Space, observations: Array) -> Array:
    """Flat observations, a row each, as a network's columns. A discrete one becomes one-hot."""
    if isinstance(space, spaces.Discrete):
        choices = np.arange(space.start, space.start + space.n)[:, None]
        return (choices == observations[:, 0]).astype(np.float32)
    return observations.T


class ActionDecoder:
    """A network's outputs as actions: the highest score, or ±1 stretched over a box's bounds.

    An element that lacks a bound is not stretched, and one of a box of integers is rounded.
    """

    def __init__(self, space: Space) -> None:
        self.space = space
        if isinstance(space, spaces.Box):
            self.is_whole = not np.issubdtype(space.dtype, np.floating)
            self.low = space.low.ravel().astype(float_type(space))
            self.high = space.high.ravel().astype(float_type(space))
            unbounded = UNBOUNDED_INTEGER if self.is_whole else UNBOUNDED
            bounded = (-unbounded < self.low) & (self.high < unbounded)
            low, high = np.where(bounded, self.low, -1) / 2, np.where(bounded, self.high, 1) / 2
            self.middle, self.half_range = np.clip(high + low, self.low, self.high), high - low

    def __call__(self, outputs: Any, xp: Any = np) -> Any:
        if isinstance(self.space, spaces.Discrete):
            return outputs.argmax(axis=0) + self.space.start
        stretched = self.middle + self.half_range * outputs.T
        actions = xp.minimum(xp.maximum(stretched, self.low), self.high)
        actions = xp.rint(actions) if self.is_whole else actions
        return actions.astype(self.space.dtype).reshape(-1, *self.space.shape)

    def encoded(self, actions: Array) -> Array:
        """A box's actions, a row each, as the outputs that give them."""
        centred = actions.reshape(len(actions), -1).clip(self.low, self.high) - self.middle
        return (centred / np.where(self.half_range, self.half_range, 1)).T
