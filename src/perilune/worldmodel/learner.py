"""The `world-model` learner.

It records episodes of random actions and fits the model to them. Then each round it flies its
policy for real, fits the predictor again, and lets PPO practise in the predictor's imagination.
The autoencoder stays as it was first fitted, so that a code keeps its meaning.
"""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from perilune.core.errors import InputError
from perilune.core.records import Array
from perilune.core.simulator import Ledger, Simulator, hash_seed
from perilune.drawing.frames import frame_space
from perilune.learners import ppo
from perilune.learners.base import Figures
from perilune.learners.config import PPOSettings
from perilune.learners.optimiser import cosine
from perilune.worldmodel import autoencoder_training as lessons
from perilune.worldmodel.config import WorldModelSettings
from perilune.worldmodel.fitting import CHUNK, Loss, fit
from perilune.worldmodel.imagination import Imagination
from perilune.worldmodel.layers import Weights
from perilune.worldmodel.model import FORMS, WorldModel
from perilune.worldmodel.object_autoencoder import Sightings
from perilune.worldmodel.policy import FramePolicy, Watcher
from perilune.worldmodel.predictor import ending_rewards
from perilune.worldmodel.predictor_training import Encoded, Windows, predictor_loss, windows
from perilune.worldmodel.recording import (
    Choose,
    Recording,
    encoded,
    in_batches,
    random_actions,
    record,
)

PARTS = 4  # rounds, for the first fit of the autoencoder, and again for the predictor's
FIRST_FIT_SHARE = 0.25  # of the progress shown, when a policy is trained too
USUAL_EPISODES, UPDATES_POWER = 50, 0.4  # the first fit grows as this power of its episodes,
FRAMES_FOR_FULL_FIT = 1000  # and shrinks in proportion below this many frames
PAUSE_DECISIONS = (1, 6)
START_WINDOWS = 256
IMAGINED_SLOTS, IMAGINED_HORIZON = 512, 32


class State(NamedTuple):
    seen: Recording
    steps: Array  # real ones
    fits: Array  # rounds of fitting that are done
    weights: Weights  # none until the first of those
    practice: ppo.State


