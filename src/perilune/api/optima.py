"""The best possible flight."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from perilune.api.arguments import PathLike, scenario_of


def optimum(mission: PathLike, *, settings: Mapping[str, Any] | None = None) -> dict[str, float]:
    """The least-propellant flight of a mission's nominal vehicle, as a point mass."""
    return scenario_of(mission, settings or {}).solver().nominal().figures
