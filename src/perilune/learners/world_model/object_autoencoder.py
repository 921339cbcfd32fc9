"""An autoencoder for one rigid object on a still backdrop. It knows no colour and no shape.

A coarse heat map picks a glimpse, the glimpse gives the object's pose, and a plain autoencoder
codes the backdrop. The decoder turns a learned sprite and pastes it on the backdrop.
Places are in pixels, x to the right and y downward.
"""

from typing import Any, NamedTuple

import numpy as np

from perilune.learners.network import relu
from perilune.learners.world_model.layers import Weights, new_layers
from perilune.learners.world_model.locating import REACH_PX, Sightings, moving
from perilune.learners.world_model.plain_autoencoder import CODE, PlainAutoencoder
from perilune.learners.world_model.recording import Recording
from perilune.sim.drawing.frames import SIDE_PX
from perilune.sim.records import Array

POSE = 5  # the code begins with x and y from -1 to 1, the angle's cosine and sine, and visibility
HALF_PX = SIDE_PX / 2
CELL_PX, FINDER_CHANNELS = 4, 8
CELL_CENTRES_PX = np.arange(CELL_PX / 2, SIDE_PX, CELL_PX, dtype=np.float32)
GLIMPSE_PX, MATTES = 16, 2
GLIMPSE_CENTRES_PX = np.arange(GLIMPSE_PX, dtype=np.float32) + 0.5
# The mattes are sampled again around their centroid, with enough blur to hide the pixel grid.
GRID_PX, BLUR_PX = np.linspace(-6, 6, 11, dtype=np.float32), 0.8
FINENESS = 2  # of the sprite's pixels, in one of a frame's
SPRITE_PX = FINENESS * GLIMPSE_PX
_FROM_MIDDLE_PX = (np.arange(SPRITE_PX) + 0.5) / FINENESS - GLIMPSE_PX / 2
_WITHIN_REACH = np.hypot(*np.meshgrid(_FROM_MIDDLE_PX, _FROM_MIDDLE_PX))[..., None] < REACH_PX + 0.5
SPRITE_CANDIDATES = 6000  # frames
LEAST_OPACITY = 0.02  # below it, a pixel tells nothing of the sprite's colour
MATTE_WIDTH, POSE_WIDTH = 16, 96
# How far the network may move the centroid: a little, and more for each edge that cuts the object.
NUDGE_PX, CUT_NUDGE_PX = 0.1, 2.0
FIRST_COSINE = 0.5  # so that an untrained network gives an angle near zero
MAX_BLUR_EXPONENT = 60.0  # keeps the blur's far weights from being denormal


class Pose(NamedTuple):
    x_px: Any
    y_px: Any
    cos: Any
    sin: Any


def glimpses(frames: Any, corners: Any, xp: Any = np) -> Any:
    """From bytes, and whole (x, y) of the upper left corners, to (batch, 16, 16, 3) from 0 to 1."""
    x, y = xp.clip(corners[:, :, None] + np.arange(GLIMPSE_PX), 0, SIDE_PX - 1)
    rows = np.arange(len(frames))[:, None, None] * SIDE_PX + y[:, :, None]
    pixels = rows * SIDE_PX + x[:, None]
    return xp.take(frames.reshape(-1, 3), pixels, axis=0, mode="clip") / np.float32(255)


def corners_around(places_px: Any, xp: Any = np) -> Any:
    return xp.round(places_px).astype(np.int32) - GLIMPSE_PX // 2


