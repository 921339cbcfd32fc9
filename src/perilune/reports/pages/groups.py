"""The runs of a report, sorted: by mission, then by settings, then by score."""

import statistics
from dataclasses import dataclass

from perilune.reports import wording
from perilune.reports.pages.subjects import Subject

IDENTITY_KEYS = ("format", "name", "seed")  # runs that differ only in these are alike


@dataclass
class Variant:
    """Runs that differ only in their seeds, the best first."""

    label: str
    subjects: list[Subject]

    @property
    def judged(self) -> list[Subject]:
        return [subject for subject in self.subjects if subject.verdict]

    @property
    def scored(self) -> list[Subject]:
        """Or all, if none is."""
        return self.judged or [one for one in self.subjects if one.prediction] or self.subjects

    @property
    def score(self) -> tuple[float, ...]:
        scores = [subject.score for subject in self.scored]
        return tuple(map(statistics.fmean, zip(*scores, strict=True)))


@dataclass
class RunGroup:
    """The runs of one mission, or one pilot."""

    name: str
    variants: list[Variant]  # the best first
    differing: list[str]  # the settings that are not the same in all

    @property
    def subjects(self) -> list[Subject]:
        return [subject for variant in self.variants for subject in variant.subjects]

    @property
    def judged(self) -> list[Subject]:
        return [subject for subject in self.subjects if subject.verdict]

    @property
    def featured(self) -> Subject:
        """The middle seed of the best settings. The best seed would flatter them."""
        scored = self.variants[0].scored
        subjects = [subject for subject in scored if not subject.fault] or scored
        return subjects[len(subjects) // 2]


def run_groups(subjects: list[Subject]) -> list[RunGroup]:
    groups: list[list[Subject]] = []
    for subject in subjects:
        if group := next((one for one in groups if _same_mission(one[0], subject)), None):
            group.append(subject)
        else:
            groups.append([subject])
    return [_sorted(group) for group in groups]


def _name(subject: Subject) -> str:
    return subject.config.name if subject.config else subject.settings.get("name", subject.label)


def _same_mission(one: Subject, other: Subject) -> bool:
    """Runs of one simulator belong together if they share a name, or all its settings."""
    if not (one.run and other.run) or one.settings.get("mission") != other.settings.get("mission"):
        return False
    first, second = (each.config and each.config.scenario.settings for each in (one, other))
    return _name(one) == _name(other) or (first is not None and first == second)


def _sorted(subjects: list[Subject]) -> RunGroup:
    keys = dict.fromkeys(key for subject in subjects for key in subject.settings)
    differing = [
        key for key in keys if key not in IDENTITY_KEYS and len(_split(subjects, [key])) > 1
    ]
    # A label names only as many settings as it takes to tell the variants apart.
    telling: list[str] = []
    for key in sorted(differing, key=lambda key: key != "learner.name"):
        if len(_split(subjects, [*telling, key])) > len(_split(subjects, telling)):
            telling.append(key)
    variants = [
        Variant(_label(alike[0], telling), sorted(alike, key=lambda one: one.score, reverse=True))
        for alike in _split(subjects, telling)
    ]
    variants.sort(key=lambda variant: variant.score, reverse=True)
    return RunGroup(_name(subjects[0]), variants, differing)


def _label(subject: Subject, keys: list[str]) -> str:
    names = ["learner" if key == "learner.name" else key.removeprefix("learner.") for key in keys]
    values = [wording.setting(subject.settings.get(key)) for key in keys]
    return ", ".join(map(" ".join, zip(names, values, strict=True)))


def _split(subjects: list[Subject], keys: list[str]) -> list[list[Subject]]:
    """Into lists that agree on these settings."""
    alike: dict[str, list[Subject]] = {}
    for subject in subjects:
        alike.setdefault(repr([subject.settings.get(key) for key in keys]), []).append(subject)
    return list(alike.values())
