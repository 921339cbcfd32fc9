"""The `world-model` learner.

It records episodes of random actions and fits the model to them. Then each round it flies its
policy for real, fits the predictor again, and lets PPO practise in the predictor's imagination.
When the real steps are spent, it polishes the policy there.
The autoencoder stays as it was first fitted, so that a code keeps its meaning.
"""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from perilune.core.errors import InputError
from perilune.learners import ppo
from perilune.learners.base import Figures, Learner
from perilune.learners.config import PPOSettings
from perilune.learners.optimiser import cosine
from perilune.learners.world_model import autoencoder_training as training
from perilune.learners.world_model.config import WorldModelSettings
from perilune.learners.world_model.explorer import explorer
from perilune.learners.world_model.fitting import CHUNK, Loss, fit
from perilune.learners.world_model.imagination import Imagination
from perilune.learners.world_model.layers import Weights
from perilune.learners.world_model.locating import Sightings
from perilune.learners.world_model.model import FORMS, WorldModel
from perilune.learners.world_model.policy import FramePolicy
from perilune.learners.world_model.predictor import last_rewards
from perilune.learners.world_model.predictor_training import (
    Encoded,
    Windows,
    predictor_loss,
    windows,
)
from perilune.learners.world_model.recording import (
    Choose,
    Recording,
    in_batches,
    random_actions,
    record,
)
from perilune.sim.drawing.frames import frame_space
from perilune.sim.records import Array
from perilune.sim.simulator import Ledger, Simulator, hash_seed

PARTS = 4  # rounds, for each of: the autoencoder's first fit, the predictor's, and the polish
FIRST_FIT_SHARE, POLISH_SHARE = 0.2, 0.15  # of the progress shown, when a policy is trained
# How far along its schedules PPO is when the budget is spent, and when the polish begins.
SPENT_AT, POLISH_FROM = 0.65, 0.3
POLISH_FACTOR = 2  # a round of it imagines this many times the usual steps
USUAL_EPISODES = 50
AUTOENCODER_POWER, PREDICTOR_POWER = 0.4, 0.6  # a first fit grows as this power of its episodes,
FRAMES_FOR_FULL_FIT = 1000  # and shrinks in proportion below this many frames
RATE_FALL = 0.65  # of the predictor's peak learning rate, by the time the budget is spent
REFIT_STOP = 0.9  # how far along its cosine the predictor's learning rate goes in each round
# Costly endings count in full after this many that pay, or rise to that over this much budget.
PAYING_ENDINGS, CAUTION_FROM, CAUTION_TO = 15, 0.3, 0.8
LEAST_CAUTION = 0.1
START_WINDOWS = 256
IMAGINED_SLOTS, IMAGINED_HORIZON, IMAGINED_MINIBATCH, IMAGINED_EPOCHS = 512, 32, 1024, 2
RETURN_MEMORY = 20  # rounds: the imagined returns change as the model does


class State(NamedTuple):
    seen: Recording
    steps: Array  # real ones
    fits: Array  # rounds of fitting that are done
    polishes: Array  # and of practice alone, once the budget is spent
    weights: Weights  # none until the first fit
    practice: ppo.State


Round = tuple[State, Figures]