class ObjectAutoencoder(PlainAutoencoder):
    @staticmethod
    def new(rng: np.random.Generator, seen: Recording, channels: int, code: int = CODE) -> Weights:
        colours = seen.backdrops[:, ::4, ::4].reshape(-1, 3) / 255
        variances, axes = np.linalg.eigh(np.cov(colours.T))
        shade = axes[:, -1] / np.sqrt(variances[-1] + 1e-3)  # along which backdrops vary most
        offset = -shade @ np.median(colours, 0)
        pose_inputs = MATTES * len(GRID_PX) ** 2 + 4  # and how much each edge cuts
        return {
            **PlainAutoencoder.new(rng, seen, channels, code - POSE),
            "plain.fixed.shade": np.append(shade, offset).astype(np.float32),
            **new_layers(rng, "object.find_patch", [3 * CELL_PX**2, FINDER_CHANNELS]),
            **new_layers(rng, "object.find_near", [9 * FINDER_CHANNELS, 1], 0.1),
            **new_layers(rng, "object.matte", [3, MATTE_WIDTH, MATTES], 0.1),
            **new_layers(rng, "object.pose", [pose_inputs, POSE_WIDTH, POSE_WIDTH, 4], 0.3),
            "object.sprite": _first_sprite(seen),
        }

    def heat(self, frames: Any) -> Any:
        """For each cell, the log of the odds that the object is there, against nowhere."""
        cells = self.patches(frames, CELL_PX).astype(np.float32) * np.float32(2 / 255) - 1
        cells = relu(self.layers("object.find_patch", cells), self.xp)
        return self.convolved("object.find_near", cells)[0]

    def inside(self, corners: Any) -> Any:
        """Which pixels of these glimpses lie in the frame."""
        x, y = abs(corners[:, :, None] + GLIMPSE_CENTRES_PX - HALF_PX) < HALF_PX
        return y[:, :, None] & x[:, None]

    def mattes(self, glimpsed: Any) -> Any:
        """Above zero where the object is: (mattes, batch, 16, 16)."""
        return self.layers("object.matte", 4 * self.xp.moveaxis(glimpsed, -1, 0) - 2, relu)

    def pose(self, mattes: Any, corners: Any) -> Pose:
        """The centroid does the fine work, so the network has little to learn but the angle."""
        xp = self.xp
        mattes = relu(mattes, xp) * self.inside(corners)
        profiles = xp.stack([mattes[0].sum(axis=1), mattes[0].sum(axis=2)]) + 1e-4
        centroids = profiles @ GLIMPSE_CENTRES_PX / profiles.sum(axis=2)
        gaps = centroids[:, :, None, None] + GRID_PX[:, None] - GLIMPSE_CENTRES_PX
        across, down = xp.exp(-0.5 * xp.minimum(xp.square(gaps / BLUR_PX), MAX_BLUR_EXPONENT)) / 2
        centred = (down @ mattes @ across.swapaxes(1, 2)).transpose(0, 2, 3, 1)
        places = corners + centroids
        cut = relu(xp.concatenate([-places, places - SIDE_PX]) / REACH_PX + 1, xp)  # by each edge
        out = self.layers("object.pose", xp.concatenate([centred.reshape(-1, len(cut.T)), cut]))
        x, y = places + out[:2] * (NUDGE_PX + CUT_NUDGE_PX * cut.sum(axis=0))
        cos, sin = out[2] + FIRST_COSINE, out[3]
        length = xp.sqrt(cos**2 + sin**2 + 1e-9)
        return Pose(x, y, cos / length, sin / length)

    def pasted(self, pose: Pose, corners: Any, behind: Any, visible: Any = 1.0) -> Any:
        """The sprite, on glimpses of backdrops."""
        xp, sprite = self.xp, self.weights["object.sprite"]
        layer = xp.concatenate([sprite[..., :3], xp.ones_like(sprite[..., 3:])], axis=-1)
        table = (layer * sprite[..., 3:] * _WITHIN_REACH).reshape(-1, 4)
        x = ((corners[0] - pose.x_px)[:, None] + GLIMPSE_CENTRES_PX)[:, None]
        y = ((corners[1] - pose.y_px)[:, None] + GLIMPSE_CENTRES_PX)[:, :, None]
        cos, sin, middle = pose.cos[:, None, None], pose.sin[:, None, None], SPRITE_PX / 2
        own = FINENESS * (cos * x + sin * y) + middle, FINENESS * (cos * y - sin * x) + middle
        front = self.sampled(table, 0, SPRITE_PX, *own) * visible
        return behind * (1 - front[..., 3:]) + front[..., :3]

    def follow(self, frames: Any) -> Any:
        heat = self.heat(frames)
        flat = heat.reshape(len(heat), -1)
        peak, cells = flat.max(axis=1), np.arange(len(CELL_CENTRES_PX))
        rows, columns = (
            abs(at[:, None] - cells) <= 1 for at in np.divmod(flat.argmax(1), len(cells))
        )
        odds = np.exp(heat - peak[:, None, None]) * rows[:, :, None] * columns[:, None]
        total = odds.sum(axis=(1, 2))
        corners = corners_around(np.stack([odds.sum(1), odds.sum(2)]) @ CELL_CENTRES_PX / total)
        pose = self.pose(self.mattes(glimpses(frames, corners)), corners)
        visible = self.sigmoid(peak + np.log(total))
        return np.stack([pose.x_px / HALF_PX - 1, pose.y_px / HALF_PX - 1, *pose[2:], visible])

    def encode(self, frames: Any) -> Any:
        return np.concatenate([self.follow(frames), super().encode(frames)])

    def decode(self, codes: Any) -> Any:
        backdrops, which = np.unique(codes[POSE:], axis=1, return_inverse=True)
        margin = ((0, 0), (GLIMPSE_PX,) * 2, (GLIMPSE_PX,) * 2, (0, 0))
        frames = np.pad(super().decode(backdrops), margin)[which.ravel()]
        places = (codes[:2] + 1) * HALF_PX
        corners = corners_around(places.clip(-GLIMPSE_PX / 2, SIDE_PX + GLIMPSE_PX / 2))
        x, y = corners[:, :, None] + np.arange(GLIMPSE_PX) + GLIMPSE_PX
        window = np.arange(len(frames))[:, None, None], y[:, :, None], x[:, None]
        pose = Pose(*places, *codes[2:4] / (np.hypot(*codes[2:4]) + 1e-9))
        visible = codes[4].clip(0, 1)[:, None, None, None]
        frames[window] = self.pasted(pose, corners, frames[window], visible)
        return frames[:, GLIMPSE_PX:-GLIMPSE_PX, GLIMPSE_PX:-GLIMPSE_PX]

    def scenery(self, frames: Any) -> Any:
        """The backdrop as it comes out of its code, in the one shade that tells most about it."""
        shade = self.weights["plain.fixed.shade"]
        return super().decode(super().encode(frames)) @ shade[:3] + shade[3]


