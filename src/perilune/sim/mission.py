"""A mission ready to fly: its definition, its params, and the spaces that follow from them."""

from __future__ import annotations

import functools
import pickle
from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from perilune.core.errors import InputError
from perilune.sim.compiling import digest, names_in
from perilune.sim.defaults import completed
from perilune.sim.definition import Actions, Definition
from perilune.sim.observation import Input, Observation, chosen
from perilune.sim.random import Stream, seed_stream
from perilune.sim.records import Array, Fields, leaves
from perilune.sim.sets import SetBox
from perilune.sim.simulator import TIME_LIMIT, Ledger, Space

LARGEST = float(np.finfo(np.float32).max)


class Rules(NamedTuple):
    """The functions of a definition that the kernels compile, and are cached by."""

    reset: Callable[..., None]
    step: Callable[..., tuple[Any, int]]
    observe: Callable[..., None]
    measure: Callable[..., Any]
    at_time_limit: Callable[..., int]


class Mission:
    def __init__(self, definition: Definition, params: Array, observed: Sequence[str] = ()) -> None:
        """`params` is one record. `observed` names the inputs, in the order that a run knows."""
        self._given, self._observed = definition, observed
        self.definition: Any = completed(definition)  # none of its parts is missing
        self.params, self.values = params, Fields(params[0])
        self.rules = Rules(*(getattr(self.definition, name) for name in Rules._fields))
        self.state_dtype: np.dtype[np.void] = self.definition.state.dtype
        self.time_limit_steps: int | None = definition.time_limit_steps
        self.step_s: float = float(self._from_params(definition.step_s))
        if not (self.step_s > 0 and (self.time_limit_steps is None or self.time_limit_steps > 0)):
            raise InputError("step_s and time_limit_steps must be above 0.")
        actions = self._from_params(definition.actions)
        self.action_space, self.action_names = _action_space(actions), tuple(actions)
        self.charted_columns = tuple(self._from_params(self.definition.charted_columns))

    def __reduce__(self) -> tuple[Any, ...]:
        """Environments are sent to other processes, and a definition may hold lambdas."""
        import cloudpickle

        return _unpickled, (cloudpickle.dumps(self._given), self.params, self._observed)

    def __deepcopy__(self, memo: Any) -> Mission:
        return self

    def _from_params(self, field: Any) -> Any:
        return field(self.values) if callable(field) else field

    def start(self, seed: int) -> tuple[Fields, Any]:
        """The first state of an episode and its stream, in plain Python."""
        state, stream = Fields(np.zeros(1, self.state_dtype)[0]), Fields(Stream.pack()[0])
        with np.errstate(all="ignore"):  # the stream overflows by design
            seed_stream(stream, seed)  # type: ignore[arg-type]
            self.rules.reset(state, self.values, stream)
        return state, stream

    @functools.cached_property
    def declared(self) -> list[Input]:
        """All that `observe` adds, in its order."""
        observation = Observation()
        with np.errstate(all="ignore"):
            self.rules.observe(self.start(0)[0], self.values, observation)
        return observation.inputs

    @functools.cached_property
    def inputs(self) -> list[Input]:
        """The columns of a simulator's observations: the policy's, and then the critic's own."""
        declared = self.declared
        for_policy = [one.name for one in declared if not one.is_for_critic]
        for_critic = [one.name for one in declared if one.is_for_critic]
        names = self._observed or [*(self.definition.observed or for_policy), *for_critic]
        if not (inputs := [declared[place] for place in chosen(declared, names)]):
            raise InputError("observe must add an input.")
        return inputs

    @property
    def places(self) -> Array:
        """Where each of the `inputs` is among the `declared`."""
        places = {one.name: place for place, one in enumerate(self.declared)}
        return np.array([places[one.name] for one in self.inputs])

    @property
    def critic_only(self) -> int:
        return sum(one.is_for_critic for one in self.inputs)

    @functools.cached_property
    def observation_space(self) -> spaces.Box:
        bounds = [(one.low, one.high) for one in self.inputs if not one.is_for_critic]
        low, high = np.clip(bounds, -LARGEST, LARGEST).astype(np.float32).T
        members = self.definition.members
        return SetBox(low, high, members(self.values)) if members else spaces.Box(low, high)

    @property
    def ledger(self) -> Ledger:
        success: IntEnum = self.definition.success
        endings = tuple(outcome.name.lower() for outcome in sorted(type(success))[1:])
        return Ledger(
            outcomes=(*endings, TIME_LIMIT) if self.time_limit_steps else endings,
            success=success.name.lower(),
            reward_terms=self.definition.reward_terms._fields,
            metrics=self.definition.metrics._fields,
        )

    @functools.cached_property
    def world_params(self) -> set[str]:
        """A constant of a user's controller is among the params too, where no rule reads it."""
        given, names = self._given, set(self.params.dtype.names or ())
        if given.settings:
            return names
        rules = [getattr(given, name) for name in (*Rules._fields, "step_s", "actions")]
        read = names_in(*rules, given.onboard and given.onboard.sense, unless_of="onboard")
        return names & (read | {"onboard", "_half_widths"})

    @property
    def digest(self) -> str:
        """Changes with the code of the rules, and with those params that take part in a flight."""
        fields = sorted(leaves(self.params).items())
        values = [value for name, value in fields if name.partition(".")[0] in self.world_params]
        return digest(self.rules, self.ledger, self.time_limit_steps, *values)


def _unpickled(definition: bytes, params: Array, observed: Sequence[str]) -> Mission:
    return Mission(pickle.loads(definition), params, observed)


def _action_space(actions: Actions) -> Space:
    try:
        if isinstance(actions, Mapping):
            low, high = np.array(list(actions.values()), np.float32).T
            if (low < high).all():
                return spaces.Box(low, high)
        elif isinstance(actions, list | tuple) and actions:
            return spaces.Discrete(len(actions))
    except (TypeError, ValueError):
        pass
    raise InputError('actions must be like ["coast", "burn"], or like {"throttle": (0, 1)}.')
