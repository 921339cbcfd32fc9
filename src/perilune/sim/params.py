"""Settings from the defaults of a `Definition`'s params, and params sampled for each episode."""

import dataclasses
import warnings
from collections.abc import Callable
from typing import Annotated, Any, ClassVar

import numpy as np
import pydantic

from perilune.core.errors import InputError, suggest
from perilune.core.settings import Settings
from perilune.sim.camera import Camera
from perilune.sim.compiling import compiled
from perilune.sim.definition import Definition
from perilune.sim.random import Stream, uniform
from perilune.sim.records import Array, Record, extended, hints
from perilune.sim.settings import MissionTables


class _Dispersed(MissionTables):
    for_nominal: ClassVar = {"dispersions.enabled": False}


def with_settings(definition: Definition) -> Definition:
    """The tables `[params]` and `[dispersions]`. The controller has its own copy of the params."""
    given, half_widths = definition.params, dict(sorted(definition.dispersions.items()))
    if "onboard" in hints(given):
        raise InputError("params: the name 'onboard' is taken by the controller's copy of them.")
    floats = [name for name, hint in hints(given).items() if hint is float]
    for name in half_widths.keys() - floats:
        raise InputError(
            f"dispersions: '{name}' is no float of the params. {suggest(name, floats)}"
        )
    tables = {
        "params": {
            name: (
                hint if hint in (int, float, bool) else list[Any],
                np.asarray(getattr(given, name, ...)).tolist(),
            )
            for name, hint in hints(given).items()
        }
    }
    if half_widths:
        tables["dispersions"] = {"enabled": (bool, True)} | {
            name: (float, pydantic.Field(width, ge=0)) for name, width in half_widths.items()
        }
    camera = {"camera": (Camera | None, None)} if definition.draw else {}
    record = extended(given, onboard=given, _half_widths=Annotated[Array, float, len(half_widths)])

    def pack(settings: Any) -> Array:
        packed = np.zeros(1, record.dtype)
        for name, value in settings.params:
            if np.shape(value) != packed.dtype[name].shape:
                raise InputError(f"params.{name} must have the shape {packed.dtype[name].shape}.")
            try:
                packed[name] = packed["onboard"][name] = value
            except (ValueError, TypeError, OverflowError) as error:
                raise InputError(f"params.{name}: {error}.") from None
        if half_widths and settings.dispersions.enabled:
            packed["_half_widths"] = [getattr(settings.dispersions, name) for name in half_widths]
        return packed

    return dataclasses.replace(
        definition,
        params=record,
        settings=_model(tables, _Dispersed if half_widths else MissionTables, camera),
        pack=pack,
        pilot_params=definition.pilot_params or (lambda params, _: params["onboard"].copy()),
    )


def _model(
    tables: dict[str, Any], base: type[MissionTables], others: dict[str, Any]
) -> type[MissionTables]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Field name .* shadows")  # such as a param called `copy`
        fields: dict[str, Any] = {
            name: (
                pydantic.create_model(name.title(), __base__=Settings, **table),
                pydantic.Field({}, validate_default=True),
            )
            for name, table in tables.items()
        }
    return pydantic.create_model("MissionSettings", __base__=base, **fields, **others)


def with_dispersions(definition: Definition) -> Definition:
    """Each episode has its own copy of the params, in its state, and the rules are given that."""
    if not (names := tuple(sorted(definition.dispersions))):
        return definition
    from numba import literal_unroll

    reset, step, observe, starts = (
        getattr(definition, name) for name in ("reset", "step", "observe", "sampled")
    )

    @compiled
    def dispersed_reset(state: Any, params: Any, stream: Stream) -> None:
        state._params, at = params, 0
        for name in literal_unroll(names):
            state._params[name] += uniform(stream, -1.0, 1.0) * params._half_widths[at]
            at += 1  # noqa: SIM113 (Numba cannot enumerate these)
        reset(state, state._params, stream)

    @compiled
    def dispersed_step(state: Any, params: Any, action: Array, stream: Stream) -> Any:
        return step(state, state._params, action, stream)

    @compiled
    def dispersed_observe(state: Any, params: Any, observation: Any) -> None:
        observe(state, state._params, observation)

    def dispersed(rule: Any) -> Callable[[Any, Any], Any]:
        return compiled(lambda state, params: rule(state, state._params))

    onboard = definition.onboard
    state: type[Record] = extended(definition.state, _params=definition.params)
    return dataclasses.replace(
        definition,
        state=state,
        reset=dispersed_reset,
        step=dispersed_step,
        observe=dispersed_observe,
        measure=dispersed(definition.measure),
        at_time_limit=dispersed(definition.at_time_limit),
        onboard=onboard and dataclasses.replace(onboard, sense=dispersed(onboard.sense)),
        sampled=lambda states, params: (
            {name: states._params[name] for name in names} | starts(states, params)
        ),
    )
