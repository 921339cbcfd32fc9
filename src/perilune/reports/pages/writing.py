"""Fills the templates. Whatever comes from a user's files is escaped on its way in."""

import base64
import hashlib
import importlib.metadata
import statistics
from pathlib import Path
from typing import Any

import jinja2

from perilune.core import files
from perilune.core.errors import InputError
from perilune.core.tables import flattened
from perilune.reports import wording
from perilune.reports.pages import figures, svg
from perilune.reports.pages.groups import RunGroup, run_groups
from perilune.reports.pages.replays import data_address, replay_of, replay_of_gif
from perilune.reports.pages.study import Contender, Study, free_label, judge, study
from perilune.reports.pages.subjects import Subject, Terms, changed_settings
from perilune.reports.parts import needed, optional
from perilune.runs.episodes import sampled_in
from perilune.runs.fliers import Flier, Named, world_of
from perilune.runs.run import PREDICTION_FILM, PREDICTION_SHEET
from perilune.sim.flight import Flight

TEMPLATES = Path(__file__).with_name("templates")
REPORT_FRAMES, REPLAY_FRAMES = 300, 1500


@needed("The report cannot be made.")
def write_report(path: Path, subjects: list[Subject], terms: Terms) -> None:
    if (terms.afresh or terms.pilots) and not any(subject.can_fly for subject in subjects):
        raise InputError(f"{subjects[0].named} has no policy, so these options would fly nothing.")
    judged = None  # only the last one's episodes are kept, since all might not fit in memory
    for subject in subjects:
        judged = judge(subject, terms) or judged
    missions = [_mission(group, terms, judged) for group in run_groups(subjects)]
    _write(path, "report.html", missions=missions, terms=terms)


def _mission(group: RunGroup, terms: Terms, judged: Contender | None) -> dict[str, Any]:
    featured, notes, metric = group.featured, list[str](), None
    parts: dict[str, Any] = {"group": group, "study": None, "replays": [], "sheet": None}
    if featured.verdict and featured.can_fly and not featured.fault:
        found = study(featured, terms, judged, notes)
        metric = found.lead.flier.scenario.charted.metric
        with optional("The flights cannot be shown.", notes):
            parts |= _flown_parts(featured, found, terms, notes)
    for picture in featured.run.pictures if featured.run else ():
        with optional(f"{picture.name} is left out.", notes):
            if picture.name == PREDICTION_FILM:
                parts["replays"].append(replay_of_gif(picture))
            elif picture.name == PREDICTION_SHEET:
                parts["sheet"] = data_address(picture.read_bytes(), "png")
    return parts | {
        "notes": [featured.shorten(note) for note in notes],
        "styles": figures.curve_styles(group)[0],
        "curves": figures.learning_curves(group, metric),
        "learner_figures": figures.learner_figures(featured),
    }


def _flown_parts(subject: Subject, found: Study, terms: Terms, notes: list[str]) -> dict[str, Any]:
    lead, verdict, seed = found.lead, subject.verdict, found.typical.seed
    assert verdict
    own, *others = found.compared
    typical = {own: found.typical}
    typical |= {label: found.compared[label].flights(1, seed)[0] for label in others}
    shown, worst = [("Typical", lead, found.typical)], None
    if verdict.worst[0]["seed"] != seed and not verdict.identical:
        (worst,) = lead.flights(1, verdict.worst[0]["seed"])
        shown.append(("Worst", lead, worst))

    def score(label: str) -> tuple[float, float]:
        judged = found.compared[label].verdict
        return judged.success_rate or 0.0, judged.return_mean

    asked = len(terms.pilots) - (subject.run is None)  # they come first; of the rest, the best
    for label in others[:asked] + sorted(others[asked:], key=score)[-1:]:
        shown.append((f"Pilot: {label}", found.compared[label], typical[label]))
    metric = lead.flier.scenario.charted.metric or "return"
    return {
        "study": found,
        "histograms": figures.histograms(lead.flown),
        "scatters": figures.scatters(lead.flown, metric, verdict.failure_analysis),
        "fan": figures.fan(found, worst),
        "rivals": figures.rivals(found, typical),
        "replays": [
            replay_of(title, one.flier.scenario, flight, REPORT_FRAMES, notes)
            for title, one, flight in shown
        ],
    }


def write_replay_page(path: Path, named: Named, fliers: list[Flier], flights: list[Flight]) -> None:
    """One episode, with a tab for each flier."""
    name, notes, replays = Path(named).absolute().name, list[str](), dict[str, Any]()
    for flier, flight in zip(fliers, flights, strict=True):
        label = free_label(flier, list(replays))
        title = name if flier.pilot is None else f"{name}, pilot {label}"
        replays[label] = replay_of(title, flier.scenario, flight, REPLAY_FRAMES, notes)
    flier, flight = fliers[0], flights[0]
    sampled = sampled_in(flier.scenario, flight.snapshots[:1])
    given = world_of(named, {}).settings.model_dump(mode="json", exclude_none=True)
    _write(
        path,
        "replay.html",
        name=name,
        replays=list(replays.values()),
        notes=notes,
        flier=flier,
        sampled={name: float(values[0]) for name, values in sampled.items()},
        settings=flattened(given),
        changed=changed_settings(named, flier),
    )


def _write(path: Path, template: str, **content: Any) -> None:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    script, style = ((TEMPLATES / name).read_text("utf-8") for name in ("player.js", "page.css"))
    environment.filters |= {
        "count": "{:,}".format,
        "gap": wording.gap,
        "number": wording.number,
        "share": wording.share,
    }
    environment.globals |= {
        "wording": wording,
        "svg": svg,
        "median": statistics.median,
        "version": importlib.metadata.version("perilune"),
        "style": style,
        "script": script,
        "script_digest": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
    page = environment.get_template(template).render(content)
    files.write(path, page.encode(errors="replace"))  # a folder's name may not be valid text
