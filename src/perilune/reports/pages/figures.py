"""What the charts of a page show."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from perilune.reports.pages.plots import MARGIN, Chart, Series, chart, stairs
from perilune.reports.pages.roster import Entry, Roster
from perilune.reports.pages.study import Flier, Study, Track
from perilune.reports.rounds import Row, pooled, value_in
from perilune.runs.factors import Factor, varies
from perilune.sim.flight import Flight
from perilune.sim.records import Array
from perilune.sim.scenario import Charted

COLOURS = 7  # c0 to c6 in page.css
MAX_CHARTS, MAX_NAMES = 6, 7
MAX_DOTS, MORE_FAILURES, BINS = 1000, 300, 32
CURVE_POINTS, FAN_POINTS = 120, 100
LOW_TICKS = 3  # on the low charts beside a replay
COUNTERS = ("step", "episodes", "progress", "seconds", "return_mean", "success_rate")


class Figure(NamedTuple):
    """Charts that share a legend."""

    charts: list[Chart]
    legend: dict[str, str]  # a name, and its style


def colour(number: int) -> str:
    return f"c{number}" if number < COLOURS else "other"


def curve_styles(roster: Roster) -> tuple[dict[str, str], dict[str, str]]:
    """Each run's colour, and the legend: a colour to a run if they are few, else to a variant."""
    if len(roster.variants) == 1 and len(roster.entries) <= COLOURS:
        styles = {entry.label: colour(index) for index, entry in enumerate(roster.entries)}
        return styles, styles
    styles, legend = {}, {}
    for index, variant in enumerate(roster.variants):
        styles |= {entry.label: colour(index) for entry in variant.entries}
        legend[(variant.label or "each run") if index < COLOURS else "others"] = colour(index)
    return styles, legend


def learning_curves(roster: Roster, metric: str | None) -> Figure:
    """Validation in bold, over the exploring episodes of training where few runs leave room."""
    styles, legend = curve_styles(roster)
    # The best are drawn last, on top.
    entries = [entry for entry in reversed(roster.entries) if entry.rows and entry.flies]
    crowded = len(entries) > COLOURS

    def lines(entry: Entry, key: str, scale: float) -> list[Series]:
        tried = [row for row in entry.rows if _holds(row.get("validation", {}), key)]
        steps, values = [row["step"] for row in tried], [_validated(row, key) for row in tried]
        style = f"{styles[entry.label]} {'thin' if crowded else 'bold'}"
        found = [Series("line", steps, np.multiply(values, scale), style, entry.label)]
        if any(_holds(row, key) for row in entry.rows) and not (crowded and tried):
            ends, means = pooled(entry.rows, key, CURVE_POINTS)
            style = f"{styles[entry.label]} faint" if tried else style
            found.insert(0, Series("line", ends, means * scale, style, entry.label))
        return [series for series in found if np.size(series.x)]

    charts = []
    keys = {"success, %": "success_rate", "return": "return_mean"} | {metric: metric}
    for title, key in keys.items():
        scale, span = (100, (0, 100)) if key == "success_rate" else (1, ())
        if title and key and (series := [one for e in entries for one in lines(e, key, scale)]):
            origin = Series("dots", [0], [np.nan], "")
            charts.append(chart(title, "steps", [origin, *series], y_span=span))
    return Figure(charts, legend)


def _holds(row: Row, key: str) -> bool:
    return row.get(key) is not None or key in row.get("metrics", {})


def _validated(row: Row, key: str) -> float:
    return value_in(row["validation"], key)


def learner_figures(entry: Entry) -> Figure:
    """Whatever else the learner wrote down each round."""
    columns: dict[str, list[tuple[float, float]]] = {}
    for number, row in enumerate(entry.rows, 1):
        for key, value in row.items():
            if isinstance(value, int | float) and key not in COUNTERS:
                columns.setdefault(key, []).append((number, value))
    charts = []
    for key, points in columns.items():
        parts = np.array_split(np.array(points), min(len(points), CURVE_POINTS))
        rounds, means = np.array([part.mean(axis=0) for part in parts]).T
        charts.append(chart(key, "rounds", [Series("line", rounds, means, "c0")]))
    return Figure(charts, {})


def _fates(flier: Flier) -> dict[str, tuple[str, Array]]:
    """The styles that episodes are drawn in, each with its name and its episodes."""
    if (failed := flier.flown.failed) is None:
        return {"c0": ("episodes", np.ones(len(flier.flown.tallies), bool))}
    fates = {"good": ("succeeded", ~failed), "bad": ("failed", failed)}
    return {style: fate for style, fate in fates.items() if fate[1].any()}


def _legend(flier: Flier) -> dict[str, str]:
    return {name: style for style, (name, _) in _fates(flier).items()}


def histograms(flier: Flier) -> Figure:
    charts = []
    for name, values in flier.flown.measured.items():
        if not varies(values):
            continue
        edges, under, series = _bin_edges(values), 0, list[Series]()
        for style, (_, chosen) in reversed(_fates(flier).items()):  # failures at the foot
            under = under + np.histogram(values[chosen], edges)[0]
            x, y = stairs(edges, under)
            series.insert(0, Series("area", [x[0], *x, x[-1]], [0, *y, 0], style))
        charts.append(chart(name, "", series, x_margin=MARGIN))
    return Figure(charts, _legend(flier))


