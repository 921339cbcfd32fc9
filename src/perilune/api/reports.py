"""The evidence on some runs, as one web page."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from perilune.api.arguments import PathLike, Pilot, as_path, listed
from perilune.core.errors import InputError
from perilune.core.outputs import check_outputs


def report(
    runs: PathLike | Iterable[PathLike],
    out: PathLike,
    *,
    pilot: Pilot | list[Pilot] = None,
    episodes: int | None = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    nominal: bool = False,
    overwrite: bool = False,
) -> Path:
    """Write the evidence on some runs, or on a pilot, as one web page, which works offline.

    Returns its path. It gives the verdict that each run holds, if the mission's code is unchanged.
    With `episodes`, `seed`, `settings` or `nominal`, every run is judged afresh. The other
    arguments are as in `evaluate`.

    Args:
        runs: Runs' folders, or folders that hold runs; or a mission, for a pilot's own report.
        out: The .html file to write.
        pilot: A scripted pilot's name, or your own as module:name. Each flies the same seeds
            beside every run, or flies the mission.
        episodes: Judge every run afresh, on this many.
    """
    from perilune.runs.episodes import check_episodes

    check_episodes(1 if episodes is None else episodes, seed)
    if (path := as_path(out)).suffix.lower() != ".html":
        raise InputError(f"{out}: a report's name must end in .html.")
    check_outputs(path, overwrite=overwrite)
    from perilune.reports.pages.subjects import Terms, open_subjects
    from perilune.reports.pages.writing import write_report

    terms = Terms(listed(pilot), episodes, seed, dict(settings or {}), nominal)
    names = [runs] if isinstance(runs, str | os.PathLike) else runs
    write_report(path, open_subjects(names, terms), terms)
    return path
