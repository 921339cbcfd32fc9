"""Any Gymnasium environment as a `Simulator`."""

import functools
import traceback
from collections.abc import Callable, Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from perilune.core.errors import PeriluneError
from perilune.sim.drawing.frames import framed
from perilune.sim.records import Array
from perilune.sim.simulator import (
    TIME_LIMIT,
    Choose,
    Learn,
    Ledger,
    Space,
    Step,
    float_type,
    hash_seed,
)

# An environment that puts `is_success` in its `info` gains an outcome. The columns stay in place.
UNJUDGED = Ledger(("terminated", TIME_LIMIT), success=None)
JUDGED = Ledger((*UNJUDGED.outcomes, "success"), success="success")


class GymSimulator:
    """Steps single environments in turn, so no vector environment's reset mode comes into it."""

    critic_only = 0

    def __init__(
        self,
        make: Callable[[], gymnasium.Env[Any, Any]],
        slots: int,
        resets: bool,
        ledger: Ledger | None = None,
    ) -> None:
        """With a `ledger`, each episode's last `info` names its `outcome` and `metrics`."""
        self.slots, self._resets, self._told = slots, resets, ledger is not None
        self.ledger = ledger or UNJUDGED
        self.envs = [make() for _ in range(slots)]
        self.observation_space: Space = self.envs[0].observation_space  # type: ignore[assignment]
        self.action_space: Space = self.envs[0].action_space  # type: ignore[assignment]
        self._width = int(np.prod(self.observation_space.shape or ()))
        self._step = Step.zeros(slots, self._width, float_type(self.observation_space))
        self._tallies = np.zeros((slots, (ledger or JUDGED).width))
        self._returns, self._steps = [0.0] * slots, [0] * slots
        self._seed, self._episodes, self._flying = 0, [0] * slots, [False] * slots

    def reset(self, seed: int, slots: int | None = None) -> Array:
        self._tallies[:], self._flying = 0.0, [False] * self.slots
        self._seed, self._episodes = seed, [0] * self.slots
        for slot in range(slots or self.slots):
            self._begin(slot)
        return self._step.observation

    def reset_slots(self, which: Array | int) -> Array:
        """Start these slots on their next episodes."""
        for slot in np.atleast_1d(which).tolist():
            self._begin(slot)
        return self._step.observation

    def shoot(self, slots: Array, frames: Array) -> None:
        """Put the frame of each of these slots' own pictures in its row."""
        for slot in slots:
            try:
                frames[slot] = framed(self.envs[slot].render())
            except Exception as error:
                raise self._blame("render", error) from error

    def _begin(self, slot: int) -> None:
        count = self._episodes[slot]
        seed = hash_seed(self._seed, slot, count) if count else self._seed + slot
        try:
            observation, _ = self.envs[slot].reset(seed=seed)
            self._step.observation[slot] = np.reshape(observation, self._width)
        except Exception as error:
            raise self._blame("reset", error) from error
        self._returns[slot], self._steps[slot] = 0.0, 0
        self._episodes[slot], self._flying[slot] = count + 1, True

    def _blame(self, method: str, error: Exception) -> PeriluneError:
        """Whatever someone else's environment raises, or makes us raise by what it returns."""
        place = traceback.extract_tb(error.__traceback__)[-1]
        return PeriluneError(
            f"{type(self.envs[0].unwrapped).__name__}.{method} failed, or did not return what "
            f"Gymnasium and its spaces say: {error!r} at {place.filename}:{place.lineno}."
        )

    def observe(self) -> Array:
        return self._step.observation

    def step(self, actions: Array) -> Step:
        step = self._step
        step.reward[:], step.terminated[:], step.truncated[:] = 0.0, False, False
        given = (
            actions.tolist() if isinstance(self.action_space, spaces.Discrete) else actions.copy()
        )
        for slot, env in enumerate(self.envs):
            if not self._flying[slot]:
                continue
            try:
                observation, reward, terminated, truncated, info = env.step(given[slot])
                step.observation[slot] = np.asarray(observation).reshape(self._width)
                step.reward[slot] = reward = float(reward)
            except Exception as error:
                raise self._blame("step", error) from error
            self._returns[slot] += reward
            self._steps[slot] += 1
            if terminated or truncated:
                step.terminated[slot], step.truncated[slot] = terminated, not terminated
                step.final_observation[slot] = step.observation[slot]
                self._finish(slot, info)
        return step

    def _finish(self, slot: int, info: dict[str, Any]) -> None:
        outcome = TIME_LIMIT if self._step.truncated[slot] else "terminated"
        if self._told:
            outcome = info["outcome"]
        elif "is_success" in info:
            self.ledger, outcome = JUDGED, "success" if info["is_success"] else outcome
        tally, ledger = self._tallies[slot], self.ledger
        tally[: ledger.FIRST_OUTCOME] += 1, self._steps[slot], self._returns[slot]
        tally[ledger.FIRST_OUTCOME + ledger.outcomes.index(outcome)] += 1
        for column, name in enumerate(ledger.metrics, ledger.first_metric):
            tally[column] += info["metrics"][name]
        self._flying[slot] = False
        if self._resets:
            self._begin(slot)

    def run_compiled(self, choose: Choose, learn: Learn, memory: Any, steps: int) -> None:
        choose, learn, actions = _kernel(choose), _kernel(learn), np.zeros((self.slots, 1), int)
        for _ in range(steps):
            choose(memory, self._step.observation, actions)
            step = self.step(actions[:, 0])
            step.check_finite()
            learn(memory, actions, step)

    def snapshot(self, slots: Array) -> Array:
        return self._step.observation[slots]

    def take_tallies(self) -> Array:
        taken, self._tallies = self._tallies, np.zeros_like(self._tallies)
        return taken

    def save(self) -> dict[str, Array]:
        return {"seed": np.array(self._seed), "episodes": np.array(self._episodes)}

    def restore(self, saved: Mapping[str, Array]) -> None:
        """An outside environment cannot be saved, so each slot goes on to its next episode."""
        self._seed, self._episodes = saved["seed"].item(), saved["episodes"].tolist()
        self.reset_slots(np.arange(self.slots))

    def close(self) -> None:
        for env in self.envs:
            env.close()


@functools.cache
def _kernel(function: Callable[..., None]) -> Callable[..., None]:
    from perilune.sim.compiling import kernel  # only a compiled learner needs Numba

    return kernel(function)