def _bin_edges(values: Array) -> Array:
    if (values == values.round()).all():  # a count: each bin takes as many whole numbers
        width = np.ceil((np.ptp(values) + 1) / BINS)
        return np.arange(values.min() - 0.5, values.max() + width, width)
    return np.linspace(values.min(), values.max(), BINS + 1)


def scatters(flier: Flier) -> Figure:
    """A score against each draw: first those that go with failure, then those that it follows."""
    flown, analysis = flier.flown, flier.verdict.failure_analysis
    score = flier.scenario.charted.metric or "return"
    scores = flown.measured[score]
    if not varies(scores) and len(_fates(flier)) == 1:
        return Figure([], {})
    shown = np.arange(min(len(scores), MAX_DOTS))
    drawn = {name: values for name, values in flown.sampled.items() if varies(values)}
    factors = {one["name"]: one for one in (analysis["factors"] if analysis else [])}
    by_link = sorted(drawn, key=lambda name: -_link(drawn[name][shown], scores[shown]))
    names = [name for name in dict.fromkeys([*factors, *by_link]) if name in drawn]
    if flown.failed is not None:  # rare failures would be missed among the first episodes
        shown = np.union1d(shown, np.flatnonzero(flown.failed)[:MORE_FAILURES])

    charts = []
    for name in names[:MAX_CHARTS]:
        series = [_band(factors[name])] if name in factors else []
        for style, (_, chosen) in _fates(flier).items():
            these = shown[chosen[shown]]
            series.append(Series("dots", drawn[name][these], scores[these], style))
        charts.append(chart(f"{score} against {name}", "", series, x_margin=MARGIN))
    return Figure(charts, _legend(flier) | ({"goes with failure": "shade"} if factors else {}))


def _link(values: Array, scores: Array) -> float:
    """The size of their covariance by rank."""
    first, second = (np.sort(one).searchsorted(one) for one in (values, scores))
    return abs(float((first - first.mean()) @ second))


def _band(factor: Factor) -> Series:
    before = [-np.inf] * (factor["where"] in ("below", "outside"))
    after = [np.inf] * (factor["where"] in ("above", "outside"))
    return Series("band", [*before, *factor["bounds"], *after], (), "shade")


def shown_columns(charted: Charted, columns: dict[str, Array]) -> list[str]:
    return list(charted.columns or [name for name in columns if name != "time_s"][:4])


def _against_time(names: list[str], series_of: Callable[[str], list[Series]]) -> list[Chart]:
    return [chart(name, "time_s", series_of(name)) for name in names]


def fan(study: Study, worst: Track | None) -> Figure:
    """The first flights over one another, and the worst of all."""
    success = study.learned.flown.ledger.success

    def line(track: Track, name: str, style: str = "") -> Series:
        times_s = track.columns["time_s"]
        kept = np.unique(np.linspace(0, len(times_s) - 1, FAN_POINTS).astype(int))
        fate = "c0" if success is None else "good" if track.outcome == success else "bad"
        values, label = track.columns[name][kept], f"seed {track.seed}: {track.outcome}"
        return Series("line", times_s[kept], values, style or f"{fate} thin", label)

    def series_of(name: str) -> list[Series]:
        lines = [line(track, name) for track in study.fan]
        return lines + ([line(worst, name, "ink")] if worst else [])

    if not study.fan:
        return Figure([], {})
    names = shown_columns(study.learned.scenario.charted, study.fan[0].columns)
    legend = _legend(study.learned) | ({f"the worst, seed {worst.seed}": "ink"} if worst else {})
    return Figure(_against_time(names, series_of), legend)


def rivals(study: Study, tracks: dict[str, Track]) -> Figure:
    """One episode, as each flier and the optimum flew it. The learned track comes first."""
    styles = {name: colour(index) for index, name in enumerate(tracks)}
    columns = {name: track.columns for name, track in tracks.items()}
    names = shown_columns(study.learned.scenario.charted, next(iter(columns.values())))
    if study.typical_optimum:
        styles["optimal"], columns["optimal"] = "ink dashed", study.typical_optimum.columns

    def series_of(name: str) -> list[Series]:
        return [
            Series("line", own["time_s"], own[name], styles[flier], flier)
            for flier, own in columns.items()
            if name in own
        ]

    return Figure(_against_time(names, series_of) if len(styles) > 1 else [], styles)


def timeline(flight: Flight, columns: dict[str, Array], charted: Charted) -> Figure:
    """The actions of one flight, and its chief columns."""
    times_s, names = columns["time_s"], charted.action_names
    named = len(names) <= MAX_NAMES
    y_names: tuple[str, ...] = ()
    legend = {}
    elements = flight.actions.reshape(len(flight.actions), -1).T[:MAX_NAMES]
    if flight.actions.ndim == 1 and flight.actions.dtype.kind in "iu":
        y_names = names if named and not names[0].lstrip("-").isdigit() else ()
    elif named:
        legend = {name: colour(index) for index, name in enumerate(names)}
    actions = [
        Series("line", *stairs(times_s, values), colour(index))
        for index, values in enumerate(elements)
    ]
    states = [
        chart(name, "time_s", [Series("line", times_s, columns[name], "ink")], y_ticks=LOW_TICKS)
        for name in shown_columns(charted, columns)
    ]
    top = chart("action", "time_s", actions, y_names=y_names, y_ticks=LOW_TICKS)
    return Figure([top, *states], legend)
