"""Frames in place of a mission's own observations."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import ArrayLike

from perilune.core.errors import InputError
from perilune.core.settings import Settings
from perilune.sim.drawing.frames import SHAPE, frame_space
from perilune.sim.records import Array
from perilune.sim.simulator import Choose, Learn, Ledger, Space, Step

if TYPE_CHECKING:
    from perilune.sim.driver import Driver
    from perilune.sim.gym_simulator import GymSimulator

MAX_SLOTS = 1 << 16  # whose frames take 0.8 GB
FLOWN_SLOTS = 256  # episodes in flight at once, where none resets


class Camera(Settings):
    """The `[camera]` table."""

    enabled: bool = True
    # Weights on red, green and blue that pick out the moving object. They serve to score
    # predictions, and no model sees them. If not given, they are estimated from the frames.
    tint: tuple[float, float, float] | None = None


class FrameSimulator:
    """A `Simulator` that shows another through a camera. Its observations are flat bytes."""

    critic_only = 0

    def __init__(
        self, make: Callable[[AutoresetMode], Driver | GymSimulator], mode: AutoresetMode
    ) -> None:
        # A reset in the same step would lose the last frame, so that is done here.
        inner = make(AutoresetMode.DISABLED if mode == AutoresetMode.SAME_STEP else mode)
        if inner.slots > MAX_SLOTS:
            raise InputError(f"{inner.slots:,} slots with frames; the limit is {MAX_SLOTS:,}.")
        self.inner, self.slots, self.action_space = inner, inner.slots, inner.action_space
        self.observation_space: Space = frame_space()
        self._mode = mode
        self._live = np.zeros(self.slots, bool)  # the slots that a step changes
        self._frames, self._finals = (
            np.zeros((self.slots, np.prod(SHAPE)), np.uint8) for _ in range(2)
        )

    @property
    def ledger(self) -> Ledger:
        return self.inner.ledger

    def _rendered(self, slots: Array) -> Array:
        self.inner.shoot(slots, self._frames.reshape(-1, *SHAPE))
        return self._frames

    def reset(self, seed: int, slots: int | None = None) -> Array:
        self.inner.reset(seed, slots)
        self._live = np.arange(self.slots) < (slots or self.slots)
        return self._rendered(np.flatnonzero(self._live))

    def reset_slots(self, which: Array | int, seeds: ArrayLike | None = None) -> Array:
        self.inner.reset_slots(which, *(() if seeds is None else (seeds,)))
        self._live[which] = True
        return self._rendered(np.atleast_1d(which))

    def observe(self) -> Array:
        return self._frames

    def step(self, actions: ArrayLike) -> Step:
        step = self.inner.step(actions)  # type: ignore[arg-type]
        frames = self._rendered(self._live.nonzero()[0])
        results = step.reward, step.terminated, step.truncated
        if len(ended := (step.terminated | step.truncated).nonzero()[0]):
            self._finals[ended] = frames[ended]
            self._live[ended] = self._mode == AutoresetMode.NEXT_STEP
            if self._mode == AutoresetMode.SAME_STEP:
                results = step.reward.copy(), step.terminated.copy(), step.truncated.copy()
                self.reset_slots(ended)
        return Step(frames, *results, self._finals)

    def run_compiled(self, choose: Choose, learn: Learn, memory: Any, steps: int) -> None:
        raise InputError("This learner cannot learn from frames. Use --learner world-model.")

    def snapshot(self, slots: Array) -> Array:
        return self.inner.snapshot(slots)

    def take_tallies(self) -> Array:
        return self.inner.take_tallies()

    def save(self) -> dict[str, Array]:
        return self.inner.save()

    def restore(self, saved: Mapping[str, Array]) -> None:
        self.inner.restore(saved)
        self._live[:] = True
        self._rendered(np.arange(self.slots))

    def close(self) -> None:
        self.inner.close()
