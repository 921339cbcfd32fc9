"""Sweeps and searches as text for a person."""

from __future__ import annotations

import collections
from typing import TYPE_CHECKING

from perilune.cli.table import Rows, table
from perilune.core import shell

if TYPE_CHECKING:
    from perilune.runs.search import Tuning
    from perilune.runs.statistics import Spread
    from perilune.runs.sweeps import Sweep

SCORES = {"success_rate": ("Success", ".1%"), "return_mean": ("Return", ".4g")}
HEADER = ("Seeds", "Mean", "IQM", "95% interval", "Worst")


def _figures(spread: Spread, form: str) -> list[str]:
    interval = " to ".join(format(end, form) for end in spread.iqm_interval or ()) or "-"
    worst = f"{spread.worst:{form}} (seed {spread.worst_seed})"
    return [f"{spread.mean:{form}}", f"{spread.iqm:{form}}", interval, worst]


def _scores(sweep: Sweep, labels: list[str]) -> str:
    """A line for each score of each row."""
    lines = [["", "", *HEADER]]
    for score, (title, form) in SCORES.items():
        if not any(getattr(row, score) for row in sweep.rows):
            continue
        for row, label in zip(sweep.rows, labels, strict=True):
            finished, spread = sum(not run.error for run in row.runs), getattr(row, score)
            seeds = f"{finished} of {len(row.runs)}" if finished < len(row.runs) else str(finished)
            figures = _figures(spread, form) if spread else ["-"] * (len(HEADER) - 1)
            lines.append([title if row is sweep.rows[0] else "", label, seeds, *figures])
    return table(lines)


def _failures(sweep: Sweep) -> Rows:
    return [("Failed", f"{run.path}: {run.error}") for run in sweep.failures]


def _report(sweep: Sweep) -> Rows:
    return [("Report", str(sweep.report))] if sweep.report else []


def swept(sweep: Sweep) -> str:
    from perilune.runs.sweeps import describe

    scores = _scores(sweep, [" ".join(describe(row.settings)) for row in sweep.rows])
    return f"{scores}\n\n{table([*_failures(sweep), ('Runs', str(sweep.path)), *_report(sweep)])}"


def warnings(sweep: Sweep) -> list[str]:
    runs = (run for row in sweep.rows for run in row.runs)
    return [f"{run.path}: {one}" for run in runs if run.verdict for one in run.verdict.warnings]


def error(sweep: Sweep) -> str | None:
    failed, total = len(sweep.failures), sum(len(row.runs) for row in sweep.rows)
    return (
        f"{failed} of {total} runs failed. The command, repeated, retries them." if failed else None
    )


def tuned(tuning: Tuning) -> str:
    from perilune.runs.sweeps import describe, reasons

    winner, sweep, (title, form) = tuning.winner, tuning.confirmation, SCORES[tuning.score]
    counts = collections.Counter(trial.state for trial in tuning.trials)
    search = [
        ("Trials", ", ".join(f"{count} {state}" for state, count in sorted(counts.items()))),
        ("Winner", f"trial {winner.number}: {title.lower()} {winner.score:{form}} in the search"),
        *(("", setting) for setting in describe(winner.settings)),
    ]
    if errors := reasons(trial.error for trial in tuning.trials):
        search.insert(1, ("Failures", errors))
    ending = [
        ("Finding", _finding(tuning)),
        *_failures(sweep),
        *_report(sweep),
        ("Train it", shell.command("perilune", "train", tuning.best)),
    ]
    scores = _scores(sweep, [row.name for row in sweep.rows])
    return f"{table(search)}\n\nOn fresh seeds:\n{scores}\n\n{table(ending)}"


def _finding(tuning: Tuning) -> str:
    if len(rows := tuning.confirmation.rows) == 1:
        return "No trial beat the untuned settings."
    new, old = (getattr(row, tuning.score) for row in rows)
    if tuning.confirmation.failures or not (new and old):
        return "Some runs failed, so the comparison is not whole."
    if new.mean <= old.mean:
        return "On fresh seeds the winner is no better than the untuned settings."
    if new.iqm_interval and old.iqm_interval and new.iqm_interval[0] > old.iqm_interval[1]:
        return "The winner is ahead on fresh seeds, and the intervals are apart."
    return "The winner is ahead on fresh seeds, but that may be chance. Raise --confirm to tell."
