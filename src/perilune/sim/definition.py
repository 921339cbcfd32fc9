"""A user's own mission: `reset` and `step` in one file, named as `module:name`."""

import collections
import dataclasses
import functools
import importlib
from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
import pydantic
from gymnasium import spaces
from numba import literal_unroll
from numba.core.errors import NumbaError
from numba.extending import register_jitable

from perilune.core.errors import InputError
from perilune.core.settings import Settings
from perilune.sim.compiling import OPTIONS, compiled
from perilune.sim.drawing.traces import traces
from perilune.sim.driver import Driver
from perilune.sim.dry_run import dry_run
from perilune.sim.mission import Mission, Rules
from perilune.sim.records import Array, Record
from perilune.sim.settings import MissionTables
from perilune.sim.shapes import Scene
from perilune.sim.simulator import Space

LARGEST = float(np.finfo(np.float32).max)


class _OneTerm(NamedTuple):
    reward: float


class _NoParams(Record):
    unused: float = 0.0


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class Definition:
    """All that a mission needs. It is a `Blueprint`, as the folder of one of ours is."""

    state: type[Record]
    reset: Callable[..., None]  # (state, params, stream)
    step: Callable[..., tuple[Any, IntEnum]]  # (state, params, action, stream) -> reward, outcome
    success: IntEnum  # its enum has FLYING = 0, then 1, 2, ... for each way to end
    actions: Sequence[str] | Mapping[str, tuple[float, float]]  # choices, or each one's bounds
    step_s: float
    time_limit_steps: int = 1000
    params: type[Record] = _NoParams  # its fields' defaults are the table `[params]`
    observed: Sequence[str] = ()  # fields of the state; every single number unless given
    reward_terms: type[Any] | None = None  # a named tuple, if `step` returns one as its reward
    scene: Callable[[Any, int, Any], Scene] | None = None  # (states, moment, params)

    pilots = ()

    def __post_init__(self) -> None:
        for name, kind in (("state", self.state), ("params", self.params)):
            if not (isinstance(kind, type) and issubclass(kind, Record)):
                raise InputError(f"{name} must be a subclass of Record.")
        if stray := _defaults(self.state):
            raise InputError(f"state: '{stray[0]}' cannot have a default. Set it in reset.")
        if stray := [name for name in _defaults(self.params) if name not in self.params.hints()]:
            raise InputError(f"params: '{stray[0]}' needs a type, as in {stray[0]}: float = 1.0.")
        outcomes = sorted(type(self.success)) if isinstance(self.success, IntEnum) else []
        if not self.success or outcomes != list(range(max(len(outcomes), 2))):
            raise InputError("success must be an ending of an IntEnum that counts from FLYING = 0.")
        if not (self._numbers and self.step_s > 0 and self.time_limit_steps > 0):
            raise InputError("A mission needs a state, and a step and a time limit above 0.")
        self._action_space()

    def _action_space(self) -> Space:
        try:
            if isinstance(self.actions, list | tuple) and self.actions:
                return spaces.Discrete(len(self.actions))
            low, high = np.array(list(self.actions.values()), np.float32).T  # type: ignore[union-attr]
            if (low < high).all():
                return spaces.Box(low, high)
        except (AttributeError, TypeError, ValueError):
            pass
        raise InputError('actions must be like ["coast", "burn"], or like {"throttle": (0, 1)}.')

    @property
    def _numbers(self) -> tuple[str, ...]:
        dtype = self.state.dtype
        return tuple(
            name for name in dtype.names or () if dtype[name].kind in "bif" and name[0] != "_"
        )

    @functools.cached_property
    def settings_model(self) -> type[MissionTables]:
        """A run keeps the names that its policy sees and acts by, so an edit cannot mix them up."""
        fields: dict[str, Any] = {}
        for name, hint in self.params.hints().items():
            default = np.asarray(getattr(self.params, name, ...)).tolist()
            fields[name] = (hint if hint in (int, float, bool) else list[Any], default)
        table = pydantic.create_model("Params", __base__=Settings, **fields)
        return pydantic.create_model(
            "MissionSettings",
            __base__=MissionTables,
            observed=(list[str], list(self.observed or self._numbers)),
            actions=(list[str], list(self.actions)),
            params=(table, pydantic.Field({}, validate_default=True)),
        )

    def build(self, settings: Any) -> Mission:
        observed = tuple(settings.observed)
        if unknown := [name for name in observed or ("",) if name not in self._numbers]:
            raise InputError(f"observed: '{unknown[0]}' is not a single number of the state.")
        if settings.actions != list(self.actions):
            raise InputError(f"actions is {settings.actions}, but the code has {[*self.actions]}.")
        scene = self.scene or functools.partial(traces, observed)
        try:
            params = self.params.pack(**settings.params.model_dump())
        except ValueError as error:
            raise InputError(f"params: {error}.") from None
        mission = Mission(
            rules=_rules(self, observed),
            state=self.state,
            params=params,
            observation_space=spaces.Box(-LARGEST, LARGEST, (len(observed),), np.float32),
            action_space=self._action_space(),
            action_names=tuple(self.actions),
            outcomes=type(self.success),
            success=self.success,
            reward_terms=self.reward_terms or _OneTerm,
            metrics=collections.namedtuple("Metrics", self._numbers),
            step_s=self.step_s,
            time_limit_steps=self.time_limit_steps,
            scene=scene,
            path_scene=lambda states, params: scene(states, len(states) - 1, params),
            columns=self._columns,
            observation_names=observed,
            sampled=self._drawn,
            charted_columns=observed[:4],
            may_raise=True,
        )
        dry_run(mission, self.reset, self.step, self.reward_terms or float)
        try:
            Driver(mission, 1).reset(0)
        except NumbaError as error:
            raise InputError(f"its code cannot be compiled. {_cause(error)}") from None
        except KeyError as error:  # how Numba reports it
            raise InputError(f"its code uses {error}, which is no field of its record.") from None
        return mission

    def _columns(self, states: Any, params: Any) -> dict[str, Array]:
        times_s = {"time_s": np.arange(len(states)) * self.step_s}
        return times_s | {name: states[name] for name in self._numbers}

    def _drawn(self, states: Any, params: Any) -> dict[str, Array]:
        return {f"start_{name}": states[name].astype(float) for name in self._numbers}


