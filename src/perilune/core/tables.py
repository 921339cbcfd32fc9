"""Nested tables of settings, not yet checked: read from TOML, and reached by dotted names."""

import io
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from perilune.core.errors import InputError
from perilune.core.input_files import located, read_bytes

MAX_FILE_BYTES = 1_000_000
Tables = dict[str, Any]


def read_toml(path: Path) -> Tables:
    try:
        text = io.TextIOWrapper(io.BytesIO(read_bytes(path, MAX_FILE_BYTES)), "utf-8-sig").read()
        return located(tomllib.loads(text), path.parent)
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}.") from None


def stack(base: Mapping[str, Any], changes: Mapping[str, Any]) -> Tables:
    """`base` with `changes` laid over it.

    A change's key may be dotted, as `learner.width`, and may pick from a list as messages do,
    counting from 1: `vehicle.stages[1].motor`.
    """
    result = dict(base)
    for key, value in changes.items():
        head, dot, rest = re.sub(r"\[(\d+)\]", r".\1", key).partition(".")
        if dot:
            value = {rest: value}
        if isinstance(value, Mapping):
            below = result.get(head)
            if isinstance(below, list):
                value = _stack_list(head, below, value)
            else:
                value = stack(below if isinstance(below, Mapping) else {}, value)
        result[head] = value
    return result


def _numbered(items: list[Any]) -> Tables:
    return {str(place): item for place, item in enumerate(items, 1)}


def _stack_list(name: str, base: list[Any], changes: Mapping[str, Any]) -> list[Any]:
    changed = stack(_numbered(base), changes)
    if len(changed) > len(base):
        raise InputError(
            f"'{name}' is a list of {len(base)}, counted from 1. "
            f"Give the whole list, or pick one as in {name}[1]."
        )
    return list(changed.values())


def setting(tables: Any, key: str) -> Any:
    """The value at a name such as `vehicle.stages[1].isp_s`, or None."""
    for part in re.findall(r"[^.\[\]]+", key):
        if isinstance(tables, list):
            tables = _numbered(tables)
        tables = tables.get(part) if isinstance(tables, Mapping) else None
    return tables


def flattened(tables: Mapping[str, Any], within: str = "", whole_lists: bool = False) -> Tables:
    """Each value by its dotted name. A list of tables is numbered, unless it is kept whole."""
    flat: Tables = {}
    for key, value in tables.items():
        has_tables = isinstance(value, list) and value and all(isinstance(x, dict) for x in value)
        if has_tables and not whole_lists:
            value = _numbered(value)
        flat |= (
            flattened(value, f"{within}{key}.", whole_lists)
            if isinstance(value, Mapping)
            else {f"{within}{key}": value}
        )
    return flat


def without(tables: Any, key: str) -> Any:
    """A copy that lacks the setting of this dotted name."""
    head, _, rest = re.sub(r"\[(\d+)\]", r".\1", key).partition(".")
    if isinstance(tables, list):
        return list(without(_numbered(tables), key).values())
    kept = {name: value for name, value in tables.items() if rest or name != head}
    return kept | {head: without(kept[head], rest)} if head in kept else kept
