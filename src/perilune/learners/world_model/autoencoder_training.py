"""What the autoencoders learn from: for each part, a stream of batches and a loss."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from perilune.learners.network import relu
from perilune.learners.world_model.layers import Weights
from perilune.learners.world_model.locating import Sightings, moving
from perilune.learners.world_model.object_autoencoder import (
    CELL_CENTRES_PX,
    CELL_PX,
    ObjectAutoencoder,
    Pose,
    corners_around,
    glimpses,
)
from perilune.learners.world_model.plain_autoencoder import PlainAutoencoder
from perilune.learners.world_model.recording import Recording
from perilune.sim.drawing.frames import SIDE_PX
from perilune.sim.records import Array

MOVING_WEIGHT = 30.0  # or else the general form would leave a small object out
NOISE = 0.01  # differences in colour, or pixels of error, below which a loss turns quadratic
EDGE_PX = 3  # an object this near an edge may be cut, and its middle up to this much further out
TURN_SHARES = (0.1, 1.0)  # of half a turn: a made-up object is turned a little, or any way at all
# The weights in the object's loss, against an error of one pixel in its place.
FINDING_WEIGHT, SPRITE_WEIGHT, TURN_WEIGHT, MATTE_WEIGHT = 0.3, 0.2, 3.0, 0.3
MOVED_WEIGHT = 0.05  # of a matte's pull toward what moves, against its push off the backdrop
HAZE_WEIGHT = 1e-4  # on the sprite's opacity, which clears what no glimpse needs


def frame_batches(seen: Recording, rng: np.random.Generator, size: int) -> Iterator[Any]:
    while True:
        chosen = rng.integers(seen.size, size=size)
        yield seen.frames(chosen), seen.backdrops_of(chosen)


def frame_loss(weights: Weights, batch: Any) -> Any:
    """The general form's: give the frame back, and above all what moves in it."""
    frames, backdrops = batch
    autoencoder = PlainAutoencoder(weights, jnp)
    errors = jnp.square(autoencoder.decode(autoencoder.encode(frames)) - frames / 255)
    moved = jnp.abs(frames / 255 - backdrops / 255).max(axis=-1, keepdims=True)
    return (errors * (1 + MOVING_WEIGHT * moved)).mean(), {"frame_error": errors.mean()}