class WorldModelLearner:
    """Unlike other learners, it flies whole episodes, in a simulator that does not reset itself."""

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
        self._encoded: Encoded | None = None  # follows from the state, and is only a cache

    def start(self) -> State:
        zero = np.zeros((), int)
        return State(Recording.empty(self.action_space), zero, zero, {}, self.ppo.start())

    def policy(self, state: State) -> FramePolicy:
        practised = state.fits > 2 * PARTS
        return FramePolicy(
            self._model(state), self.ppo.policy(state.practice) if practised else None
        )

    def progress(self, state: State) -> float:
        """The budget of real steps says nothing of the first fit, which takes none."""
        if not self.settings.trains_policy:
            return (self._spent(state) + int(state.fits)) / (1 + 2 * PARTS)
        first_fit = min(int(state.fits) / (2 * PARTS + 1), 1)
        return FIRST_FIT_SHARE * first_fit + (1 - FIRST_FIT_SHARE) * self._spent(state)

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
            state, figures = self._practise(state, rng, index, 0.0)
        else:
            spent = self._spent(state)
            state = self._fly(state, rng, self.simulator.slots, self._explorer(state, rng))
            state, figures = self._refit_predictor(state, rng, spent)
            state, practice = self._practise(state, rng, index, spent)
            figures |= practice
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
        episodes = max(
            1, min(episodes, self.simulator.slots, most_steps // (repeat * settings.window))
        )
        seed = hash_seed(self.seed, int(rng.integers(1 << 62)))
        new, steps = record(self.simulator, choose, episodes, seed, repeat, most_steps)
        return state._replace(seen=state.seen.followed_by(new), steps=state.steps + steps)

    def _explorer(self, state: State, rng: np.random.Generator) -> Choose:
        """The policy, with slips and pauses. Without pauses it never learns that rest can pay."""
        settings, model, space = self.settings, self._model(state), self.action_space
        watcher, actor = Watcher(model, self.simulator.slots), self.ppo.policy(state.practice)
        options = random_actions(space, rng, 256)
        cheapest = options[:, [model.predictor.cost(options).argmin()]]
        pauses = np.zeros(self.simulator.slots, int)

        def choose(rows: Array, frames: Array) -> Array:
            actions = encoded(space, actor.act(watcher.see(rows, frames)))
            slips, stops = rng.random((2, len(rows))) < [
                [settings.slip_share],
                [settings.pause_share],
            ]
            actions[:, slips] = random_actions(space, rng, slips.sum())
            pauses[rows[stops]] = rng.integers(*PAUSE_DECISIONS, stops.sum())
            actions[:, pauses[rows] > 0] = cheapest
            pauses[rows] -= 1
            watcher.actions[:, rows] = actions
            return actions

        return choose

    def _first_rates(self, state: State, updates: int, peak: float) -> Array:
        """This round's stretch of a cosine."""
        growth = (state.seen.episodes / USUAL_EPISODES) ** UPDATES_POWER
        updates = math.ceil(updates * min(growth, state.seen.size / FRAMES_FOR_FULL_FIT) / PARTS)
        part = int(state.fits) % PARTS
        return peak * _cosine(part / PARTS, (part + 1) / PARTS, updates)

    def _fit_autoencoder(self, state: State, rng: np.random.Generator) -> tuple[State, Figures]:
        settings, seen = self.settings, state.seen
        figures: Figures = {}
        weights = state.weights or self.form.autoencoder.new(rng, seen, settings.channels)
        size, updates = settings.batch, settings.autoencoder_updates
        jobs: list[tuple[Loss, str, Iterator[Any], int]]
        if settings.form == "general":
            jobs = [(lessons.frame_loss, "plain", lessons.frame_batches(seen, rng, size), updates)]
        else:
            glimpsed = lessons.object_batches(seen, self._sightings(state), rng, size)
            jobs = [
                (
                    lessons.backdrop_loss,
                    "plain",
                    lessons.backdrop_batches(seen, rng, size),
                    updates,
                ),
                (lessons.object_loss, "object", glimpsed, settings.pose_updates),
            ]
        for loss, part, batches, updates in jobs:
            rates = self._first_rates(state, updates, settings.learning_rate)
            weights, reported = fit(loss, weights, part, batches, rates)
            figures |= reported
        return state._replace(weights=weights), figures

    def _sightings(self, state: State) -> Sightings:
        if not hasattr(self, "_sighted"):
            self._sighted = Sightings.of(state.seen)
        return self._sighted

    def _encode(self, state: State) -> Encoded:
        """An episode at a time, so that a resumed run rounds as an unbroken one does."""
        seen, autoencoder = state.seen, self._model(state).autoencoder
        parts = [self._encoded] if self._encoded else []
        for start, stop in itertools.pairwise(
            seen.starts[len(parts[0].pictures) if parts else 0 :]
        ):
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

    def _fit_predictor(self, state: State, rng: np.random.Generator) -> tuple[State, Figures]:
        if state.fits == PARTS:
            new = self.form.predictor.new(rng, state.seen, self._encode(state).codes)
            state = state._replace(weights=state.weights | new)
        return self._descend(
            state, rng, self._first_rates(state, self.settings.predictor_updates, 1)
        )

    def _refit_predictor(
        self, state: State, rng: np.random.Generator, spent: float
    ) -> tuple[State, Figures]:
        peak = 1 - 0.7 * spent
        return self._descend(state, rng, peak * _cosine(0, 0.9, self.settings.round_updates))

    def _descend(
        self, state: State, rng: np.random.Generator, rates: Array
    ) -> tuple[State, Figures]:
        settings, loss = self.settings, predictor_loss(self.form.predictor)
        batches = self._windows(state, rng, settings.batch, settings.blind_share)
        rates = rates * settings.predictor_learning_rate
        weights, figures = fit(
            loss, state.weights, "predictor", batches, rates, settings.weight_decay
        )
        return state._replace(weights=weights), figures

    def _practise(
        self, state: State, rng: np.random.Generator, index: int, spent: float
    ) -> tuple[State, Figures]:
        """PPO's own schedule runs from `spent` to the share of the budget that is spent by now."""
        real = next(self._windows(state, rng, START_WINDOWS, 0))
        self.imagination.furnish(state.weights, ending_rewards(state.seen), real, rng)
        self.imagination.reset(int(rng.integers(1 << 62)))
        rounds = math.ceil(self.settings.imagined_steps / (IMAGINED_SLOTS * IMAGINED_HORIZON))
        practice, shares = (
            state.practice,
            np.linspace(spent, self._spent(state), rounds, endpoint=False),
        )
        for count, share in enumerate(shares.tolist(), index * rounds):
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
        minibatch=1024,
        epochs=2,
        width=settings.width,
        learning_rate=settings.policy_learning_rate,
        critic_learning_rate=settings.policy_learning_rate,
        discount=settings.discount,
        entropy=settings.entropy,
        return_memory=20,
    )
