"""The evidence on some runs, as one web page."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from perilune.api.arguments import PathLike, as_path
from perilune.core.errors import InputError
from perilune.core.outputs import check_outputs


def report(
    runs: PathLike | Iterable[PathLike],
    out: PathLike,
    *,
    episodes: int | None = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    nominal: bool = False,
    overwrite: bool = False,
) -> Path:
    """Write the evidence on some runs as one web page, which works offline.

    Returns its path. It gives the verdict that each run holds. With `episodes`, `seed`, `settings`
    or `nominal`, every run is judged afresh. The other arguments are as in `evaluate`.

    Args:
        runs: Runs' folders, or folders that hold runs.
        out: The .html file to write.
        episodes: Judge every run afresh, on this many.
    """
    from perilune.reports import wording
    from perilune.runs.episodes import check_episodes
    from perilune.runs.fliers import flier_of

    check_episodes(1 if episodes is None else episodes, seed)
    if (path := as_path(out)).suffix.lower() != ".html":
        raise InputError(f"{out}: a report's name must end in .html.")
    check_outputs(path, overwrite=overwrite)
    from perilune.reports.pages.roster import open_entries

    entries = open_entries(map(as_path, [runs] if isinstance(runs, str | os.PathLike) else runs))
    from perilune.reports.pages.study import Terms
    from perilune.reports.pages.writing import write_report

    changes = dict(settings or {})
    terms = Terms(
        lambda run, pilot: (
            (one := flier_of(run, pilot, changes, nominal)).scenario,
            one.controller,
        ),
        episodes,
        seed,
        afresh=bool(episodes or seed or changes or nominal),
    )
    write_report(path, entries, terms, wording.options(changes, nominal))
    return path
