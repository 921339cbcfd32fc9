"""Fills the templates. Whatever comes from a user's files is escaped on its way in."""

import base64
import contextlib
import hashlib
import importlib.metadata
import statistics
from pathlib import Path
from typing import Any

import jinja2

from perilune.core import files
from perilune.core.tables import flattened
from perilune.reports import wording
from perilune.reports.pages import figures, plots
from perilune.reports.pages.reels import data_address, reel, reel_of_gif
from perilune.reports.pages.roster import Entry, Roster, furthest_error_px, rosters
from perilune.reports.pages.study import Flier, Study, Terms, judge, noting, study
from perilune.runs.episodes import sampled_in
from perilune.runs.run import CURVE, FLIGHT, PATH, TIMELINE
from perilune.sim.flight import Flight
from perilune.sim.scenario import Scenario

REDRAWN = (CURVE, FLIGHT, PATH, TIMELINE)
TEMPLATES = Path(__file__).with_name("templates")
REPORT_FRAMES, REPLAY_FRAMES = 300, 1500


def write_report(path: Path, entries: list[Entry], terms: Terms, options: str) -> None:
    """`options` are the words of the command line that changed the mission, if any did."""
    unjudged: dict[str, list[str]] = {entry.label: [] for entry in entries}
    last_judged = None  # only its episodes are kept, since all the runs' might not fit in memory
    for entry in entries:
        sparing = noting(unjudged[entry.label], f"{entry.label} was not flown.")
        with contextlib.nullcontext() if terms.afresh else sparing:  # what was asked for must fly
            last_judged = judge(entry, terms) or last_judged
    missions = []
    for roster in rosters(entries):
        roster.notes += [note for entry in roster.entries for note in unjudged[entry.label]]
        missions.append(_mission(roster, terms, last_judged))
        for entry in roster.entries:
            if entry.run.path.parent.parts:  # the page is for others, and messages name folders
                folder = str(entry.run.path)
                roster.notes[:] = [note.replace(folder, entry.label) for note in roster.notes]
    _write(path, "report.html", missions=missions, options=options)


def _mission(roster: Roster, terms: Terms, last_judged: Flier | None) -> dict[str, Any]:
    parts: dict[str, Any] = {"roster": roster, "study": None, "reels": []}
    metric = None
    with noting(roster.notes, f"{roster.featured.label} was not flown."):
        if found := study(roster, terms, last_judged):
            parts |= _flown_parts(found, roster.notes)
            metric = found.learned.scenario.charted.metric
    # Of a run's own pictures, those that the page does not draw for itself.
    pictures = [path for path in roster.featured.run.pictures if path.name not in REDRAWN]
    parts["reels"] += [reel_of_gif(path) for path in pictures if path.suffix == ".gif"]
    stills = [path for path in pictures if path.suffix == ".png"]
    return parts | {
        "styles": figures.curve_styles(roster)[0],
        "curves": figures.learning_curves(roster, metric),
        "learner_figures": figures.learner_figures(roster.featured),
        "pictures": {path.name: data_address(path.read_bytes(), "png") for path in stills},
    }


def _flown_parts(found: Study, notes: list[str]) -> dict[str, Any]:
    learned, typical = found.learned, found.typical
    shown = [("Typical", learned, typical)]
    worst = None
    if (seed := learned.verdict.worst[0]["seed"]) != typical.seed and not learned.verdict.identical:
        worst = learned.flight(seed)
        shown.append(("Worst", learned, worst))
    flights = {pilot.name: pilot.flight(typical.seed) for pilot in found.pilots}
    if found.pilots:
        best = max(
            found.pilots, key=lambda one: (one.verdict.success_rate, one.verdict.return_mean)
        )
        shown.append((f"Pilot: {best.name}", best, flights[best.name]))
    tracks = {"learned": learned.track(typical)}
    tracks |= {pilot.name: pilot.track(flights[pilot.name]) for pilot in found.pilots}
    return {
        "study": found,
        "histograms": figures.histograms(learned),
        "scatters": figures.scatters(learned),
        "fan": figures.fan(found, learned.track(worst) if worst else None),
        "rivals": figures.rivals(found, tracks),
        "reels": [
            reel(title, flier.scenario, flight, REPORT_FRAMES, notes)
            for title, flier, flight in shown
        ],
    }


def write_replay_page(path: Path, title: str, scenario: Scenario, flight: Flight) -> None:
    notes: list[str] = []
    played = reel(title, scenario, flight, REPLAY_FRAMES, notes)
    drawn = sampled_in(scenario, flight.snapshots[:1])
    _write(
        path,
        "replay.html",
        reel=played,
        notes=notes,
        drawn={name: float(values[0]) for name, values in drawn.items()},
        settings=flattened(scenario.settings.model_dump(mode="json", exclude_none=True)),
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
        "furthest_error_px": furthest_error_px,
        "gap": wording.gap,
        "number": wording.number,
        "share": wording.share,
    }
    environment.globals |= {
        "wording": wording,
        "plots": plots,
        "median": statistics.median,
        "version": importlib.metadata.version("perilune"),
        "style": style,
        "script": script,
        "script_digest": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
    page = environment.get_template(template).render(content)
    files.write(path, page.encode(errors="replace"))  # a folder's name may not be valid text
