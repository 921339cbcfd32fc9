"""All that flies: observations in, actions out. A policy, a scripted pilot or a user's function."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces

from perilune.core.errors import InputError, blame
from perilune.sim.records import Array
from perilune.sim.simulator import MAX_SLOTS, Space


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
    """A user's function of one observation, or an object.

    An object is called, or else its `predict` is, as Stable-Baselines3's. One with `reset()` has it
    called before each episode. One with `batched = True` is given all episodes at once, always in
    the same rows, and `reset()` before each such batch.
    """

    def __init__(
        self, pilot: Any, name: str, observation_space: Space, action_space: Space
    ) -> None:
        self._name, self._observation_space, self._action_space = (
            name,
            observation_space,
            action_space,
        )
        if isinstance(pilot, type):
            pilot = self._call(pilot)
        self._reset = getattr(pilot, "reset", None)
        self._is_batched = getattr(pilot, "batched", False)
        self._state: Any = None  # of a recurrent model
        self._function: Callable[[Any], Any] = pilot
        if hasattr(pilot, "predict") and not callable(pilot):
            self._function, self._is_batched = self._predicting(pilot), True
        elif not callable(pilot):
            raise InputError(f"{name} is no function, and has no predict method.")
        if self._reset and not self._is_batched:
            self.max_episodes = 1

    def _predicting(self, model: Any) -> Callable[[Array], Array]:
        def predict(observations: Array) -> Array:
            actions, self._state = model.predict(observations, self._state, deterministic=True)
            return actions

        return predict

    def _call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return function(*arguments)
        except Exception as error:  # whatever someone else's code raises
            raise InputError(f"{self._name} failed: {blame(error)}") from error

    def start(self, episodes: int) -> Array:
        """The user's object keeps its own memory, so ours is which of its rows still fly."""
        if self._reset:
            self._call(self._reset)
        space, self._state = self._observation_space, None
        self._latest = np.zeros((episodes, *(space.shape or ())), space.dtype)
        return np.arange(episodes)

    def act(self, observations: Array, memory: Array) -> tuple[Array, Array]:
        self._latest[memory] = observations.reshape(-1, *self._latest.shape[1:])
        if self._is_batched:
            given = self._call(self._function, self._latest.copy())
            return self._checked(given, len(self._latest))[memory], memory
        given = [self._call(self._function, row) for row in self._latest[memory]]
        return self._checked(given, len(memory)), memory

    def _checked(self, given: Any, count: int) -> Array:
        space = self._action_space
        try:
            actions = np.array(given, float).reshape(count, *(space.shape or ()))
        except (TypeError, ValueError):
            actions = np.array(np.nan)
        if np.isfinite(actions).all():
            if isinstance(space, spaces.Box):
                actions = actions.clip(space.low, space.high)
                return actions if np.dtype(space.dtype).kind == "f" else actions.round()
            if np.isin(actions, space.start + np.arange(space.n)).all():
                return actions
        shown = " ".join(repr(given if self._is_batched else given[:3]).split())[:200]
        raise InputError(f"{self._name} must give actions in {space}. It gave: {shown}")
