"""Arrays on disk, as safetensors with a checksum, and trees of arrays as flat names."""

import json
import zlib
from collections.abc import Mapping
from concurrent.futures import Future
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from perilune.core import files
from perilune.core.errors import InputError
from perilune.core.input_files import located
from perilune.learners.policy import under
from perilune.runs import migrations
from perilune.sim.records import Array


def save(path: Path, content: str, arrays: Mapping[str, Array], notes: Mapping[str, Any]) -> None:
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    header = {
        "format": migrations.FORMAT,
        "content": content,
        "crc32": _checksum(arrays, notes),
        "notes": notes,
    }
    files.write(path, safetensors.numpy.save(arrays, {"perilune": json.dumps(header)}))


def load(path: Path, content: str) -> tuple[dict[str, Array], dict[str, Any]]:
    try:
        with safe_open(path, "numpy") as file:
            header = json.loads((file.metadata() or {})["perilune"])
            is_old = migrations.is_old(header["format"], path)
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if (header["content"], header["crc32"]) == (content, _checksum(arrays, header["notes"])):
            notes = located(header["notes"], path.parent)
            return migrations.stored(content, arrays, notes) if is_old else (arrays, notes)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error}.") from None
    except (SafetensorError, KeyError, TypeError, json.JSONDecodeError):
        pass
    raise InputError(f"{path}: this file is damaged, or is not a perilune {content}.")


def _checksum(arrays: Mapping[str, Array], notes: Mapping[str, Any]) -> int:
    checksum = zlib.crc32(json.dumps(notes).encode())
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].data, zlib.crc32(name.encode(), checksum))
    return checksum


def _branches(tree: Any) -> dict[str, Any] | None:
    if isinstance(tree, tuple):
        return dict(zip(getattr(tree, "_fields", map(str, range(len(tree)))), tree, strict=True))
    return tree if isinstance(tree, dict) else None


def flatten(tree: Any, name: str) -> dict[str, Array]:
    """Each leaf by its dotted path. A branch that is still being computed is waited for."""
    tree = tree.result() if isinstance(tree, Future) else tree
    if (branches := _branches(tree)) is None:
        return {name: np.asarray(tree)}
    parts = (flatten(branch, f"{name}.{key}") for key, branch in branches.items())
    return {path: leaf for part in parts for path, leaf in part.items()}


def unflatten(like: Any, name: str, arrays: Mapping[str, Array]) -> Any:
    """A tree of the same form as `like`, with its leaves taken from `arrays`.

    An empty dict, such as the weights of a model that is not yet fitted, takes all under its name.
    """
    if isinstance(like, dict) and not like:
        return under(name, arrays)
    if (branches := _branches(like)) is None:
        return arrays[name]
    filled = {key: unflatten(branch, f"{name}.{key}", arrays) for key, branch in branches.items()}
    if isinstance(like, dict):
        return filled
    return type(like)(**filled) if hasattr(like, "_fields") else tuple(filled.values())