class WorldModelLearner(Learner):
    whole_episodes = True

    def __init__(self, settings: WorldModelSettings, simulator: Simulator, seed: int) -> None:
        if simulator.observation_space != frame_space():
            raise InputError(
                "The world-model learner learns from frames. Add: --camera.enabled true"
            )
        self.settings, self.simulator, self.seed = settings, simulator, seed
        self.form, self.action_space = FORMS[settings.form], simulator.action_space
        self.imagination = Imagination(
            self.form.predictor, self.form.predictor.FEATURES, self.action_space, IMAGINED_SLOTS
        )
        self.ppo = ppo.PPO(_ppo_settings(settings), self.imagination, seed)
        # These follow from the state, and are only caches.
        self._sightings: Sightings | None = None
        self._encoded: Encoded | None = None

    def start(self) -> State:
        zero = np.zeros((), int)
        return State(Recording.empty(self.action_space), zero, zero, zero, {}, self.ppo.start())

    def policy(self, state: State) -> FramePolicy:
        practised = state.fits > 2 * PARTS
        return FramePolicy(
            self._model(state), self.ppo.policy(state.practice) if practised else None
        )

    def progress(self, state: State, spent: float) -> float:
        """The budget of real steps says nothing of the first fit, which takes none."""
        if not self.settings.trains_policy:
            return (self._spent(state) + int(state.fits)) / (1 + 2 * PARTS)
        unfitted = max(1 - int(state.fits) / (2 * PARTS + 1), 0)
        unpolished, unspent = 1 - int(state.polishes) / PARTS, 1 - self._spent(state)
        flying_share = 1 - FIRST_FIT_SHARE - POLISH_SHARE
        return 1 - FIRST_FIT_SHARE * unfitted - flying_share * unspent - POLISH_SHARE * unpolished

    def advance(self, state: State, index: int, progress: float) -> tuple[State, int, Figures]:
        rng, before = np.random.default_rng([self.seed, index]), state.steps
        figures: Figures = {}
        if not state.fits and (episodes := self._random_episodes_due(state)):
            space = self.action_space
            state = self._fly(
                state, rng, episodes, lambda rows, _: random_actions(space, rng, len(rows))
            )
            return state, int(state.steps - before), figures
        if state.fits < PARTS:
            state, figures = self._fit_autoencoder(state, rng)
        elif state.fits < 2 * PARTS:
            state, figures = self._fit_predictor(state, rng)
        elif state.fits == 2 * PARTS:
            state, figures = self._practise(state, rng, index, 0.0, SPENT_AT * self._spent(state))
        elif self._spent(state) >= 1:
            state, figures = self._polish(state, rng, index)
        else:
            state, figures = self._fly_and_learn(state, rng, index)
        return state._replace(fits=state.fits + 1), int(state.steps - before), figures

    def _model(self, state: State) -> WorldModel:
        return WorldModel(state.weights, self.action_space, self.settings.action_repeat)

    def _spent(self, state: State) -> float:
        """The share of the budget. Less than a decision in each slot counts as nothing left."""
        settings = self.settings
        if not settings.steps:
            return state.seen.episodes / (settings.episodes or 1)
        last = settings.steps - self.simulator.slots * settings.action_repeat
        return 1.0 if state.steps > max(last, 0) else int(state.steps) / settings.steps

    def _random_episodes_due(self, state: State) -> int:
        wanted = self.settings.random_episodes - state.seen.episodes
        if self._spent(state) >= 1:
            return 0
        return max(wanted, 0) if self.settings.trains_policy else self.simulator.slots

    def _fly(self, state: State, rng: np.random.Generator, episodes: int, choose: Choose) -> State:
        settings, repeat = self.settings, self.settings.action_repeat
        most_steps = settings.round_steps if state.fits else 1 << 62
        if settings.steps:
            most_steps = min(most_steps, settings.steps - int(state.steps))
        else:
            episodes = min(episodes, (settings.episodes or 0) - state.seen.episodes)
        latest = np.diff(state.seen.starts)[-settings.slots :]
        usual_steps = repeat * int(np.median(latest) if len(latest) else settings.window)
        episodes = max(1, min(episodes, self.simulator.slots, most_steps // usual_steps))
        seed = hash_seed(self.seed, int(rng.integers(1 << 62)))
        new, steps = record(self.simulator, choose, episodes, seed, repeat, most_steps)
        return state._replace(seen=state.seen.followed_by(new), steps=state.steps + steps)

    def _fly_and_learn(self, state: State, rng: np.random.Generator, index: int) -> Round:
        spent, frames, episodes = self._spent(state), state.seen.size, state.seen.episodes
        choose = explorer(self._model(state), self.ppo.policy(state.practice), self.settings, rng)
        state = self._fly(state, rng, self.settings.slots, choose)
        # The simulator's own mean would leave out the episodes that were cut short.
        earned = float(state.seen.rewards[frames:].sum()) / (state.seen.episodes - episodes)
        rates = (1 - RATE_FALL * spent) * _cosine(0, REFIT_STOP, self.settings.round_updates)
        state, fitted = self._descend(state, rng, rates)
        marks = SPENT_AT * spent, SPENT_AT * self._spent(state)
        state, practised = self._practise(state, rng, index, *marks)
        return state, {"return_mean": earned} | fitted | practised

    def _first_rates(self, state: State, updates: int, power: float) -> Array:
        """This round's stretch of a cosine."""
        growth = (state.seen.episodes / USUAL_EPISODES) ** power
        updates = math.ceil(updates * min(growth, state.seen.size / FRAMES_FOR_FULL_FIT) / PARTS)
        part = int(state.fits) % PARTS
        return _cosine(part / PARTS, (part + 1) / PARTS, updates)

    def _fit_autoencoder(self, state: State, rng: np.random.Generator) -> Round:
        settings, seen = self.settings, state.seen
        figures: Figures = {}
        weights = state.weights or self.form.autoencoder.new(rng, seen, settings.channels)
        size, updates = settings.batch, settings.autoencoder_updates
        jobs: list[tuple[Loss, str, Iterator[Any], int]]
        if settings.form == "general":
            frames = training.frame_batches(seen, rng, size)
            jobs = [(training.frame_loss, "plain", frames, updates)]
        else:
            self._sightings = self._sightings or Sightings.of(seen)
            backdrops = training.backdrop_batches(seen, rng, size)
            glimpsed = training.object_batches(seen, self._sightings, rng, size)
            jobs = [
                (training.backdrop_loss, "plain", backdrops, updates),
                (training.object_loss, "object", glimpsed, settings.pose_updates),
            ]
        for loss, part, batches, updates in jobs:
            rates = settings.learning_rate * self._first_rates(state, updates, AUTOENCODER_POWER)
            weights, reported = fit(loss, weights, part, batches, rates)
            figures |= reported
        return state._replace(weights=weights), figures

    def _encode(self, state: State) -> Encoded:
        """An episode at a time, so that a resumed run rounds as an unbroken one does."""
        seen, autoencoder = state.seen, self._model(state).autoencoder
        parts = [self._encoded] if self._encoded else []
        done = len(self._encoded.pictures) if self._encoded else 0
        for start, stop in itertools.pairwise(seen.starts[done:]):
            indices = np.arange(start, stop)
            codes = in_batches(lambda some: autoencoder.follow(seen.frames(some)).T, indices)
            parts.append(
                Encoded(codes.astype(np.float32), autoencoder.scenery(seen.frames(indices[:1])))
            )
        self._encoded = Encoded(*map(np.concatenate, zip(*parts, strict=True)))
        return self._encoded

    def _windows(
        self, state: State, rng: np.random.Generator, size: int, blind_share: float
    ) -> Iterator[Windows]:
        shape, repeat = (self.settings.window, size), self.settings.action_repeat
        return windows(state.seen, self._encode(state), rng, shape, blind_share, repeat)

    def _fit_predictor(self, state: State, rng: np.random.Generator) -> Round:
        if state.fits == PARTS:
            new = self.form.predictor.new(rng, state.seen, self._encode(state).codes)
            state = state._replace(weights=state.weights | new)
        rates = self._first_rates(state, self.settings.predictor_updates, PREDICTOR_POWER)
        return self._descend(state, rng, rates)

    def _descend(self, state: State, rng: np.random.Generator, rates: Array) -> Round:
        settings, loss = self.settings, predictor_loss(self.form.predictor)
        batches = self._windows(state, rng, settings.batch, settings.blind_share)
        rates = rates * settings.predictor_learning_rate
        weights, figures = fit(
            loss, state.weights, "predictor", batches, rates, settings.weight_decay
        )
        return state._replace(weights=weights), figures

    def _polish(self, state: State, rng: np.random.Generator, index: int) -> Round:
        done, marks = int(state.polishes), np.linspace(POLISH_FROM, 1, PARTS + 1)
        if not done:
            rates = (1 - RATE_FALL) * _cosine(0, 1, POLISH_FACTOR * self.settings.round_updates)
            state, _ = self._descend(state, rng, rates)
        state, figures = self._practise(
            state, rng, index, marks[done], marks[done + 1], POLISH_FACTOR
        )
        return state._replace(polishes=state.polishes + 1), figures

    def _endings(self, state: State) -> Array:
        """Until it has met endings that pay, or late in the budget, it makes light of those that
        cost. Otherwise it keeps clear of the ground, and never finds a gentle way to touch it.
        """
        costly, paying = last_rewards(state.seen)
        lateness = (self._spent(state) - CAUTION_FROM) / (CAUTION_TO - CAUTION_FROM)
        caution = max(len(paying) / PAYING_ENDINGS, lateness, LEAST_CAUTION)
        means = [kind.sum() / max(len(kind), 1) for kind in (costly, paying)]
        return np.array([min(caution, 1) * means[0], means[1]], np.float32)

    def _practise(
        self,
        state: State,
        rng: np.random.Generator,
        index: int,
        start: float,
        stop: float,
        factor: int = 1,
    ) -> Round:
        """PPO's own schedules run from `start` to `stop`."""
        real = next(self._windows(state, rng, START_WINDOWS, 0))
        self.imagination.furnish(state.weights, self._endings(state), real, rng)
        self.imagination.reset(int(rng.integers(1 << 62)))
        rounds = math.ceil(self.settings.imagined_steps / (IMAGINED_SLOTS * IMAGINED_HORIZON))
        practice, shares = state.practice, np.linspace(start, stop, factor * rounds, endpoint=False)
        for count, share in enumerate(shares.tolist(), index * POLISH_FACTOR * rounds):
            practice, _, figures = self.ppo.advance(practice, count, share)
        tally = self.imagination.take_tallies().sum(axis=0)
        figures["imagined_return"] = float(tally[Ledger.RETURN] / max(tally[Ledger.EPISODES], 1))
        return state._replace(practice=practice), figures


def _cosine(start: float, stop: float, updates: int) -> Array:
    """Rounded up to whole chunks."""
    shares = np.linspace(start, stop, math.ceil(updates / CHUNK) * CHUNK, endpoint=False)
    return np.array([cosine(share) for share in shares])


def _ppo_settings(settings: WorldModelSettings) -> PPOSettings:
    return PPOSettings(
        name="ppo",
        steps=1,  # the rounds are counted here
        slots=IMAGINED_SLOTS,
        horizon=IMAGINED_HORIZON,
        minibatch=IMAGINED_MINIBATCH,
        epochs=IMAGINED_EPOCHS,
        width=settings.width,
        learning_rate=settings.policy_learning_rate,
        critic_learning_rate=settings.policy_learning_rate,
        discount=settings.discount,
        entropy=settings.entropy,
        return_memory=RETURN_MEMORY,
    )
