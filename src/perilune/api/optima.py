"""The best possible flight."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from perilune.api.arguments import PathLike


def optimum(mission: PathLike, *, settings: Mapping[str, Any] | None = None) -> dict[str, float]:
    """Find the least-propellant flight to a rocket's orbit or landing, as a point mass.

    Args:
        mission: A preset's name, a vehicle file, or a run's folder. Its nominal vehicle flies.
        settings: Changes the mission, as in `evaluate`.
    """
    from perilune.runs.fliers import world_of

    return world_of(mission, settings or {}).solver().nominal().figures