def _defaults(record: type[Record]) -> list[str]:
    return [name for name in dir(record) if not hasattr(Record, name) and name != "dtype"]


@functools.cache
def _rules(definition: Definition, observed: tuple[str, ...]) -> Rules:
    own_step, endings = checked(definition.step), len(type(definition.success))
    read_observed, read_numbers = _reader(observed), _reader(definition._numbers)
    count = len(definition._numbers)

    @compiled
    def step_in_terms(state: Any, params: Any, action: Array, stream: Any) -> tuple[Any, Any]:
        reward, outcome = own_step(state, params, action, stream)
        if not 0 <= outcome + 0 < endings:
            raise ValueError("step returned an outcome that its enum does not have")
        return reward, outcome

    @compiled
    def step(state: Any, params: Any, action: Array, stream: Any) -> tuple[Any, Any]:
        reward, outcome = step_in_terms(state, params, action, stream)
        return _OneTerm(np.float64(reward)), outcome

    @compiled
    def observe(state: Any, params: Any, observation: Array) -> None:
        read_observed(state, observation)

    @compiled
    def measure(state: Any, params: Any) -> Array:
        metrics = np.empty(count)
        read_numbers(state, metrics)
        return metrics

    stepper = step_in_terms if definition.reward_terms else step
    return Rules(checked(definition.reset), stepper, observe, measure)


def checked(function: Callable[..., Any]) -> Callable[..., Any]:
    """As `compiled`, but an index out of bounds is an error."""
    return register_jitable(boundscheck=True, **OPTIONS)(function)


def _reader(names: tuple[str, ...]) -> Callable[[Any, Array], None]:
    @compiled
    def read(state: Any, values: Array) -> None:
        at = 0
        for name in literal_unroll(names):
            values[at] = state[name]
            at += 1  # noqa: SIM113 (Numba cannot enumerate these)

    return read


def _cause(error: NumbaError) -> str:
    """From Numba's long account, the innermost reason and place."""
    lines = [line.strip() for line in str(error).splitlines()]
    starts = [at for at, line in enumerate(lines) if "Failed in nopython mode" in line]
    inner = [line for line in lines[starts[-1] + 1 if starts else 0 :] if line]
    place = next((line for line in inner if line.startswith('File "')), "")
    return f"{place} {inner[0]}".strip()


def find(named: str) -> Definition:
    module, _, name = named.partition(":")
    try:
        imported = importlib.import_module(module)
    except Exception as error:  # whatever someone else's module raises
        raise InputError(f"{named}: cannot import '{module}': {error}") from error
    if not isinstance(found := getattr(imported, name, None), Definition):
        raise InputError(f"{named}: {imported.__file__} has no Definition named '{name}'.")
    return found
