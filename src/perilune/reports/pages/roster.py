"""The runs of a report, sorted: by mission, then by settings, then by score."""

import os
import statistics
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from perilune.core.errors import InputError
from perilune.core.tables import flattened
from perilune.learners.world_model.scoring import Scores
from perilune.reports import wording
from perilune.runs.run import CONFIG, EVALUATION, Run, runs_inside
from perilune.runs.verdict import Verdict

IDENTITY_KEYS = ("format", "name", "seed")  # runs that differ only in these are alike


@dataclass
class Entry:
    """A run."""

    run: Run
    label: str
    settings: dict[str, Any]  # by dotted name
    rows: list[dict[str, Any]]  # of metrics.jsonl
    finished: bool
    verdict: Verdict | None
    prediction: Scores | None  # in place of a verdict, where a model was learned and no policy

    @property
    def flies(self) -> bool:
        return self.run.config.learner.trains_policy

    @property
    def score(self) -> tuple[float, float]:
        if self.prediction and (furthest := furthest_error_px(self.prediction)):
            return furthest[0], -furthest[1]
        if self.verdict is None:
            return -1.0, 0.0
        return self.verdict.success_rate or 0.0, self.verdict.return_mean


@dataclass
class Variant:
    """Runs that differ only in their seeds, the best first."""

    label: str
    entries: list[Entry]

    @property
    def judged(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.verdict]

    @property
    def scored(self) -> list[Entry]:
        """Or all, if none is."""
        return [one for one in self.entries if one.verdict or one.prediction] or self.entries

    @property
    def score(self) -> tuple[float, ...]:
        scores = [entry.score for entry in self.scored]
        return tuple(map(statistics.fmean, zip(*scores, strict=True)))


@dataclass
class Roster:
    """The runs of one mission."""

    name: str
    variants: list[Variant]  # the best first
    differing: list[str]  # the settings that are not the same in all
    notes: list[str] = field(default_factory=list)  # of what the page lacks, and why

    @property
    def entries(self) -> list[Entry]:
        return [entry for variant in self.variants for entry in variant.entries]

    @property
    def judged(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.verdict]

    @property
    def predicting(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.prediction]

    @property
    def featured(self) -> Entry:
        """The middle seed of the best settings. The best seed would flatter them."""
        entries = self.variants[0].scored
        return entries[len(entries) // 2]


def open_entries(paths: Iterable[Path]) -> list[Entry]:
    """Each path is a run, or a folder that holds runs, as a sweep's does."""
    runs = {run.path.resolve(): run for path in paths for run in _runs_at(path)}
    if not runs:
        raise InputError("Give at least one run to report on.")
    shared = os.path.commonpath([path.parent for path in runs])
    entries = []
    for path, run in runs.items():
        label, settings = path.relative_to(shared).as_posix(), flattened(run.config.tables())
        verdict = run.verdict if (run.path / EVALUATION).exists() else None
        prediction = run.prediction
        finished = bool(verdict or prediction)
        entries.append(Entry(run, label, settings, run.metrics, finished, verdict, prediction))
    return entries


def furthest_error_px(scores: Scores) -> tuple[int, float] | None:
    """How many steps ahead the model was scored at most, and its error there."""
    errors = [
        (scores.horizon_steps[key], one["model"]) for key, one in scores.centre_error_px.items()
    ]
    return max(((steps, error) for steps, error in errors if error is not None), default=None)


def _runs_at(path: Path) -> list[Run]:
    inside = [] if (path / CONFIG).exists() else runs_inside(path)
    return [Run(one) for one in inside or [path]]


def rosters(entries: list[Entry]) -> list[Roster]:
    """Runs of one simulator belong together if they share a name, or all its settings."""
    groups: list[list[Entry]] = []
    for entry in entries:
        if group := next((one for one in groups if _same_mission(one[0], entry)), None):
            group.append(entry)
        else:
            groups.append([entry])
    return [_roster(group) for group in groups]


def _same_mission(one: Entry, other: Entry) -> bool:
    first, second = one.run.config, other.run.config
    return (first.scenario.kind, one.flies) == (second.scenario.kind, other.flies) and (
        first.name == second.name or first.scenario.settings == second.scenario.settings
    )


def _roster(entries: list[Entry]) -> Roster:
    keys = dict.fromkeys(key for entry in entries for key in entry.settings)
    differing = [
        key for key in keys if key not in IDENTITY_KEYS and len(_split(entries, [key])) > 1
    ]
    # A label names only as many settings as it takes to tell the variants apart.
    telling: list[str] = []
    for key in sorted(differing, key=lambda key: key != "learner.name"):
        if len(_split(entries, [*telling, key])) > len(_split(entries, telling)):
            telling.append(key)
    variants = [
        Variant(_label(alike[0], telling), sorted(alike, key=lambda one: one.score, reverse=True))
        for alike in _split(entries, telling)
    ]
    variants.sort(key=lambda variant: variant.score, reverse=True)
    return Roster(entries[0].run.config.name, variants, differing)


def _label(entry: Entry, keys: list[str]) -> str:
    names = ["learner" if key == "learner.name" else key.removeprefix("learner.") for key in keys]
    values = [wording.setting(entry.settings.get(key)) for key in keys]
    return ", ".join(map(" ".join, zip(names, values, strict=True)))


def _split(entries: list[Entry], keys: list[str]) -> list[list[Entry]]:
    """Into lists that agree on these settings."""
    alike: dict[str, list[Entry]] = {}
    for entry in entries:
        alike.setdefault(repr([entry.settings.get(key) for key in keys]), []).append(entry)
    return list(alike.values())
