"""One episode, drawn."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from perilune.api.arguments import PathLike, as_path, flier_of

if TYPE_CHECKING:
    pass


def replay(
    run: PathLike,
    out: PathLike,
    *,
    pilot: str | None = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
) -> str:
    """Draw the episode of `seed` as a GIF, an MP4, or a PNG of its path. Returns its outcome."""
    from perilune.experiment.evaluation import check_episodes
    from perilune.outputs.replay import check_suffix, write_replay

    check_episodes(1, seed)
    check_suffix(Path(out))
    scenario, act = flier_of(run, pilot, settings or {})
    from perilune.experiment.flights import record

    (flight,) = record(scenario, act, 1, seed)
    write_replay(as_path(out), flight, scenario.footage(flight))
    return flight.outcome
