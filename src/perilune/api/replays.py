"""One episode, drawn."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from perilune.api.arguments import PathLike, as_path, flier_of
from perilune.core.outputs import check_outputs


def replay(
    run: PathLike,
    out: PathLike,
    *,
    pilot: str | None = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    nominal: bool = False,
    overwrite: bool = False,
) -> str:
    """Draw the episode of `seed` as a GIF, an MP4, a PNG of its path or an HTML page.

    The options are as in `evaluate`, whose episode this repeats exactly. Returns its outcome.
    """
    from perilune.reports.replay import PAGE, check_suffix, write_replay
    from perilune.runs.episodes import check_episodes

    check_episodes(1, seed)
    check_suffix(Path(out))
    check_outputs(as_path(out), overwrite=overwrite)
    scenario, act = flier_of(run, pilot, settings or {}, nominal)
    from perilune.runs.flights import record

    (flight,) = record(scenario, act, 1, seed)
    if Path(out).suffix.lower() == PAGE:
        from perilune.reports.pages.writing import write_replay_page

        title = as_path(run).absolute().name + (f", pilot {pilot}" if pilot else "")
        write_replay_page(as_path(out), title, scenario, flight)
    else:
        write_replay(as_path(out), flight, scenario.rendering(flight))
    return flight.outcome