def _first_sprite(seen: Recording) -> Array:
    """Cut from one frame, which fixes what the angle zero means: colours, then opacity."""
    sightings = Sightings.of(seen, SPRITE_CANDIDATES)
    whole = (abs(sightings.places_px - HALF_PX) < HALF_PX - REACH_PX).all(axis=1)
    candidates = np.flatnonzero(whole & sightings.visible)
    candidates = candidates if len(candidates) else np.flatnonzero(sightings.visible)
    # On the small side, so without the flames or smoke that come and go.
    chosen = candidates[sightings.amounts[candidates].argsort()[[len(candidates) // 4]]]
    frames, backdrops = seen.frames(chosen), seen.backdrops_of(chosen)
    x, y = np.meshgrid(*(sightings.places_px[chosen].T + _FROM_MIDDLE_PX))
    layers = np.dstack([frames[0] / 255, backdrops[0] / 255, moving(frames, backdrops)[0]])
    cut = ObjectAutoencoder({}).sampled(layers.reshape(-1, 7), 0, SIDE_PX, x, y)
    front, behind, opacity = cut[..., :3], cut[..., 3:6], cut[..., 6:] / cut[..., 6].max()
    colours = behind + (front - behind) / np.maximum(opacity, LEAST_OPACITY)
    return np.dstack([colours, opacity]).clip(0, 1).astype(np.float32)
