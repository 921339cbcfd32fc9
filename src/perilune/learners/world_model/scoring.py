"""How well a world model predicts episodes of random actions that it never trained on.

All is measured in pictures: where the object is in a decoded frame, against the true frame.
"""

import dataclasses
import functools
import json
import math
from collections.abc import Callable

import numpy as np

from perilune.core.cores import in_threads
from perilune.learners.world_model.locating import Locator
from perilune.learners.world_model.model import WorldModel
from perilune.learners.world_model.recording import Recording, in_batches, random_actions, record
from perilune.sim.drawing.frames import SIDE_PX
from perilune.sim.records import Array
from perilune.sim.simulator import Simulator, batches

HORIZONS = (1, 10, 50)  # in the environment's steps, as are the next two
WARM_UP_STEPS, WINDOW_EVERY_STEPS = 10, 10
RECONSTRUCTED_FRAMES = 2000
MARGIN_PX = 5  # a window counts while the true centre stays this far inside the picture
REGION_SHARE, REGION_WINDOWS, FUTURES = 0.9, 400, 38
ERROR_BATCH, REGION_BATCH = 64, 12  # windows at a time
PREDICTORS = ("model", "repeat", "constant_velocity", "shuffled_actions")
BASELINES = {"repeat": "repeating the last frame", "constant_velocity": "a constant velocity"}
# A model is judged at 10 steps. At 1, an action has hardly moved the object, and a good model only
# ties with a constant velocity. At 50, a chaotic scene defeats any model.
JUDGED_HORIZON = "10"
# The true actions must take this share off the error. They take off about half of a good lander
# model's, and the error of a model that ignores them moves by a few hundredths either way.
LEAST_GAIN = 0.1

ByHorizon = dict[str, float | None]  # None where no episode lasted long enough


@dataclasses.dataclass(frozen=True)
class Scores:
    episodes: int
    first_seed: int
    reconstruction_mse: float  # of values from 0 to 1
    centre_error_px: dict[str, dict[str, float | None]]  # by horizon, then by predictor
    lost_share: ByHorizon  # of the model's predictions, in which no object is found
    region_coverage: ByHorizon  # how often the 90% region of sampled futures holds the truth
    windows: int  # the same ones at every horizon
    horizon_steps: dict[str, int]  # each horizon, rounded up to whole steps of the model
    failure: str | None = None  # a sentence, if the model has not learned how the scene moves

    def to_json(self) -> str:
        return json.dumps(dataclasses.asdict(self), indent=2)

    def judged(self) -> "Scores":
        """With `failure` worked out from the errors."""
        errors_px, steps = self.centre_error_px[JUDGED_HORIZON], self.horizon_steps[JUDGED_HORIZON]
        return dataclasses.replace(self, failure=_failure(errors_px, steps))


def _failure(scored_px: dict[str, float | None], steps: int) -> str | None:
    errors_px = {name: error for name, error in scored_px.items() if error is not None}
    if not errors_px:
        return f"The model could not be scored: no moving object stayed in view for {steps} steps."
    model_px, shuffled_px = errors_px["model"], errors_px["shuffled_actions"]
    opening = f"The model failed: {steps} steps ahead it is {model_px:.3g} px off"
    best = min(BASELINES, key=errors_px.__getitem__)
    if model_px > errors_px[best]:
        return f"{opening}, which is worse than {BASELINES[best]} ({errors_px[best]:.3g} px)."
    if model_px >= (1 - LEAST_GAIN) * shuffled_px:
        return f"{opening}, and with shuffled actions much the same ({shuffled_px:.3g} px)."
    return None


def random_episodes(simulator: Simulator, episodes: int, seed: int, repeat: int) -> Recording:
    """Episode k has the seed + k."""
    space, rng = simulator.action_space, np.random.default_rng(seed)

    def choose(rows: Array, _: Array) -> Array:
        return random_actions(space, rng, len(rows))

    parts = (
        record(simulator, choose, *batch, repeat)[0] for batch in batches(simulator, episodes, seed)
    )
    return Recording.empty(space).followed_by([one for part in parts for one in part])


def _shared_out(
    score: Callable[..., Array], nows: Array, size: int, aheads: Array, rng: np.random.Generator
) -> Array:
    """A few windows at a time, each few with a random stream of its own, so on any thread."""
    parts = np.array_split(nows, math.ceil(len(nows) / size))
    jobs = zip(parts, rng.spawn(len(parts)), strict=True)
    return np.concatenate(list(in_threads(lambda job: score(job[0], aheads, job[1]), jobs)))


