"""One episode, rendered."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from perilune.api.arguments import PathLike, Pilot, as_path, listed
from perilune.core.errors import InputError
from perilune.core.outputs import check_outputs


def replay(
    run: PathLike,
    out: PathLike,
    *,
    pilot: Pilot | list[Pilot] = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    nominal: bool = False,
    overwrite: bool = False,
) -> str:
    """Render one episode as a film, a picture of its path, or a web page that plays it.

    Returns its outcome. With several pilots, that is the first one's. The other arguments are as
    in `evaluate`.

    Args:
        out: The file to write: .gif, .mp4, .png or .html.
        pilot: What flies in place of a learned policy: a scripted pilot's name, or your own as
            module:name. A page gives each of several a tab.
        seed: Repeats exactly the episode that has this seed in an evaluation.
    """
    from perilune.reports.parts import needed
    from perilune.reports.replay import PAGE, check_suffix, write_replay
    from perilune.runs.episodes import check_episodes
    from perilune.runs.fliers import flier_of
    from perilune.runs.flights import record

    check_episodes(1, seed)
    check_suffix(Path(out))
    check_outputs(as_path(out), overwrite=overwrite)
    is_page, pilots = Path(out).suffix.lower() == PAGE, listed(pilot) or [None]
    if len(pilots) > 1 and not is_page:
        raise InputError(f"{out}: only an {PAGE} page can show several pilots.")
    fliers = [flier_of(run, one, settings, nominal) for one in pilots]
    flights = [next(record(flier.scenario, flier.controller, 1, seed)) for flier in fliers]
    with needed("The flight cannot be rendered."):
        if is_page:
            from perilune.reports.pages.writing import write_replay_page

            write_replay_page(as_path(out), run, fliers, flights)
        else:
            write_replay(as_path(out), flights[0], fliers[0].scenario.rendering(flights[0]))
    return flights[0].outcome
