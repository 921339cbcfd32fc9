"""All that flies: observations in, actions out. A policy, a scripted pilot or a user's function."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from perilune.core.errors import InputError, blame
from perilune.sim.records import Array
from perilune.sim.simulator import MAX_SLOTS, Space


class Names(NamedTuple):
    """What a network's inputs and outputs mean. Empty where they go by their places alone."""

    inputs: tuple[str, ...] = ()  # the policy's, and then the critic's own
    actions: tuple[str, ...] = ()
    units: tuple[float, ...] = ()  # of the inputs


class Controller(ABC):
    """It flies many episodes side by side. All that changes in flight is in its memory."""

    max_episodes = MAX_SLOTS  # side by side

    def start(self, episodes: int) -> Any:
        """The memory that these episodes begin with, or None. `memory[mask]` keeps some of them."""
        return None

    @abstractmethod
    def act(self, observations: Array, memory: Any) -> tuple[Array, Any]:
        """The actions for flat observations, a row each, and the memory after them."""


class Law(Controller):
    """A function of a batch of observations, with no memory."""

    def __init__(self, actions: Callable[[Array], Array]) -> None:
        self.actions = actions

    def act(self, observations: Array, memory: None) -> tuple[Array, None]:
        return self.actions(observations), None


class OwnPilot(Controller):
    """A user's function, object or class, or a model with Stable-Baselines3's `predict`.

    It may remember, so it flies one episode at a time unless it says `batched = True`. Before each
    episode or batch its `reset()` is called, or else a fresh copy is made.
    """

    def __init__(
        self, pilot: Any, name: str, observation_space: Space, action_space: Space
    ) -> None:
        self._name, self._spaces = name, (observation_space, action_space)
        self._pilot = self._call(pilot) if isinstance(pilot, type) else pilot
        self._predicts = hasattr(self._pilot, "predict") and not callable(self._pilot)
        if not (self._predicts or callable(self._pilot)):
            raise InputError(f"{name} is no function, and has no predict method.")
        self._is_batched = self._predicts or getattr(self._pilot, "batched", False)
        self.max_episodes = MAX_SLOTS if self._is_batched else 1

    def _call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return function(*arguments)
        except Exception as error:  # whatever someone else's code raises
            raise InputError(f"{self._name} failed: {blame(error)}") from error

    def start(self, episodes: int) -> Array:
        """The user's object keeps its own memory, so ours is which of its rows still fly."""
        self._function = self._predicting() if self._predicts else self._pilot
        if hasattr(self._pilot, "reset"):
            self._call(self._pilot.reset)
        elif not self._predicts:
            self._function = self._call(copy.deepcopy, self._pilot)
        space = self._spaces[0]
        self._latest = np.zeros((episodes, *(space.shape or ())), space.dtype)
        return np.arange(episodes)

    def _predicting(self) -> Callable[[Array], Array]:
        state = None  # of a recurrent model

        def predict(observations: Array) -> Array:
            nonlocal state
            actions, state = self._pilot.predict(observations, state, deterministic=True)
            return actions

        return predict

    def act(self, observations: Array, memory: Array) -> tuple[Array, Array]:
        self._latest[memory] = observations.reshape(-1, *self._latest.shape[1:])
        seen = self._latest.copy()
        given = self._call(self._function, seen if self._is_batched else seen[0])
        return self._checked(given, len(seen))[memory], memory

    def _checked(self, given: Any, count: int) -> Array:
        space = self._spaces[1]
        try:
            actions = np.array(given, float).reshape(count, *(space.shape or ()))
        except (TypeError, ValueError):
            actions = np.array(np.nan)
        if np.isfinite(actions).all():
            if isinstance(space, spaces.Box):
                actions = actions.clip(space.low, space.high)
                return actions if np.dtype(space.dtype).kind == "f" else actions.round()
            if (actions == actions.clip(space.start, space.start + space.n - 1).round()).all():
                return actions
        shown = " ".join(repr(given).split())[:200]
        raise InputError(f"{self._name} must give actions in {space}. It gave: {shown}")
