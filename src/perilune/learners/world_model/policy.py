"""A policy that flies from frames alone, through a world model's beliefs. It needs only NumPy."""

import dataclasses
import functools
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from perilune.core.errors import InputError
from perilune.learners.network_policy import NetworkPolicy
from perilune.learners.policy import NO_POLICY, Arrays, Policy, under
from perilune.learners.scaling import ActionDecoder, feature_count
from perilune.learners.world_model.model import WorldModel, as_frames
from perilune.learners.world_model.predictor import Scenery
from perilune.learners.world_model.recording import encoded, in_batches
from perilune.sim.drawing.frames import SHAPE, frame_space
from perilune.sim.records import Array
from perilune.sim.simulator import Space


class Watcher:
    """Follows many episodes, a decision at a time."""

    def __init__(self, model: WorldModel, episodes: int) -> None:
        self.autoencoder, self.predictor = model.autoencoder, model.predictor
        self.begun = np.zeros(episodes, bool)
        self.actions = np.zeros((feature_count(model.action_space), episodes), np.float32)
        self._belief: Any = None

    def see(self, rows: Array, frames: Array) -> Array:
        """What a policy is shown, a row each. Afterwards, put what was done in `actions`."""
        codes = in_batches(lambda some: self.autoencoder.follow(some).T, frames).T
        old = self.begun[rows]
        if len(going := rows[old]):
            scenery, actions = Scenery(self._pictures, going), self.actions[:, going]
            self._put(
                going, self.predictor.observe(self.beliefs(going), actions, codes[:, old], scenery)
            )
        if len(fresh := rows[~old]):
            pictures = in_batches(self.autoencoder.scenery, frames[~old])
            belief = self.predictor.begin(codes[:, ~old], Scenery(pictures, np.arange(len(fresh))))
            if self._belief is None:
                slots = len(self.begun)
                self._pictures: Array = np.zeros((slots, *pictures.shape[1:]))
                self._belief = belief._make(np.zeros((*part.shape[:-1], slots)) for part in belief)
            self._pictures[fresh], self.begun[fresh] = pictures, True
            self._put(fresh, belief)
        return self.predictor.features(self.beliefs(rows)).T

    def beliefs(self, rows: Array) -> Any:
        return self._belief._make(part[..., rows] for part in self._belief)

    def _put(self, rows: Array, belief: Any) -> None:
        for part, news in zip(self._belief, belief, strict=True):
            part[..., rows] = news


@dataclasses.dataclass
class Memory:
    watcher: Watcher
    rows: Array  # the watcher's, of the episodes that still fly
    waits: Array  # by the watcher's rows: steps until the next decision

    def __getitem__(self, mask: Array) -> "Memory":
        return Memory(self.watcher, self.rows[mask], self.waits)


class FramePolicy(Policy):
    """Called, it keeps its own memory: show it every frame, and `reset` it when an episode ends."""

    kind = "frames"

    def __init__(self, model: WorldModel, actor: Policy | None) -> None:
        super().__init__(frame_space(), model.action_space)
        self.model, self.actor = model, actor
        self._decode = ActionDecoder(model.action_space)
        self._memory: Memory | None = None

    @functools.cached_property
    def _model_in_float64(self) -> WorldModel:
        """So that an action does not depend on the size of the batch."""
        weights = {name: part.astype(float) for name, part in self.model.weights.items()}
        return WorldModel(weights, self.action_space, self.model.action_repeat)

    def start(self, episodes: int) -> Memory:
        if self.actor is None:
            raise InputError(NO_POLICY)
        watcher = Watcher(self._model_in_float64, episodes)
        return Memory(watcher, np.arange(episodes), np.zeros(episodes, int))

    def act(self, observations: Array, memory: Memory) -> tuple[Array, Memory]:
        assert self.actor
        watcher, due = memory.watcher, memory.waits[memory.rows] == 0
        if len(rows := memory.rows[due]):
            frames = observations[due].astype(np.uint8, copy=False).reshape(-1, *SHAPE)
            actions = self.actor.actions(watcher.see(rows, frames))
            watcher.actions[:, rows] = encoded(self.action_space, actions)
            memory.waits[rows] = self.model.action_repeat
        memory.waits[memory.rows] -= 1
        return self._decode(watcher.actions[:, memory.rows]), memory

    def actions(self, observations: Array) -> Array:
        memory = self._memory or self.start(len(observations))
        if len(observations) != len(memory.rows):
            raise InputError(
                f"This policy is following {len(memory.rows)} episodes, and was given "
                f"{len(observations)} frames. Call its reset() before new episodes."
            )
        actions, self._memory = self.act(observations, memory)
        return actions

    def __call__(self, observation: ArrayLike) -> Any:
        """The action for one frame, or the actions for a frame of each of many episodes."""
        frames = as_frames(observation)
        if frames.ndim > 4:
            raise InputError(f"Give a frame, or a batch of them, not the shape {frames.shape}.")
        actions = self.actions(frames.reshape(-1, *SHAPE))
        return actions[0] if frames.ndim == 3 else actions

    def reset(self, mask: ArrayLike | None = None) -> None:
        """Forget every episode, or those of the rows where `mask` is true."""
        if mask is None:
            self._memory = None
        elif memory := self._memory:
            chosen = np.atleast_1d(mask).astype(bool)
            if chosen.shape != memory.rows.shape:
                raise InputError(
                    f"The mask must have shape {memory.rows.shape}, not {chosen.shape}."
                )
            memory.watcher.begun[chosen], memory.waits[chosen] = False, 0

    def _weights(self) -> dict[str, Array]:
        actor = self.actor.to_arrays() if self.actor else {}
        return {
            "action_repeat": np.array(self.model.action_repeat),
            **{f"model.{name}": array for name, array in self.model.weights.items()},
            **{f"actor.{name}": array for name, array in actor.items()},
        }

    @classmethod
    def _from_weights(cls, observation_space: Space, action_space: Space, saved: Arrays) -> Self:
        model = WorldModel(under("model", saved), action_space, saved["action_repeat"].item())
        actor = NetworkPolicy.from_arrays(arrays) if (arrays := under("actor", saved)) else None
        return cls(model, actor)
