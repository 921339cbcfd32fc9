"""Runs a mission's compiled functions on a graph's nodes, with every `if` followed both ways."""

import functools
import math
from collections.abc import Callable
from types import CellType, FunctionType, ModuleType
from typing import Any

import numpy as np

from perilune.exports.graph import Fork, Graph, Node
from perilune.sim.observation import Observation

MAX_FORKS = 256  # in one call of one function


def _number(dtype: type) -> Callable[[Any], Any]:
    return lambda value: value.astype(dtype) if isinstance(value, Node) else dtype(value)


def _extreme(ufunc: np.ufunc) -> Callable[..., Any]:
    return lambda *values: functools.reduce(ufunc, values if values[1:] else values[0])


_BUILTINS = {"min": _extreme(np.minimum), "max": _extreme(np.maximum)}
_BUILTINS |= {"float": _number(np.float64), "int": _number(int), "bool": _number(bool)}


class Tracer:
    """What the functions change in place is kept in `cells`, so that a branch can be undone."""

    def __init__(self) -> None:
        self.graph = Graph()
        self.cells: dict[str, Any] = {}
        self._scopes: dict[int, dict[str, Any]] = {}

    def call(self, function: Any, *args: Any, **options: Any) -> Any:
        rebound = self._rebound(function)
        return self.both_ways(functools.wraps(rebound)(lambda: rebound(*args, **options)))

    def both_ways(self, function: Callable[[], Any]) -> Any:
        """At an `if` on a node, start the function again for each answer, and merge the results."""
        forks = iter(range(MAX_FORKS))
        cells, assumed = self.cells, self.graph.assumed

        def follow(answers: dict[int, bool]) -> Any:
            self.cells, self.graph.assumed = dict(cells), answers
            try:
                return function(), self.cells
            except Fork as fork:
                condition = fork.condition
            if next(forks, None) is None:
                raise TypeError(f"{function.__name__} has more than {MAX_FORKS} ways through it")
            yes, no = (follow(answers | {condition.serial: answer}) for answer in (True, False))
            return _merged(condition, yes, no)

        with np.errstate(all="ignore"):  # some of the ways cannot happen
            result, self.cells = follow(assumed)
        self.graph.assumed = assumed
        return result

    def _rebound(self, function: FunctionType) -> FunctionType:
        """The same code, among globals that take nodes."""
        if (key := id(function.__globals__)) not in self._scopes:
            scope = {name: self.traced(value) for name, value in function.__globals__.items()}
            self._scopes[key] = _BUILTINS | scope
        closure = (CellType(self.traced(cell.cell_contents)) for cell in function.__closure__ or ())
        return FunctionType(
            function.__code__, self._scopes[key], None, function.__defaults__, tuple(closure)
        )

    def traced(self, value: Any) -> Any:
        if isinstance(value, FunctionType):
            return functools.partial(self.call, value)
        if value is math or value is np:
            return np  # which has the functions of `math` by the same names
        return _Module(self, value) if isinstance(value, ModuleType) else value


class _Module:
    def __init__(self, tracer: Tracer, module: ModuleType) -> None:
        self._tracer, self._module = tracer, module

    def __getattr__(self, name: str) -> Any:
        return self._tracer.traced(getattr(self._module, name))


class Place:
    """A record or an array whose numbers are a tracer's cells, by names such as `memory.at[0]`."""

    _tracer: Tracer
    _name: str
    _like: Any

    def __init__(self, tracer: Tracer, name: str, like: Any) -> None:
        vars(self).update(_tracer=tracer, _name=name, _like=like)

    def _cell(self, key: str | int) -> str:
        if isinstance(key, str):
            return f"{self._name}.{key}"
        return f"{self._name}[{range(len(self))[key]}]"

    def __len__(self) -> int:
        return len(self._like)

    @property
    def dtype(self) -> Any:
        return self._like.dtype

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        """For its shape alone."""
        return np.asarray(self._like)

    def __getitem__(self, key: str | int) -> Any:
        if (cell := self._cell(key)) in self._tracer.cells:
            return self._tracer.cells[cell]
        return Place(self._tracer, cell, self._like[key])

    def __setitem__(self, key: str | int, value: Any) -> None:
        if (cell := self._cell(key)) in self._tracer.cells:
            self._tracer.cells[cell] = _number(self._like[key].dtype.type)(value)
            return
        for place in range(len(part := self[key])):
            part[place] = value[place]

    def __getattr__(self, name: str) -> Any:
        if name not in (self.dtype.names or ()):
            raise AttributeError(name)
        return self[name]

    __setattr__ = __setitem__


class TracedObservation(Observation):
    """Its values are a tracer's cells too, so that an input may be added under an `if`."""

    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        tracer.cells["added"] = ()

    def add(self, *arguments: Any, **options: Any) -> None:
        self._tracer.cells["added"] += ((arguments, options),)

    def for_critic(self) -> None:
        raise TypeError("on-board code has no inputs for the critic")

    def traced(self) -> Observation:
        observation = Observation()
        for arguments, options in self._tracer.cells["added"]:
            observation.add(*arguments, **options)
        return observation


def _merged(condition: Node, yes: Any, no: Any) -> Any:
    if isinstance(yes, dict):
        return {key: _merged(condition, yes[key], no[key]) for key in yes}
    if isinstance(yes, tuple):
        parts = (_merged(condition, *pair) for pair in zip(yes, no, strict=True))
        return type(yes)(*parts) if hasattr(yes, "_fields") else tuple(parts)
    if yes is no or isinstance(yes, str | Place):
        return yes
    if not (isinstance(yes, Node) or isinstance(no, Node) or yes != no):
        return yes
    return np.where(condition, yes, no)  # type: ignore[call-overload]
