"""One episode, drawn."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from perilune.api.arguments import PathLike, Pilot, as_path
from perilune.core.outputs import check_outputs


def replay(
    run: PathLike,
    out: PathLike,
    *,
    pilot: Pilot = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    nominal: bool = False,
    overwrite: bool = False,
) -> str:
    """Render one episode as a film, a picture of its path, or a web page that plays it.

    Returns its outcome. The other arguments are as in `evaluate`.

    Args:
        out: The file to write: .gif, .mp4, .png or .html.
        seed: Repeats exactly the episode that has this seed in an evaluation.
    """
    from perilune.reports.replay import PAGE, check_suffix, write_replay
    from perilune.runs.episodes import check_episodes
    from perilune.runs.fliers import flier_of
    from perilune.runs.flights import record

    check_episodes(1, seed)
    check_suffix(Path(out))
    check_outputs(as_path(out), overwrite=overwrite)
    flier = flier_of(run, pilot, settings, nominal)
    scenario = flier.scenario
    (flight,) = record(scenario, flier.controller, 1, seed)
    if Path(out).suffix.lower() == PAGE:
        from perilune.reports.pages.writing import write_replay_page

        title = as_path(run).absolute().name + (
            f", pilot {flier.pilot_name}" if flier.pilot_name else ""
        )
        write_replay_page(as_path(out), title, scenario, flight)
    else:
        write_replay(as_path(out), flight, scenario.rendering(flight))
    return flight.outcome
