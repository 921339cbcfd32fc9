"""What a report is about: runs, or a pilot in a mission's world. Each gets a verdict that holds."""

import os
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from perilune.core.errors import InputError, PeriluneError
from perilune.core.tables import Tables, flattened
from perilune.learners.world_model.scoring import Scores
from perilune.runs.config import RunConfig, configure
from perilune.runs.fliers import Flier, Named, Pilot, flier_of, world_of
from perilune.runs.run import CONFIG, EVALUATION, Run, runs_inside
from perilune.runs.verdict import Verdict
from perilune.sim.loading import RUN_KEYS, is_mission


class Terms(NamedTuple):
    """What a report is asked to fly."""

    pilots: Sequence[Pilot]
    episodes: int | None
    seed: int
    changes: Mapping[str, Any]
    nominal: bool

    @property
    def afresh(self) -> bool:
        """The verdicts that runs hold are of something else."""
        return bool(self.episodes or self.seed or self.changes or self.nominal)


@dataclass
class Subject:
    named: Named
    label: str
    config: RunConfig | None  # None if its mission cannot be loaded
    settings: Tables  # by dotted name, before any change
    run: Run | None = None
    pilot: Pilot = None  # who flies, where there is no run
    rows: list[dict[str, Any]] = field(default_factory=list)  # of metrics.jsonl
    verdict: Verdict | None = None
    prediction: Scores | None = None  # of its world model
    finished: bool = True
    changed: Tables = field(default_factory=dict)  # the settings that were flown otherwise
    rejudged: bool = False  # its stored verdict may be of other code
    fault: str | None = None  # why it cannot be flown

    def flier(self, terms: Terms, pilot: Pilot = None) -> Flier:
        pilot = self.pilot if pilot is None else pilot
        return flier_of(self.named, pilot, terms.changes, terms.nominal)

    @property
    def can_fly(self) -> bool:
        if self.run is None or self.config is None:
            return self.run is None
        return self.run.has_policy

    @property
    def warnings(self) -> list[str]:
        said = [*(self.verdict.warnings if self.verdict else ())]
        if not (self.finished or self.verdict):
            said.append("The run is unfinished.")
        if self.prediction and self.prediction.failure:
            said.append(self.prediction.failure)
        if self.fault:
            stored = "This is what the run stored when its training ended, unchecked. "
            said.append(f"{stored * self.finished}It cannot be flown now: {self.fault}")
        return list(dict.fromkeys(said))

    @property
    def furthest_error(self) -> tuple[int, float] | None:
        """How many steps ahead its model was scored at most, and its error there, in pixels."""
        if not (scores := self.prediction):
            return None
        errors = {
            scores.horizon_steps[key]: px["model"] for key, px in scores.centre_error_px.items()
        }
        return max(((steps, px) for steps, px in errors.items() if px is not None), default=None)

    @property
    def score(self) -> tuple[float, ...]:
        if self.verdict:
            return self.verdict.success_rate or 0.0, self.verdict.return_mean, 0.0
        steps, error_px = self.furthest_error or (0, 0.0)
        return -1.0, steps, -error_px

    def shorten(self, message: object) -> str:
        """The page is for others, and messages name the folders above a run."""
        inside = self.run and self.run.path.parent.parts
        return str(message).replace(str(self.run), self.label) if inside else str(message)


def open_subjects(names: Iterable[Named], terms: Terms) -> list[Subject]:
    """Each names a run, a folder that holds runs, as a sweep's does, or a mission."""
    runs, missions = dict[Path, Run](), []
    for named in names:
        path = Path(named).expanduser()
        inside = [path] if (path / CONFIG).exists() else runs_inside(path)
        if not inside and is_mission(named):
            missions.append(_of_mission(named, terms))
        else:
            runs |= {one.resolve(): Run(one) for one in inside or [path]}
    if not (runs or missions):
        raise InputError("Give at least one run to report on.")
    shared = os.path.commonpath([path.parent for path in runs]) if runs else ""
    labels = (path.relative_to(shared).as_posix() for path in runs)
    return [_of_run(*pair, terms) for pair in zip(runs.values(), labels, strict=True)] + missions


def _of_mission(named: Named, terms: Terms) -> Subject:
    pilot = terms.pilots[0] if terms.pilots else None
    name = flier_of(named, pilot, terms.changes, terms.nominal).pilot_name
    config = configure(named, {})
    world = {key: value for key, value in config.tables().items() if key not in RUN_KEYS}
    return Subject(named, f"pilot {name}", config, flattened(world), pilot=pilot)


def _of_run(run: Run, label: str, terms: Terms) -> Subject:
    verdict = run.verdict if (run.path / EVALUATION).exists() else None
    subject = Subject(run, label, None, {}, run, None, run.metrics, verdict, run.prediction)
    try:
        subject.config, subject.finished = run.config, run.is_finished
        subject.settings = flattened(run.config.tables())
    except PeriluneError as error:
        if terms.afresh or terms.pilots or not (verdict or subject.prediction):
            raise
        subject.fault = subject.shorten(error)
        try:
            subject.settings = flattened(tomllib.loads((run.path / CONFIG).read_text("utf-8-sig")))
        except (OSError, ValueError):
            raise error from None
    return subject


def changed_settings(named: Named, flier: Flier) -> Tables:
    """Those that it flies with, where the run or the mission has others."""
    given, flown = (
        flattened(scenario.settings.model_dump(mode="json", exclude_none=True))
        for scenario in (world_of(named, {}), flier.scenario)
    )
    return {key: flown.get(key) for key in given | flown if flown.get(key) != given.get(key)}