class Scorer:
    """A model against a recording. A window is named by its last frame of warm-up."""

    def __init__(
        self, model: WorldModel, seen: Recording, tint: tuple[float, float, float] | None, seed: int
    ) -> None:
        self.model, self.seen, self.seed = model, seen, seed
        self.locate = Locator.of(seen, tint)
        self.centres_px = seen.mapped(lambda indices: self.locate(seen.frames(indices)))
        self._acted = np.delete(np.arange(seen.size), seen.starts[1:] - 1)
        self.warm_up = max(self.model_steps(WARM_UP_STEPS), 2)

    def model_steps(self, steps: int) -> int:
        return math.ceil(steps / self.model.action_repeat)

    def windows(self, ahead: int) -> Array:
        seen, indices = self.seen, np.arange(self.seen.size)
        episodes = seen.episode_of(indices)
        times = indices - seen.starts[episodes] - (self.warm_up - 1)
        # An episode may end inside a held action, and then its last frame comes early.
        lasts = seen.starts[episodes + 1] - 1 - (self.model.action_repeat > 1)
        due = (times >= 0) & (times % self.model_steps(WINDOW_EVERY_STEPS) == 0)
        nows = indices[due & (indices + ahead <= lasts)]
        inside = abs(self.centres_px - SIDE_PX / 2).max(axis=1) <= SIDE_PX / 2 - MARGIN_PX
        return nows[inside[nows[:, None] + np.arange(-1, ahead + 1)].all(axis=1)]

    def actions(self, nows: Array, ahead: int) -> Array:
        """(elements, steps, windows), from the start of the warm-up."""
        return self.seen.actions[nows[:, None] + np.arange(1 - self.warm_up, ahead)].T

    def roll(self, nows: Array, actions: Array, rng: np.random.Generator | None = None) -> Array:
        past = nows + np.arange(1 - self.warm_up, 1)[:, None]
        frames = self.seen.frames(past.ravel())
        return self.model.roll(frames.reshape(*past.shape, *frames.shape[1:]), actions, rng)

    def located(self, codes: Array) -> Array:
        flat = codes.reshape(-1, codes.shape[-1])
        centres = in_batches(lambda some: self.locate(self.model.decode(some)), flat)
        return centres.reshape(*codes.shape[:-1], 2)

    def _errors_px(self, nows: Array, aheads: Array, rng: np.random.Generator) -> Array:
        """(windows, horizons, each of `PREDICTORS` and then whether the model lost the object)."""
        seen, actions, centres = self.seen, self.actions(nows, aheads[-1]), self.centres_px
        shuffled = actions.copy()  # each planned action is swapped for one from anywhere else
        shuffled[:, -aheads[-1] :] = seen.actions[
            rng.choice(self._acted, (len(nows), aheads[-1]))
        ].T
        both = np.stack([actions, shuffled], axis=-1).reshape(*actions.shape[:2], -1)
        predicted = self.located(self.roll(nows, both)[aheads - 1])
        coasting = centres[nows] + aheads[:, None, None] * (centres[nows] - centres[nows - 1])
        guesses = np.broadcast_arrays(
            predicted[:, ::2], centres[nows], coasting, predicted[:, 1::2]
        )
        errors = np.linalg.norm(guesses - centres[nows + aheads[:, None]], axis=-1)
        lost = np.isnan(errors)  # which costs what repeating the last frame would
        return np.concatenate([np.where(lost, errors[1], errors), lost[:1]]).T

    @functools.cached_property
    def _decoding_errors_px(self) -> Array:
        """From decoded centres to true ones. A sampled future is a code, and has no such error."""
        nows = self.windows(1)[:RECONSTRUCTED_FRAMES]
        decoded_px = in_batches(
            lambda some: self.located(self.model.encode(self.seen.frames(some))), nows
        )
        return np.nan_to_num(self.centres_px[nows] - decoded_px)

    def _covered(self, nows: Array, aheads: Array, rng: np.random.Generator) -> Array:
        """(windows, horizons). Half of the futures shape an ellipse, and the others size it."""
        actions = np.repeat(self.actions(nows, aheads[-1]), FUTURES, axis=2)
        futures = self.located(self.roll(nows, actions, rng)[aheads - 1])
        futures = futures.reshape(len(aheads), len(nows), FUTURES, 2)
        futures = np.where(np.isnan(futures), self.centres_px[nows, None], futures)
        futures += rng.choice(self._decoding_errors_px, futures.shape[:-1])
        shaping, sizing = np.split(futures, 2, axis=2)
        middle = np.median(shaping, axis=2, keepdims=True)
        spread = (shaping - middle).swapaxes(2, 3) @ (shaping - middle) + 1e-6 * np.eye(2)
        truths = self.centres_px[nows + aheads[:, None], None]
        gaps = np.concatenate([truths, sizing], axis=2) - middle
        distances = ((gaps @ np.linalg.inv(spread)) * gaps).sum(axis=3)
        nearer = (distances[..., 1:] < distances[..., :1]).sum(axis=2)
        return round(REGION_SHARE * distances.shape[2]) > nearer.T

    def _squared_errors(self, indices: Array) -> Array:
        frames = self.seen.frames(indices)
        gaps = self.model.decode(self.model.encode(frames)) - frames.astype(np.float32)
        return np.square(gaps).mean(axis=(1, 2, 3)) / 255**2

    def reachable(self) -> Array:
        """The horizons for which some episode lasts, in the model's steps."""
        aheads = map(self.model_steps, HORIZONS)
        return np.array([ahead for ahead in aheads if len(self.windows(ahead))], int)

    def scores(self) -> Scores:
        rng, aheads = np.random.default_rng([self.seed, 1]), self.reachable()
        frames = rng.permutation(self.seen.size)[:RECONSTRUCTED_FRAMES]
        nows = self.windows(aheads[-1]) if len(aheads) else aheads
        table: list[list[float | None]] = [[None] * (len(PREDICTORS) + 2)] * len(HORIZONS)
        if len(nows):
            errors = _shared_out(self._errors_px, nows, ERROR_BATCH, aheads, rng)
            sampled = rng.permutation(nows)[:REGION_WINDOWS]
            covered = _shared_out(self._covered, sampled, REGION_BATCH, aheads, rng)
            table[: len(aheads)] = np.column_stack([errors.mean(0), covered.mean(0)]).tolist()
        rows, repeat = dict(zip(map(str, HORIZONS), table, strict=True)), self.model.action_repeat
        return Scores(
            episodes=self.seen.episodes,
            first_seed=self.seed,
            reconstruction_mse=float(in_batches(self._squared_errors, frames).mean()),
            centre_error_px={key: dict(zip(PREDICTORS, rows[key], strict=False)) for key in rows},
            lost_share={key: rows[key][-2] for key in rows},
            region_coverage={key: rows[key][-1] for key in rows},
            windows=len(nows),
            horizon_steps={key: self.model_steps(int(key)) * repeat for key in rows},
        ).judged()
