"""A trained world model, in NumPy: encode, decode and predict."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from perilune.core.errors import InputError
from perilune.learners.world_model.layers import Weights
from perilune.learners.world_model.object_autoencoder import ObjectAutoencoder
from perilune.learners.world_model.object_predictor import ObjectPredictor
from perilune.learners.world_model.plain_autoencoder import CODE, PlainAutoencoder
from perilune.learners.world_model.plain_predictor import PlainPredictor
from perilune.learners.world_model.predictor import Predictor, Scenery
from perilune.learners.world_model.recording import encoded, in_batches, random_actions
from perilune.sim.drawing.frames import SHAPE, framed
from perilune.sim.records import Array
from perilune.sim.simulator import Space

MAX_PREDICTED_FRAMES = 100_000  # 1.2 GB


class Form(NamedTuple):
    autoencoder: type[PlainAutoencoder]
    predictor: type[Predictor]


FORMS = {
    "object": Form(ObjectAutoencoder, ObjectPredictor),
    "general": Form(PlainAutoencoder, PlainPredictor),
}


class WorldModel:
    """One of its steps is `action_repeat` of the environment's, under one action."""

    def __init__(self, weights: Weights, action_space: Space, action_repeat: int) -> None:
        self.weights, self.action_space, self.action_repeat = weights, action_space, action_repeat
        self.form = "object" if "object.sprite" in weights else "general"
        self.autoencoder = FORMS[self.form].autoencoder(weights)
        self.predictor = FORMS[self.form].predictor(weights)

    @property
    def can_predict(self) -> bool:
        """Not so in a run that was stopped early in its first fit."""
        return "predictor.fixed.worth" in self.weights

    def encode(self, frames: ArrayLike) -> Array:
        """From (..., 64, 64, 3) bytes to (..., 50). Larger pictures are cropped and shrunk."""
        given = as_frames(frames)
        codes = in_batches(lambda some: self.autoencoder.encode(some).T, given.reshape(-1, *SHAPE))
        return codes.astype(np.float32).reshape(*given.shape[:-3], CODE)

    def decode(self, codes: ArrayLike) -> Array:
        """From (..., 50) to (..., 64, 64, 3) bytes."""
        given = _numbers(codes, "Codes").astype(np.float32)
        if given.shape[-1:] != (CODE,):
            raise InputError(f"A code is {CODE} numbers; these have the shape {given.shape}.")

        def decoded(some: Array) -> Array:
            return (self.autoencoder.decode(some.T).clip(0, 1) * 255 + 0.5).astype(np.uint8)

        return in_batches(decoded, given.reshape(-1, CODE)).reshape(*given.shape[:-1], *SHAPE)

    def predict(
        self,
        frames: ArrayLike,
        actions: ArrayLike,
        steps: int | None = None,
        *,
        samples: int | None = None,
        seed: int = 0,
    ) -> Array:
        """The frames that follow `frames`, which are one episode's, in order.

        `actions[i]` is taken on seeing frame i, so those from the last frame's on are the plan.
        The result has a frame for each of them, or `steps` frames, with random actions after the
        plan. It is the likeliest future, or else that many `samples`, along a first axis.
        """
        seen = as_frames(frames)
        if seen.ndim != 4:
            raise InputError(f"Give one episode's frames in order, not the shape {seen.shape}.")
        known, past = self._actions(actions), len(seen) - 1
        steps = known.shape[1] - past if steps is None else steps
        if known.shape[1] < past or not (isinstance(steps, int | np.integer) and steps >= 1):
            raise InputError(
                f"{len(seen)} frames need {past} actions between them, and then a plan or a "
                f"number of steps. There are {known.shape[1]} actions."
            )
        futures = 1 if samples is None else samples
        if not (
            isinstance(futures, int | np.integer) and 0 < futures * steps <= MAX_PREDICTED_FRAMES
        ):
            raise InputError(f"samples × steps must be from 1 to {MAX_PREDICTED_FRAMES:,}.")
        rng = np.random.default_rng(seed)
        taken = random_actions(self.action_space, rng, (past + steps) * futures)
        taken = taken.reshape(-1, past + steps, futures)
        taken[:, : known.shape[1]] = known[:, : past + steps, None]
        codes = self.roll(seen[:, None], taken, None if samples is None else rng)
        predicted = self.decode(codes.swapaxes(0, 1))
        return predicted[0] if samples is None else predicted

    def roll(self, frames: Array, actions: Array, rng: np.random.Generator | None = None) -> Array:
        """From (past, episodes) frames and (elements, steps, futures) encoded actions, to the codes
        (steps after the past, futures, 50). Each episode has equally many futures, side by side,
        whose past actions are the same.
        """
        predictor, futures = self.predictor, actions.shape[2]
        past, episodes = self.encode(frames).swapaxes(1, 2), np.arange(frames.shape[1])
        scenery = Scenery(in_batches(self.autoencoder.scenery, frames[-1]), episodes)
        taken = actions[:, :, :: futures // len(episodes)]
        belief, codes = predictor.begin(past[0], scenery), []
        for time in range(1, len(past)):
            belief = predictor.observe(belief, taken[:, time - 1], past[time], scenery)
        scenery = scenery._replace(rows=episodes.repeat(futures // len(episodes)))
        belief = belief._make(part[..., scenery.rows] for part in belief)
        for time in range(len(past) - 1, actions.shape[1]):
            belief = belief._make(part.astype(np.float32, copy=False) for part in belief)
            forecast = predictor.forecast(belief, actions[:, time])
            if rng is None:
                belief = predictor.absorb(forecast, 0.0, np.zeros(futures, bool), scenery)
            else:
                belief = predictor.sample(
                    forecast, rng.random((2, *forecast.spread.shape)), scenery
                )
            codes.append(predictor.codes(belief, past[-1][:, scenery.rows]).T.astype(np.float32))
        return np.array(codes)

    def _actions(self, actions: ArrayLike) -> Array:
        space = self.action_space
        if np.size(np.asarray(actions, object)) == 0:
            return random_actions(space, np.random.default_rng(0), 0)
        given = _numbers(actions, "Actions")
        if given.ndim == 0 or given.shape[1:] != space.shape:
            raise InputError(f"Give a list of actions in {space}, not the shape {given.shape}.")
        if not isinstance(space, spaces.Discrete):
            return encoded(space, given)
        if len(bad := given[~np.isin(given, space.start + np.arange(space.n))]):
            raise InputError(f"The action {bad[0]} is not in {space}.")
        return encoded(space, given.astype(int))


def _numbers(given: Any, name: str) -> Array:
    try:
        array = np.asarray(given)
    except ValueError:
        raise InputError(f"{name} must all have the same shape.") from None
    if array.dtype.kind not in "iuf" or not array.size:
        raise InputError(f"{name} must be an array of numbers that is not empty.")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise InputError(f"{name} hold a number that is not finite.")
    return array


def as_frames(pictures: ArrayLike) -> Array:
    """(..., rows, columns, 3) values from 0 to 255, as frames."""
    given = _numbers(pictures, "Frames")
    if given.ndim < 3 or given.shape[-1] != 3:
        raise InputError(f"A frame is (rows, columns, 3) RGB bytes, not the shape {given.shape}.")
    if given.dtype != np.uint8:
        if given.min() < 0 or given.max() > 255 or (given.dtype.kind == "f" and given.max() <= 1):
            raise InputError(
                f"Frames run from 0 to 255, and these from {given.min():g} to {given.max():g}."
            )
        given = given.round().astype(np.uint8)
    if given.shape[-3:] == SHAPE:
        return given
    shrunk = [framed(picture) for picture in given.reshape(-1, *given.shape[-3:])]
    return np.reshape(shrunk, (*given.shape[:-3], *SHAPE))
