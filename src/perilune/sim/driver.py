"""The batch driver: a mission as many slots, with the time limit, resets and threads."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode
from numpy.typing import ArrayLike

from perilune.core.errors import InputError
from perilune.core.notices import log
from perilune.sim import kernels
from perilune.sim.drawing.frames import View, central_square
from perilune.sim.kernels import NEXT_SEED_DUE, ON_ENDING, RESET_DUE, TRUNCATED, Control
from perilune.sim.mission import Mission
from perilune.sim.records import Array, Fields, leaves, record_dtype
from perilune.sim.shapes import Colour
from perilune.sim.simulator import MAX_SEED, MAX_SLOTS, TIME_LIMIT, Choose, Learn, Space, Step
from perilune.sim.threads import ThreadPool


class Driver:
    """A `Simulator` of a compiled mission. An episode depends on its seed and actions alone."""

    def __init__(
        self,
        mission: Mission,
        slots: int,
        mode: AutoresetMode = AutoresetMode.SAME_STEP,
        threads: int | None = None,
    ) -> None:
        if not 1 <= slots <= MAX_SLOTS:
            raise InputError(f"The number of slots must be from 1 to {MAX_SLOTS:,}, not {slots:,}.")
        self.mission = mission
        self.slots = slots
        self.observation_space: Space = mission.observation_space
        self.action_space = mission.action_space
        self.critic_only = mission.critic_only
        self.ledger = mission.ledger

        slot = kernels.slot_dtype(mission)
        self.records = np.zeros(slots, slot)
        self.records["outcome"] = TRUNCATED  # at rest until the first reset
        self.tallies = np.zeros((slots, self.ledger.width))
        parts = [("params", mission.params.dtype), ("control", Control.dtype)]
        self.shared = np.zeros(1, record_dtype(*parts))
        self.shared["params"] = mission.params
        self.shared["control"] = Control.pack(
            on_ending=ON_ENDING[mode],
            time_limit_steps=mission.time_limit_steps or 0,
            endings=len(self.ledger.outcomes) - bool(mission.time_limit_steps),
            first_term=self.ledger.first_term,
        )

        space = mission.action_space
        self._whole = isinstance(space, spaces.Discrete)
        bounds = [space.low, space.high] if isinstance(space, spaces.Box) else [[0], [space.n - 1]]
        self._action_bounds = np.array(bounds, float)
        self._action_shape = (slots, *(space.shape or ()))
        self._actions = np.zeros((slots, self._action_bounds.shape[1]))
        self._step = written = Step.zeros(slots, len(mission.inputs))
        places = np.zeros(0, int)
        if mission.inputs != mission.declared:  # as for a run that is older than its mission's code
            written, places = Step.zeros(slots, len(mission.declared)), mission.places
        self._declared = written.observation, written.final_observation, places
        self._threads = threads
        self._pool = self._new_pool()

    @property
    def _arrays(self) -> tuple[Array, ...]:
        return self.records, self.shared, self._actions, self.tallies, *self._declared, *self._step

    def _new_pool(self) -> ThreadPool:
        return ThreadPool(kernels.batch_kernel(self.mission.rules), self._threads, *self._arrays)

    def limit_steps(self, time_limit_steps: int | None) -> None:
        """In place of the mission's own time limit."""
        self._control["time_limit_steps"] = time_limit_steps or 0

    def reset(self, seed: int, slots: int | None = None) -> Array:
        self.tallies[:], self.records["outcome"] = 0.0, TRUNCATED
        which = np.arange(slots or self.slots)
        return self.reset_slots(which, checked_seeds(seed) + which)

    def reset_slots(self, which: Array | int, seeds: ArrayLike | None = None) -> Array:
        """Start these slots on the episodes of these seeds, or else on their next ones."""
        if seeds is not None:
            self.records["seed"][which] = checked_seeds(seeds)
        self.records["outcome"][which] = RESET_DUE if seeds is not None else NEXT_SEED_DUE
        self._control["only_resets"] = True
        self._run(self._pool.run)
        self._control["only_resets"] = False
        return self._step.observation

    @property
    def _control(self) -> Array:
        return self.shared["control"]

    def observe(self) -> Array:
        return self._step.observation

    def step(self, actions: ArrayLike) -> Step:
        try:
            given = np.asarray(actions)
        except ValueError:
            raise InputError("Every slot's action must have the same shape.") from None
        if given.shape != self._action_shape or given.dtype.kind not in "biuf":
            raise InputError(
                f"Actions must be numbers of shape {self._action_shape}, "
                f"not {given.dtype} of shape {given.shape}."
            )
        self._actions[:] = given.reshape(self._actions.shape)
        bad = kernels.admit_actions(self._actions, self._action_bounds, self._whole)
        if bad >= 0:
            raise InputError(
                f"The action {given[bad]} of slot {bad} is not in {self.action_space}."
            )
        self._run(self._pool.run)
        return self._step

    def run_compiled(self, choose: Choose, learn: Learn, memory: Any, steps: int) -> None:
        loop = kernels.learning_kernel(self.mission.rules, choose, learn)
        self._run(loop, steps, memory, self._step, *self._arrays)

    def _run(self, compiled: Callable[..., None], *arguments: Any) -> None:
        try:
            compiled(*arguments)
        except (ArithmeticError, AssertionError, IndexError, ValueError) as error:
            raise InputError(f"The mission's code failed in flight: {error!r}.") from error

    def snapshot(self, slots: Array) -> Array:
        """As plain bytes, which NumPy copies and joins far faster than nested records."""
        return self.records["state"].view(f"V{self.mission.state_dtype.itemsize}")[slots]

    def shoot(self, slots: Array, frames: Array) -> None:
        """Put the camera's frame of each of these slots in its row."""
        kernels.camera_kernel(self.mission.definition.draw)(
            self.records, slots, frames, *self._view
        )

    @functools.cached_property
    def _view(self) -> tuple[View, Colour]:
        scene = self.mission.definition.scene(self.states(), 0, self.mission.values)
        return central_square(scene), scene.background

    def states(self) -> Any:
        """Each slot's state, with fields as attributes. A view: the next step changes it."""
        return Fields(self.records["state"])

    def outcome_name(self, slot: int) -> str:
        """How this slot's last finished episode ended."""
        outcome = self.records["last_outcome"][slot]
        return TIME_LIMIT if outcome == TRUNCATED else self.ledger.outcomes[outcome - 1]

    def succeeded(self, slots: Array) -> Array:
        """Whether each of these slots' last finished episode was a success."""
        return self.records["last_outcome"][slots] == self.mission.definition.success.value

    def take_tallies(self) -> Array:
        taken = self.tallies.copy()
        self.tallies[:] = 0.0
        return taken

    def save(self) -> dict[str, Array]:
        """Each field by its name, so that the code may move them. Tallies are taken each round."""
        return {f"slots.{name}": view.copy() for name, view in self._saved_fields().items()}

    def _saved_fields(self) -> dict[str, Array]:
        fields = leaves(self.records) | {"observation": self._step.observation}
        sums = zip(self.ledger.reward_terms, fields.pop("term_sums").T, strict=True)
        return fields | {f"term_sums.{name}": view for name, view in sums}

    def restore(self, saved: Mapping[str, Array]) -> None:
        """Episodes in flight go on if all of the state was saved. Else they start anew."""
        fields = self._saved_fields()
        for name, view in fields.items():
            stored = saved.get(f"slots.{name}")
            if stored is None or (stored.shape, stored.dtype) != (view.shape, view.dtype):
                log.info("The episodes in flight start anew, since %s was not saved so.", name)
                return
        for name, view in fields.items():
            view[:] = saved[f"slots.{name}"]
        if len(places := self._declared[2]):  # a slot that rests is not observed again
            self._declared[0][:, places] = self._step.observation

    def close(self) -> None:
        pass

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_pool"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._pool = self._new_pool()


def checked_seeds(seeds: ArrayLike) -> Array:
    given = np.asarray(seeds)
    if given.dtype.kind not in "iu" or ((given < 0) | (given > MAX_SEED + MAX_SLOTS)).any():
        raise InputError(f"A seed must be a whole number from 0 to 2^62, not {seeds!s}.")
    return given.astype(np.int64)
