"""Sweeps and searches as text: the values that they vary, and their results."""

from __future__ import annotations

import collections
import shlex
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from perilune.cli.arguments import parse_value
from perilune.core.errors import InputError

if TYPE_CHECKING:
    from perilune.runs.search import Tuning
    from perilune.runs.statistics import Spread
    from perilune.runs.sweeps import Sweep

SCORES = {"success_rate": ("Success", ".1%"), "return_mean": ("Return", ".4g")}
HEADER = ("Seeds", "Mean", "IQM", "95% interval", "Worst")


def parse(flag: str, given: list[str], read: Callable[[str], Any]) -> dict[str, Any]:
    """From each KEY=VALUES."""
    found = {}
    for entry in given:
        key, _, text = entry.partition("=")
        key = key.strip().replace("-", "_")
        if not (key and text.strip()):
            raise InputError(f"{flag} {entry}: give a setting's values, as learner.width=32,64.")
        if key in found:
            raise InputError(f"{flag} names '{key}' twice.")
        found[key] = read(text.strip())
    return found


def values(text: str) -> list[Any]:
    """A,B,C, with or without brackets round them. Each is written as a setting's value is."""
    for listed in (text, f"[{text}]"):
        if isinstance(parsed := parse_value(listed), list):
            return parsed
    return [parse_value(part.strip()) for part in text.strip("[]").split(",") if part.strip()]


def values_or_range(text: str) -> list[Any] | tuple[Any, ...]:
    if ":" not in text or "," in text:
        return values(text)
    return tuple(parse_value(part.strip()) for part in text.split(":"))


def _columns(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _figures(spread: Spread, form: str) -> list[str]:
    interval = " to ".join(format(end, form) for end in spread.iqm_interval or ()) or "-"
    worst = f"{spread.worst:{form}} (seed {spread.worst_seed})"
    return [f"{spread.mean:{form}}", f"{spread.iqm:{form}}", interval, worst]


def _table(sweep: Sweep, labels: list[str]) -> str:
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
    return _columns(lines)


def _failures(sweep: Sweep) -> list[tuple[str, str]]:
    return [("Failed", f"{run.path}: {run.error}") for run in sweep.failures]


def _report(sweep: Sweep) -> list[tuple[str, str]]:
    return [("Report", str(sweep.report))] if sweep.report else []


def swept(sweep: Sweep) -> str:
    from perilune.runs.sweeps import describe

    table = _table(sweep, [" ".join(describe(row.settings)) for row in sweep.rows])
    return f"{table}\n\n{_columns([*_failures(sweep), ('Runs', str(sweep.path)), *_report(sweep)])}"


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
        ("Train it", f"perilune train {shlex.quote(str(tuning.best))}"),
    ]
    table = _table(sweep, [row.name for row in sweep.rows])
    return f"{_columns(search)}\n\nOn fresh seeds:\n{table}\n\n{_columns(ending)}"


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
