"""Recorded episodes: all that a world model learns from.

A frame is kept as the bytes in which it differs from its episode's backdrop, which loses nothing.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from perilune.core.cores import in_threads
from perilune.learners.scaling import ActionDecoder, feature_count
from perilune.sim.drawing.frames import SHAPE
from perilune.sim.records import Array
from perilune.sim.simulator import Simulator, Space

BACKDROP_FRAMES = 11  # the median is taken over this many
BATCH = 64  # frames at a time, so that the work stays in the processor's cache

Choose = Callable[[Array, Array], Array]  # (slots in flight, their frames) to encoded actions


class Recording(NamedTuple):
    starts: Array  # of each episode among the frames, and the end of the last
    terminated: Array  # for each episode; otherwise it was cut short
    backdrops: Array
    actions: Array  # (frames, elements), encoded: what was done on seeing each frame,
    rewards: Array  # and what it earned. Both are zero at an episode's last frame.
    change_starts: Array  # of each frame among the next two, and the end of the last
    places: Array
    values: Array

    @classmethod
    def empty(cls, action_space: Space) -> "Recording":
        nothing = np.zeros((0, feature_count(action_space)), np.float32)
        edge, no_bytes = np.zeros(1, int), np.zeros(0, np.uint8)
        backdrops, places = no_bytes.reshape(0, *SHAPE), no_bytes.astype(np.uint16)
        return cls(edge, no_bytes > 0, backdrops, nothing, nothing[:, 0], edge, places, no_bytes)

    @classmethod
    def of_episode(
        cls, frames: Array, actions: Array, rewards: Array, terminated: bool
    ) -> "Recording":
        """There is one more frame than there are actions."""
        flat = frames.reshape(len(frames), -1)
        backdrop = _backdrop(flat)
        changed = np.flatnonzero(flat != backdrop)
        return cls(
            np.array([0, len(flat)]),
            np.array([terminated]),
            backdrop.reshape(1, *SHAPE),
            np.pad(actions.astype(np.float32), ((0, 1), (0, 0))),
            np.pad(rewards.astype(np.float32), (0, 1)),
            changed.searchsorted(np.arange(len(flat) + 1) * backdrop.size),
            (changed % backdrop.size).astype(np.uint16),
            flat.ravel()[changed],
        )

    def followed_by(self, others: list["Recording"]) -> "Recording":
        def joined(name: str) -> Array:
            parts = [getattr(recording, name) for recording in (self, *others)]
            if name.endswith("starts"):
                return np.concatenate([[0], *map(np.diff, parts)]).cumsum()
            return np.concatenate(parts)

        return Recording(*map(joined, self._fields))

    @property
    def episodes(self) -> int:
        return len(self.terminated)

    @property
    def size(self) -> int:
        """The number of frames."""
        return len(self.rewards)

    def episode_of(self, indices: Array) -> Array:
        return self.starts.searchsorted(indices, "right") - 1

    def backdrops_of(self, indices: Array) -> Array:
        return self.backdrops[self.episode_of(indices)]

    def frames(self, indices: Array) -> Array:
        frames, firsts = self.backdrops_of(indices), self.change_starts[indices]
        counts = self.change_starts[indices + 1] - firsts
        changes = np.arange(counts.sum()) + np.repeat(firsts - counts.cumsum() + counts, counts)
        rows = np.repeat(np.arange(len(indices)), counts)
        frames.reshape(len(indices), -1)[rows, self.places[changes]] = self.values[changes]
        return frames

    def mapped(self, function: Callable[[Array], Array], most: int | None = None) -> Array:
        """The rows that `function` gives for the indices of the frames, taken a few at a time."""
        return in_batches(function, np.arange(self.size)[:most], in_threads)


def in_batches(function: Callable[[Array], Array], rows: Array, mapping: Any = map) -> Array:
    parts = (rows[at : at + BATCH] for at in range(0, len(rows), BATCH))
    return np.concatenate(list(mapping(function, parts)))


def _backdrop(flat: Array) -> Array:
    """The median of frames spread evenly along the change, so that what pauses leaves no ghost."""
    steps = (np.maximum(flat[1:], flat[:-1]) - np.minimum(flat[1:], flat[:-1])).sum(axis=1)
    change = np.concatenate([[0], steps.cumsum()])
    chosen = flat[change.searchsorted(np.linspace(0, change[-1], BACKDROP_FRAMES))]
    backdrop, varying = chosen[0].copy(), (chosen != chosen[0]).any(axis=0)
    backdrop[varying] = np.median(chosen[:, varying], axis=0)
    return backdrop


def random_actions(space: Space, rng: np.random.Generator, count: int) -> Array:
    """Encoded, as columns: a choice is one-hot, and a box's bounds are ±1."""
    if isinstance(space, spaces.Discrete):
        return np.eye(int(space.n), dtype=np.float32)[:, rng.integers(space.n, size=count)]
    return rng.uniform(-1, 1, (feature_count(space), count)).astype(np.float32)


def encoded(space: Space, actions: Array) -> Array:
    """Valid actions, a row each, as columns."""
    if isinstance(space, spaces.Discrete):
        return np.eye(int(space.n), dtype=np.float32)[:, actions - space.start]
    return ActionDecoder(space).encoded(actions).astype(np.float32)


def record(
    simulator: Simulator,
    choose: Choose,
    episodes: int,
    seed: int,
    repeat: int,
    most_steps: float = math.inf,
) -> tuple[list[Recording], int]:
    """Fly an episode in each of the first slots, holding each action for `repeat` steps.

    All are cut short before they would pass `most_steps` together. Also returns the steps taken.
    """
    space, decode = simulator.action_space, ActionDecoder(simulator.action_space)
    actions = np.zeros((simulator.slots, *(space.shape or ())), space.dtype)
    flying, steps = np.arange(episodes), 0
    frames = simulator.reset(seed, episodes).reshape(-1, *SHAPE)
    logs: list[tuple[list[Array], ...]] = [([frames[slot].copy()], [], []) for slot in flying]
    recordings: dict[int, Recording] = {}
    while len(flying):
        chosen = choose(flying, frames[flying])
        actions[flying] = decode(chosen)
        rewards, (terminated, ended) = np.zeros(simulator.slots), np.zeros((2, len(actions)), bool)
        for _ in range(repeat):
            steps += int(np.count_nonzero(~ended[flying]))
            step = simulator.step(actions)
            rewards += step.reward
            terminated |= step.terminated
            ended |= step.terminated | step.truncated
        frames = step.observation.reshape(-1, *SHAPE)
        ended |= steps + repeat * np.count_nonzero(~ended[flying]) > most_steps
        for slot, action in zip(flying.tolist(), chosen.T, strict=True):
            news = frames[slot].copy(), action, rewards[slot]
            for log, entry in zip(logs[slot], news, strict=True):
                log.append(entry)
            if ended[slot]:
                seen, taken, earned = map(np.array, logs[slot])
                recordings[slot] = Recording.of_episode(seen, taken, earned, terminated[slot])
                logs[slot] = ()
        flying = flying[~ended[flying]]
    return [recordings[slot] for slot in range(episodes)], steps
