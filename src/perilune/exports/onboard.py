"""A mission's on-board functions as graphs, and test vectors for them from one of its flights."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from perilune.exports.graph import FLOAT, Node, kind_of
from perilune.exports.tracing import Place, TracedObservation, Tracer
from perilune.learners.policy import Policy
from perilune.sim import records
from perilune.sim.observation import Observation
from perilune.sim.onboard import Onboard
from perilune.sim.records import Array

if TYPE_CHECKING:
    from perilune.sim.mission import Mission

VECTORS = 48  # decisions of the flight, evenly spaced
LEAST_TOLERANCE = 1e-4  # of an action
ROUNDING = 2.0**-23  # float32's last place, as a share
ROUNDINGS = 4  # a test vector allows for so many in each of its inputs

Fields = dict[str, Any]  # numbers, by the names that they have in a C struct
Outputs = dict[str, Node]  # by the variables that they go to


class Vector(NamedTuple):
    """One decision, as Python works it out in double precision from single-precision inputs."""

    sensors: Fields
    memory: Fields
    action: list[float]
    tolerance: float  # of the action
    commands: Fields
    next_memory: Fields
    triggers: Fields


def _is_record(value: Any) -> bool:
    return isinstance(value, records.Fields) and not np.ndim(np.asarray(value))


def fields(value: Any, name: str = "") -> Fields:
    """The numbers in nested named tuples, records and arrays, as in `spin_rad_s_x`."""
    if _is_record(value):
        parts = {key: value[key] for key in value.dtype.names or ()}
    elif isinstance(value, tuple | np.ndarray | records.Fields):
        keys = getattr(value, "_fields", map(str, range(len(value))))
        parts = dict(zip(keys, value, strict=True))
    else:
        return {} if value is None else {name: value}
    named = (fields(part, f"{name}_{key}" if name else key) for key, part in parts.items())
    return {path: number for part in named for path, number in part.items()}


def key_in(field: str, keys: Iterable[str]) -> str:
    """The longest key that is a part of the field's name, as `spin_rad_s` of `fix_spin_rad_s_x`."""
    return max((key for key in keys if f"_{key}_" in f"_{field}_"), key=len, default="")


def _rebuilt(like: Any, numbers: Iterator[Any]) -> Any:
    if not isinstance(like, tuple | np.ndarray):
        return next(numbers)
    parts = [_rebuilt(part, numbers) for part in like]
    return type(like)(*parts) if hasattr(like, "_fields") else tuple(parts)


def _cells(value: Any, name: str) -> list[str]:
    """What a `Place` calls each of the `fields` of a record or an array."""
    if _is_record(value):
        parts = [(f"{name}.{key}", value[key]) for key in value.dtype.names or ()]
    elif isinstance(value, np.ndarray | records.Fields):
        parts = [(f"{name}[{place}]", part) for place, part in enumerate(value)]
    else:
        return [] if value is None else [name]
    return [cell for path, part in parts for cell in _cells(part, path)]


def _nudged(sensors: Any, memory: Any) -> Iterator[tuple[Any, Any]]:
    """Copies of the inputs, each with one of them changed by a rounding."""
    readings = fields(sensors)
    for name, value in readings.items():
        if isinstance(value, float):
            changed = readings | {name: value * (1 + ROUNDING)}
            yield _rebuilt(sensors, iter(changed.values())), copy.deepcopy(memory)
    for name in () if memory is None else memory.dtype.names:
        if memory.dtype[name].base.kind == FLOAT:
            other = copy.deepcopy(memory)
            other[name] *= 1 + ROUNDING
            yield sensors, other


