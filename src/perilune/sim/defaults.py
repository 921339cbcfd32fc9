"""Fills in what a `Definition` leaves out, so that the rest of perilune meets one kind."""

import collections
import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from perilune.core.errors import InputError, suggest
from perilune.sim.compiling import checked, compiled
from perilune.sim.definition import FLYING, Definition
from perilune.sim.drawing.traces import traces
from perilune.sim.observation import Observation, elements
from perilune.sim.onboard import with_onboard
from perilune.sim.params import with_dispersions, with_settings
from perilune.sim.records import Array, Fields

CHARTED_COLUMNS, TRACES = 4, 8


class OneTerm(NamedTuple):
    reward: float


@functools.cache
def completed(given: Definition) -> Definition:
    """It has every rule, a settings model, metrics, columns and scenes."""
    if given.settings and given.dispersions:
        raise InputError("dispersions are for a mission whose settings are its params' defaults.")
    if given.at_time_limit and given.time_limit_steps is None:
        raise InputError("at_time_limit needs a time_limit_steps.")
    definition = _with_checks(given)
    if definition.onboard and not definition.onboard.is_run_by_rules:
        definition = with_onboard(definition)
    definition = _with_scenes(_with_rules(definition))
    return definition if definition.settings else with_dispersions(with_settings(definition))


def _with_checks(definition: Definition) -> Definition:
    """What is not marked as `compiled` is a user's, and may index out of bounds."""
    rules = definition.reset, definition.step, definition.observe, definition.measure
    for function in (*rules, definition.at_time_limit, *definition.pilots.values()):
        if function:
            checked(function)
    return definition


def _fields(definition: Definition) -> tuple[str, ...]:
    return tuple(name for name in definition.state.dtype.names or () if name[0] != "_")


def _known(role: str, names: Sequence[str], known: Sequence[str]) -> tuple[str, ...]:
    if isinstance(names, str):
        raise InputError(f"{role} must be a list of names, as in [{names!r}].")
    for name in names:
        if name not in known:
            raise InputError(f"{role}: '{name}' is not one of the state's. {suggest(name, known)}")
    return tuple(names or known)


def _with_rules(definition: Definition) -> Definition:
    changes: dict[str, Any] = {"at_time_limit": definition.at_time_limit or _undecided}
    if not definition.reward_terms:
        changes |= {"step": _in_one_term(definition.step), "reward_terms": OneTerm}
    if not definition.observe:
        changes["observe"] = _observing(
            _known("observed", definition.observed, _fields(definition))
        )
    if not definition.measure:
        numbers = [name for name in _fields(definition) if definition.state.dtype[name].kind != "V"]
        names = _known("metrics", definition.metrics, numbers)  # type: ignore[arg-type]
        changes |= {
            "measure": _measuring(names),
            "metrics": collections.namedtuple("Metrics", names),
        }
    return dataclasses.replace(definition, **changes)


@compiled
def _undecided(state: Any, params: Any) -> int:
    return FLYING


def _in_one_term(step: Callable[..., Any]) -> Callable[..., Any]:
    @compiled
    def step_in_one_term(state: Any, params: Any, action: Array, stream: Any) -> tuple[Any, Any]:
        reward, outcome = step(state, params, action, stream)
        return OneTerm(np.float64(reward)), outcome

    return step_in_one_term


def _observing(names: tuple[str, ...]) -> Callable[[Any, Any, Observation], None]:
    from numba import literal_unroll

    @compiled
    def observe(state: Any, params: Any, observation: Observation) -> None:
        for name in literal_unroll(names):
            observation.add(name, state[name])

    return observe


def _measuring(names: tuple[str, ...]) -> Callable[[Any, Any], Array]:
    from numba import literal_unroll

    @compiled
    def measure(state: Any, params: Any) -> Array:
        metrics, at = np.empty(len(names)), 0
        for name in literal_unroll(names):
            metrics[at] = state[name]
            at += 1  # noqa: SIM113 (Numba cannot enumerate these)
        return metrics

    return measure if names else compiled(lambda state, params: np.empty(0))


def _with_scenes(definition: Definition) -> Definition:
    fields, step_s = _fields(definition), definition.step_s

    def state_columns(states: Fields, params: Any) -> dict[str, Array]:
        times_s = np.arange(len(states)) * (step_s(params) if callable(step_s) else step_s)
        return {"time_s": times_s} | _by_element(states, fields)

    def starts(states: Fields, params: Any) -> dict[str, Array]:
        return {f"start_{name}": column for name, column in _by_element(states, fields).items()}

    columns = definition.columns or state_columns
    charted = () if callable(definition.charted_columns) else tuple(definition.charted_columns)
    if not definition.columns:
        zero = Fields(np.zeros(1, definition.state.dtype))
        seen = [name for name in definition.observed if name in fields] or fields
        _known("charted_columns", charted, [*_by_element(zero, fields)])
        charted = charted or tuple(_by_element(zero, seen))

    def traced(states: Any, moment: int, params: Any) -> Any:
        shown = columns(states, params)
        return traces({name: shown[name] for name in charted[:TRACES] or shown}, moment)

    scene = definition.scene or traced
    return dataclasses.replace(
        definition,
        columns=columns,
        sampled=definition.sampled or starts,
        charted_columns=definition.charted_columns or charted[:CHARTED_COLUMNS],
        scene=scene,
        path_scene=definition.path_scene
        or (lambda states, params: scene(states, len(states) - 1, params)),
    )


def _by_element(states: Fields, fields: Sequence[str]) -> dict[str, Array]:
    """A column for each number, named as an observation names it."""
    from numpy.lib.recfunctions import structured_to_unstructured

    columns: dict[str, Array] = {}
    for field in fields:
        names = [name for name, _ in elements(field, states[0][field])]
        values = np.asarray(states[field])
        if values.dtype.names:
            values = structured_to_unstructured(values)
        columns |= zip(names, values.reshape(len(states), -1).T, strict=True)
    return columns
