"""Typed settings: tables of values, checked once, with messages that name the key."""

import operator
from collections.abc import Mapping
from typing import Any, TypeVar, get_args

import pydantic

from perilune.core.errors import InputError, suggest
from perilune.core.input_files import UNREADABLE

# A misspelt key also shows as a missing one, and a missing file as a number that is none.
_CAUSES = {"extra_forbidden": 0, UNREADABLE: 1}


class Settings(pydantic.BaseModel):
    """A table of settings. Unknown keys and numbers that are not finite are refused."""

    model_config = pydantic.ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True
    )

    @pydantic.field_validator("*", mode="before")
    @classmethod
    def _true_is_no_number(cls, value: Any, field: pydantic.ValidationInfo) -> Any:
        if not (isinstance(value, bool) and field.field_name):  # pydantic 2.12 names no default
            return value
        hint = cls.model_fields[field.field_name].annotation
        if {int, float} & {hint, *get_args(hint)}:
            raise ValueError("this is a number, so it cannot be true or false.")
        return value

    def is_changed(self, dotted: str) -> bool:
        """Whether this setting differs from its default."""
        within, _, key = dotted.rpartition(".")
        table = operator.attrgetter(within)(self) if within else self
        return bool(getattr(table, key) != type(table).model_fields[key].default)


Checked = TypeVar("Checked", bound=Settings)


def check(model: type[Checked], tables: Mapping[str, Any], source: str, *within: str) -> Checked:
    """Validate `tables`. An error names `source`, and the key as a path under `within`."""
    try:
        return model.model_validate(tables)
    except pydantic.ValidationError as error:
        fault = min(error.errors(), key=lambda fault: _CAUSES.get(fault["type"], len(_CAUSES)))
    # Where a value may take several forms, pydantic adds the name of the form to the location.
    location = [
        part
        for part in fault["loc"]
        if isinstance(part, int) or (part.isidentifier() and part not in ("float", "int", "str"))
    ]
    key = _key((*within, *(fault["loc"] if fault["type"] == "extra_forbidden" else location)))
    if fault["type"] == "extra_forbidden":
        reason = f"unknown setting '{key}'. {_nearest_key(model, fault['loc'], within)}"
    elif fault["type"] == "missing":
        reason = f"the setting '{key}' is missing."
    elif fault["type"] == "model_type":
        reason = f"'{key}' is a table of settings, not the value {fault['input']!r}."
    elif fault["type"] in ("value_error", UNREADABLE):
        reason = f"{key}: {fault['ctx']['error']}".removeprefix(": ")
    else:
        reason = f"{key} = {fault['input']!r}: {fault['msg'][0].lower()}{fault['msg'][1:]}."
    raise InputError(f"{source}: {reason}")


def _key(location: tuple[int | str, ...]) -> str:
    parts = (f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in location)
    return "".join(parts).removeprefix(".")


def _nearest_key(
    model: type[Settings], location: tuple[int | str, ...], within: tuple[str, ...]
) -> str:
    """Prefer the same name in another table, then a similar name in the same one."""
    *table, name = (part for part in location if isinstance(part, str))
    known = _keys(model)
    for path in known:
        if path[-1] == name:
            return f"Did you mean '{_key((*within, *path))}'?"
    return suggest(name, [path[-1] for path in known if list(path[:-1]) == table])


def _keys(hint: Any) -> list[tuple[str, ...]]:
    if not (isinstance(hint, type) and issubclass(hint, Settings)):
        return [path for argument in get_args(hint) for path in _keys(argument)]
    return [
        (name, *below)
        for name, field in hint.model_fields.items()
        for below in [(), *_keys(field.annotation)]
    ]
