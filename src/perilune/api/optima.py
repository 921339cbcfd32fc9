"""The best possible flight."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from perilune.api.arguments import PathLike


def optimum(mission: PathLike, *, settings: Mapping[str, Any] | None = None) -> dict[str, float]:
    """The least-propellant flight of a mission's nominal vehicle, as a point mass."""
    from perilune.runs.fliers import world_of

    return world_of(mission, settings or {}).solver().nominal().figures
