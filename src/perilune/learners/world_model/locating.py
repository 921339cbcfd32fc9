"""Finding the moving object in frames, with no learning: by its motion, or by its colour."""

from typing import NamedTuple

import numpy as np

from perilune.core.errors import InputError
from perilune.learners.world_model.recording import Recording
from perilune.sim.drawing.frames import SIDE_PX
from perilune.sim.records import Array

REACH_PX = 7.0  # how far from its middle an object may extend
LEAST_SHARE = 0.2  # of its usual area: with less in the picture, the object counts as gone
FAINT, LOST = 0.05, 0.3  # shares of the object's usual tint in a pixel, and in all
TINT_FRAMES = 200  # from which a tint is estimated
COLOUR_VARIANCE = 100  # in bytes squared, added to the backdrop's, which may have one colour
TINT_BLUR_SHARE = 0.5
_APART = np.abs(np.arange(SIDE_PX)[:, None] - np.arange(SIDE_PX)) / REACH_PX


def _blobs(weights: Array, blur_share: float) -> tuple[Array, Array]:
    """The centroid (x, y) and the weight of what lies within reach of each picture's peak.

    To find the peak, the weights are blurred over this share of the reach.
    """
    tent = np.maximum(1 - _APART / blur_share, 0).astype(np.float32)
    y, x = np.divmod((tent @ weights @ tent).reshape(len(weights), -1).argmax(1), SIDE_PX)
    weights *= (_APART[y] <= 1)[:, :, None] & (_APART[x] <= 1)[:, None]
    totals, centres_px = weights.sum(axis=(1, 2)), np.arange(SIDE_PX) + 0.5
    sums = np.column_stack([weights.sum(axis=1) @ centres_px, weights.sum(axis=2) @ centres_px])
    return sums / (totals[:, None] + 1e-9), totals


class Sightings(NamedTuple):
    """Roughly where something moves in each recorded frame, from its difference to the backdrop."""

    places_px: Array  # (frames, 2)
    amounts: Array

    @classmethod
    def of(cls, seen: Recording, most: int | None = None) -> "Sightings":
        def sight(indices: Array) -> Array:
            moved = moving(seen.frames(indices), seen.backdrops_of(indices))
            return np.column_stack(_blobs(moved, 1.0))

        rows = seen.mapped(sight, most).astype(np.float32)
        if not rows[:, 2].any():
            raise InputError("Nothing moves in the recorded frames, so there is nothing to learn.")
        return cls(rows[:, :2], rows[:, 2] / np.median(rows[rows[:, 2] > 0, 2]))

    @property
    def visible(self) -> Array:
        return self.amounts > LEAST_SHARE


def moving(frames: Array, backdrops: Array) -> Array:
    """For each pixel, how far it is from the backdrop's, from 0 to 1."""
    gaps = np.maximum(frames, backdrops) - np.minimum(frames, backdrops)
    return np.maximum(np.maximum(gaps[..., 0], gaps[..., 1]), gaps[..., 2]) / np.float32(255)


class Locator(NamedTuple):
    """Finds the centroid of the pixels that have the object's tint."""

    tint: Array
    peak: float = 1.0
    usual_mass: float = 0.0

    @classmethod
    def of(cls, seen: Recording, tint: tuple[float, float, float] | None) -> "Locator":
        """Without a `tint`, take what sets the moving pixels' colour apart from the rest."""
        some = np.linspace(0, seen.size - 1, TINT_FRAMES).astype(int)
        frames, backdrops = seen.frames(some), seen.backdrops_of(some)
        moved = moving(frames, backdrops)
        colour = np.median(frames[moved >= np.median(moved.max(axis=(1, 2))) / 2], axis=0)
        still = backdrops[:, ::4, ::4].reshape(-1, 3)
        contrast = colour - np.median(still, axis=0)
        estimate = np.linalg.solve(np.cov(still.T) + COLOUR_VARIANCE * np.eye(3), contrast)
        weights = np.array(estimate if tint is None else tint, np.float32)
        locator = cls(weights, float(weights @ contrast))
        return locator._replace(usual_mass=float(np.median(locator._tinted_blobs(frames)[1])))

    def _tinted_blobs(self, frames: Array) -> tuple[Array, Array]:
        tinted = frames.astype(np.float32) @ self.tint
        tinted -= np.median(tinted[:, ::5, ::5], axis=(1, 2), keepdims=True) + FAINT * self.peak
        return _blobs(np.maximum(tinted, 0), TINT_BLUR_SHARE)

    def __call__(self, frames: Array) -> Array:
        """(x, y) in each frame, or NaN where the object is lost."""
        places_px, masses = self._tinted_blobs(frames)
        return np.where(masses[:, None] > LOST * self.usual_mass, places_px, np.nan)