def backdrop_batches(seen: Recording, rng: np.random.Generator, size: int) -> Iterator[Any]:
    """There are only as many backdrops as episodes, so most are spliced from two."""
    for frames, backdrops in frame_batches(seen, rng, size // 2):
        for row, cut in enumerate(rng.integers(SIDE_PX // 4, SIDE_PX, size=len(frames) - 1)):
            for pictures in (frames, backdrops):
                pictures[row, :, cut:] = pictures[row + 1, :, cut:]
        yield frames, backdrops


def backdrop_loss(weights: Weights, batch: Any) -> Any:
    frames, backdrops = batch
    autoencoder = PlainAutoencoder(weights, jnp)
    error = jnp.square(autoencoder.decode(autoencoder.encode(frames)) - backdrops / 255).mean()
    return error, {"backdrop_error": error}


class ObjectBatch(NamedTuple):
    frames: Array
    cells: Array  # the chance of the object in each cell; what is left over is for nowhere
    corners: Array  # of real glimpses, and then of as many made-up ones
    behind: Array  # their backdrops
    real: Array
    moved: Array
    shifts_px: Array  # from a made-up glimpse's corner to its object
    turns_rad: Array  # from the real object to the made-up one


def object_batches(
    seen: Recording, sightings: Sightings, rng: np.random.Generator, size: int
) -> Iterator[ObjectBatch]:
    places_px = sightings.places_px.clip(CELL_CENTRES_PX[0], CELL_CENTRES_PX[-1]).T

    def clutter(indices: Array) -> Array:
        behind = glimpses(seen.backdrops_of(indices), corners_around(places_px[:, indices]))
        return np.abs(behind - behind[:, :1, :1]).mean(axis=(1, 2, 3))

    # Few frames show the object beside something else, and those are the hard ones.
    cluttered = seen.mapped(clutter) ** 0.5 + 1e-6
    odds = (sightings.visible * (1 + cluttered / cluttered.mean())).cumsum()
    while True:
        any_frames = rng.integers(seen.size, size=size // 2)
        x, y = np.maximum(1 - abs(places_px[:, any_frames, None] - CELL_CENTRES_PX) / CELL_PX, 0)
        cells = y[:, :, None] * x[:, None] * sightings.visible[any_frames, None, None]

        chosen = odds.searchsorted(rng.uniform(0, odds[-1], size=2 * size))
        corners = corners_around(places_px[:, chosen] + rng.uniform(-1, 1, (2, 2 * size)))
        behind = glimpses(seen.backdrops_of(chosen), corners)
        real = glimpses(seen.frames(chosen[:size]), corners[:, :size])
        # What an edge cuts has its middle further out than what is left of it.
        lost = np.maximum(1 - sightings.amounts[chosen[size:]], 0)
        near = sightings.places_px[chosen[size:]].T
        outward = np.float32(near > SIDE_PX - EDGE_PX) - (near < EDGE_PX)
        middles = near + EDGE_PX * lost * outward
        shifts_px = middles + rng.uniform(-1, 1, (2, size)) - corners[:, size:]
        turns_rad = rng.uniform(-np.pi, np.pi, size) * rng.choice(TURN_SHARES, size)
        moved = moving(real, behind[:size]) * 255
        parts = (part.astype(np.float32) for part in (behind, real, moved, shifts_px, turns_rad))
        yield ObjectBatch(seen.frames(any_frames), cells, corners, *parts)


def _length(*elements: Any) -> Any:
    """Its gradient does not grow with it, so flames and bent legs pull a pose little."""
    return jnp.sqrt(sum(map(jnp.square, elements)) + NOISE**2)


def object_loss(weights: Weights, batch: ObjectBatch) -> Any:
    """Real glimpses teach the sprite. The sprite, pasted at known poses, teaches the encoder."""
    autoencoder, size = ObjectAutoencoder(weights, jnp), len(batch.real)
    heat, cells = (
        part.reshape(len(part), -1) for part in (autoencoder.heat(batch.frames), batch.cells)
    )
    finding = jnp.logaddexp(jax.nn.logsumexp(heat, axis=1), 0) - (heat * cells).sum(axis=1)

    corners, behind = batch.corners[:, :size], batch.behind[:size]
    mattes = autoencoder.mattes(batch.real)
    pose = autoencoder.pose(mattes, corners)
    misses = jnp.moveaxis(autoencoder.pasted(pose, corners, behind) - batch.real, -1, 0)
    drawing = (_length(*misses) * autoencoder.inside(corners)).sum(axis=(1, 2))

    corners, behind = batch.corners[:, size:], batch.behind[size:]
    angle_rad = jax.lax.stop_gradient(jnp.arctan2(pose.sin, pose.cos)) + batch.turns_rad
    x_px, y_px = corners + batch.shifts_px
    posed = Pose(x_px, y_px, jnp.cos(angle_rad), jnp.sin(angle_rad))
    made_up = jax.lax.stop_gradient(autoencoder.pasted(posed, corners, behind))
    gaps = jnp.stack(autoencoder.pose(autoencoder.mattes(made_up), corners)) - jnp.stack(posed)
    placing, turning = _length(*gaps[:2]), _length(*TURN_WEIGHT * gaps[2:])

    # The mattes must be empty on the backdrop, and are pulled gently toward what moves.
    still = batch.moved == 0
    matting = jnp.where(still, relu(mattes, jnp), MOVED_WEIGHT * (mattes - batch.moved) ** 2)
    figures = {
        "finding_error": finding.mean(),
        "sprite_error": drawing.mean(),
        "place_error_px": placing.mean(),
        "angle_error_rad": turning.mean() / TURN_WEIGHT,
    }
    total = FINDING_WEIGHT * finding.mean() + (SPRITE_WEIGHT * drawing + placing + turning).mean()
    haze = weights["object.sprite"][..., 3].sum()
    return total + MATTE_WEIGHT * matting.sum() / size + HAZE_WEIGHT * haze, figures
