"""A convolutional autoencoder that assumes nothing about the scene."""

from typing import Any

import numpy as np

from perilune.learners.network import relu
from perilune.learners.world_model.layers import Part, Weights, new_layers
from perilune.learners.world_model.recording import Recording
from perilune.sim.drawing.frames import SIDE_PX

CODE = 50  # floats
PATCH_PX = 8
CELLS = SIDE_PX // PATCH_PX  # along a side


class PlainAutoencoder(Part):
    """Frames are (batch, 64, 64, 3): bytes going in, and from 0 to 1 coming out."""

    @staticmethod
    def new(rng: np.random.Generator, seen: Recording, channels: int, code: int = CODE) -> Weights:
        patch, picture = 3 * PATCH_PX**2, channels * CELLS**2
        return {
            "plain.fixed.mean": seen.backdrops.mean(axis=0, dtype=np.float32) / 255,
            **new_layers(rng, "plain.read_patch", [patch, channels]),
            **new_layers(rng, "plain.read_near", [9 * channels, channels]),
            **new_layers(rng, "plain.read_all", [picture, code]),
            **new_layers(rng, "plain.draw_all", [code, picture]),
            **new_layers(rng, "plain.draw_near", [9 * channels, 2 * channels]),
            **new_layers(rng, "plain.draw_patch", [2 * channels, 2 * channels, patch], 0.1),
        }

    def encode(self, frames: Any) -> Any:
        xp, mean = self.xp, self.patches(self.weights["plain.fixed.mean"][None], PATCH_PX)
        cells = self.patches(frames, PATCH_PX).astype(mean.dtype) / 255 - mean
        cells = relu(self.layers("plain.read_patch", cells), xp)
        cells = relu(self.convolved("plain.read_near", cells), xp)
        whole = cells.transpose(0, 2, 3, 1).reshape(-1, len(frames))
        return xp.tanh(self.layers("plain.read_all", whole))

    def follow(self, frames: Any) -> Any:
        """The leading part of the code: all that changes within an episode."""
        return self.encode(frames)

    def decode(self, codes: Any) -> Any:
        xp = self.xp
        cells = relu(self.layers("plain.draw_all", codes), xp).reshape(
            -1, CELLS, CELLS, len(codes.T)
        )
        cells = relu(self.convolved("plain.draw_near", cells.transpose(0, 3, 1, 2)), xp)
        patches = self.layers("plain.draw_patch", cells, relu)
        return self.weights["plain.fixed.mean"] + self.unpatched(patches, PATCH_PX)

    def scenery(self, frames: Any) -> Any:
        """A picture of one channel that the predictor may look at. Here there is none."""
        return np.zeros((len(frames), 1, 1), np.float32)
