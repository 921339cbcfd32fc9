"""The arguments that several public functions share."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from perilune.runs.training import Gallery

Device = Literal["auto", "cpu", "gpu"]
PathLike = str | os.PathLike[str]
Pilot = Any  # a name, a function of an observation, or an object such as a model
Progress = Callable[[dict[str, Any]], None]


def as_path(given: PathLike) -> Path:
    return Path(given).expanduser()


def listed(pilot: Pilot) -> list[Pilot]:
    return [] if pilot is None else list(pilot) if isinstance(pilot, list | tuple) else [pilot]


def training_changes(
    settings: Mapping[str, Any] | None,
    learner: str | None,
    seed: int | None,
    steps: int | None,
    episodes: int | None,
    device: Device | None,
) -> dict[str, Any]:
    """`settings`, with the options of `train` that are given laid over them."""
    given = {
        "learner.name": learner,
        "seed": seed,
        "learner.steps": steps,
        "learner.episodes": episodes,
        "learner.device": device,
    }
    return {**(settings or {}), **{key: value for key, value in given.items() if value is not None}}


def gallery(pictures: bool) -> Gallery | None:
    from perilune.reports.gallery import RunGallery

    return RunGallery() if pictures else None
