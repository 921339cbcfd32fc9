"""All that perilune knows of its older formats. Each file of a run says which one it is in.

Format 1 (0.1.0 to 0.3.0) kept the slots of a checkpoint as bytes, and no names of a policy's
inputs but in the settings of a user's own mission. Ours give their inputs in its order still.
"""

from typing import Any

from perilune.core.errors import InputError
from perilune.core.tables import Tables, stack
from perilune.sim.loading import DEFINITION
from perilune.sim.records import Array

FORMAT = 2

Arrays = dict[str, Array]


def is_old(version: object, source: object) -> bool:
    if isinstance(version, int) and version > FORMAT:
        raise InputError(
            f"{source}: written in format {version} by a newer perilune; "
            f"this one reads format {FORMAT}. Upgrade perilune."
        )
    return version == 1


def settings(tables: Tables, source: object) -> Tables:
    """Of a `config.toml`, a checkpoint or a search."""
    if not is_old(tables.get("format"), source):
        return tables
    gone = ("observed", "actions") if _is_own(tables) else ()
    return {key: value for key, value in tables.items() if key not in gone} | {"format": FORMAT}


def search_settings(saved: Tables, now: Tables, source: object) -> Tables:
    """A setting that is newer than a search has the value that it would be given now."""
    return stack(now, settings(saved, source)) if is_old(saved.get("format"), source) else saved


def names(config: Tables) -> dict[str, Any]:
    """For a policy or a checkpoint that holds none, from the run's `config.toml` as it is."""
    if not _is_own(config):
        return {}
    return {"inputs": config.get("observed", ()), "actions": config.get("actions", ())}


def stored(content: str, arrays: Arrays, notes: Tables) -> tuple[Arrays, Tables]:
    """A policy or a checkpoint of format 1."""
    if content != "checkpoint":
        return arrays, notes
    if "simulator.records" in arrays:  # nothing says what they mean, so the episodes start anew
        arrays = {name: arrays[name] for name in arrays if not name.startswith("simulator.")}
    position = notes["position"] | {"top_success": notes["position"]["best_success"]}
    return arrays, notes | {"position": position}


def _is_own(tables: Tables) -> bool:
    return bool(DEFINITION.fullmatch(str(tables.get("mission"))))