@dataclass(frozen=True)
class Computer:
    """The flight computer of one mission. `states` are those of a flight, the final one too."""

    mission: Mission
    onboard: Onboard
    states: Any

    def _zero_memory(self) -> Any:
        record = self.onboard.memory
        return records.Fields(record.pack()[0]) if record else None

    @property
    def _constants(self) -> Any:
        return self.mission.values.onboard

    def _seen(self, observation: Observation) -> list[Any]:
        """What the policy is given of all that was added."""
        places = {one.name: place for place, one in enumerate(observation.inputs)}
        names = [one.name for one in self.mission.inputs if not one.is_for_critic]
        return [observation.values[places[name]] for name in names]

    def _choices(self, field: str) -> int:
        count = self.onboard.choices.get(key_in(field, self.onboard.choices), 0)
        return count(self._constants) if callable(count) else count

    def sensors(self, state: Any) -> Any:
        """As the C gets them: the choices whole, and the rest rounded to single precision."""
        sensors = self.onboard.sense(state, self.mission.values)
        numbers = (
            int(value) if self._choices(name) else np.float64(np.float32(value))
            for name, value in fields(sensors).items()
        )
        return _rebuilt(sensors, numbers)

    def vectors(self, policy: Policy) -> list[Vector]:
        onboard, constants, memory = self.onboard, self._constants, self._zero_memory()
        chosen = np.linspace(0, len(self.states) - 1, VECTORS).round()
        vectors = []
        for moment, state in enumerate(self.states):
            sensors, before = self.sensors(state), copy.deepcopy(memory)
            action = self._act(policy, sensors, memory)
            given = onboard.command and onboard.command(sensors, memory, constants, action)
            if moment in chosen:
                nudged = (self._act(policy, *inputs) for inputs in _nudged(sensors, before))
                spread = np.sum([np.abs(other - action) for other in nudged], axis=0).max()
                vector = Vector(
                    fields(sensors),
                    fields(before),
                    list(action),
                    LEAST_TOLERANCE + ROUNDINGS * spread,
                    {name: float(value) for name, value in fields(given).items()},
                    fields(memory),
                    {name: test(sensors, constants) for name, test in onboard.triggers.items()},
                )
                vectors.append(vector)
        return vectors

    def _act(self, policy: Policy, sensors: Any, memory: Any) -> Array:
        observation = Observation()
        if self.onboard.update:
            self.onboard.update(sensors, memory, self._constants)
        self.onboard.observe(sensors, memory, self._constants, observation)
        return np.ravel(policy(self._seen(observation))).astype(float)

    def observe(self) -> Outputs:
        onboard = self.onboard

        def run(tracer: Tracer, sensors: Any, memory: Any, constants: Any) -> Fields:
            if onboard.update:
                tracer.call(onboard.update, sensors, memory, constants)
            observation = TracedObservation(tracer)
            tracer.call(onboard.observe, sensors, memory, constants, observation)
            return {
                f"observation[{place}]": tracer.graph.lift(value, FLOAT)
                for place, value in enumerate(self._seen(observation.traced()))
            }

        return self._traced(run)

    def command(self) -> Outputs:
        size = int(np.prod(self.mission.action_space.shape or ()))

        def run(tracer: Tracer, sensors: Any, memory: Any, constants: Any) -> Fields:
            action = tuple(tracer.graph.input(f"action[{place}]") for place in range(size))
            commands = tracer.call(self.onboard.command, sensors, memory, constants, action)
            return {
                f"commands->{name}": tracer.graph.lift(value, FLOAT)
                for name, value in fields(commands).items()
            }

        return self._traced(run)

    def trigger(self, name: str) -> Outputs:
        def run(tracer: Tracer, sensors: Any, _memory: Any, constants: Any) -> Fields:
            return {
                "return": tracer.graph.lift(
                    tracer.call(self.onboard.triggers[name], sensors, constants), FLOAT
                )
            }

        return self._traced(run)

    def _traced(self, run: Callable[[Tracer, Any, Any, Any], Fields]) -> Outputs:
        """What `run` gives, and what it changes of the memory."""
        tracer, constants, zero = Tracer(), self._constants, self._zero_memory()
        graph, like = tracer.graph, self.sensors(self.states[0])
        readings = {
            name: graph.input(f"sensors->{name}", (), kind_of(value))
            for name, value in fields(like).items()
        }
        kept = {
            cell: graph.input(f"memory->{name}", (), kind_of(value))
            for cell, (name, value) in zip(
                _cells(zero, "memory"), fields(zero).items(), strict=True
            )
        }
        tracer.cells = dict(kept)

        def for_each_choice() -> Fields:
            chosen: Fields = dict(readings)
            for name, reading in readings.items():
                if count := self._choices(name):
                    chosen[name] = next((n for n in range(count - 1) if reading <= n), count - 1)
            sensors = _rebuilt(like, iter(chosen.values()))
            return run(tracer, sensors, Place(tracer, "memory", zero), constants)

        outputs = tracer.both_ways(for_each_choice)
        changed = {
            old.data: tracer.cells[cell]
            for cell, old in kept.items()
            if tracer.cells[cell] is not old
        }
        return {target: graph.lift(value) for target, value in (outputs | changed).items()}
