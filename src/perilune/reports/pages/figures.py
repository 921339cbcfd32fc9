"""The charts that only a page has."""

import numpy as np

from perilune.reports import charts
from perilune.reports.charts import COLOURS, CURVE_POINTS, Chart, ChartSet, Series, colour, stairs
from perilune.reports.pages.groups import RunGroup
from perilune.reports.pages.study import Study
from perilune.reports.pages.subjects import Subject
from perilune.runs.episodes import Episodes
from perilune.runs.factors import Factor, FailureAnalysis, varies
from perilune.sim.flight import Flight
from perilune.sim.records import Array
from perilune.sim.scenario import Scenario

MAX_CHARTS, MAX_DOTS, MORE_FAILURES, BINS, FAN_POINTS = 6, 1000, 300, 32, 100
COUNTERS = ("step", "episodes", "progress", "seconds", "return_mean", "success_rate")


def curve_styles(group: RunGroup) -> tuple[dict[str, str], dict[str, str]]:
    """Each run's colour, and the legend: a colour to a run if they are few, else to a variant."""
    if len(group.variants) == 1 and len(group.subjects) <= COLOURS:
        styles = {subject.label: colour(index) for index, subject in enumerate(group.subjects)}
        return styles, styles if len(styles) > 1 else {}
    styles, legend = {}, {}
    for index, variant in enumerate(group.variants):
        styles |= {subject.label: colour(index) for subject in variant.subjects}
        legend[(variant.label or "each run") if index < COLOURS else "others"] = colour(index)
    return styles, legend


def learning_curves(group: RunGroup, metric: str | None) -> ChartSet:
    """The best are painted last, on top. With no policy, a return is that of random actions."""
    styles, legend = curve_styles(group)
    histories = [
        charts.History(subject.label, subject.rows, styles[subject.label])
        for subject in reversed(group.subjects)
        if subject.rows and (not subject.config or subject.config.learner.trains_policy)
    ]
    return ChartSet(charts.learning_curves(histories, metric), legend)


def learner_figures(subject: Subject) -> ChartSet:
    """Whatever else the learner wrote down each round."""
    columns: dict[str, list[tuple[float, float]]] = {}
    for number, row in enumerate(subject.rows, 1):
        for key, value in row.items():
            if isinstance(value, int | float) and key not in COUNTERS:
                columns.setdefault(key, []).append((number, value))
    found = []
    for key, points in columns.items():
        parts = np.array_split(np.array(points), min(len(points), CURVE_POINTS))
        rounds, means = np.array([part.mean(axis=0) for part in parts]).T
        found.append(Chart(key, "rounds", [Series("line", rounds, means, "c0")]))
    return ChartSet(found, {})


def _fates(flown: Episodes) -> dict[str, tuple[str, Array]]:
    """The styles that episodes are shown in, each with its name and its episodes."""
    if (failed := flown.failed) is None:
        return {"c0": ("episodes", np.ones(len(flown.tallies), bool))}
    fates = {"good": ("succeeded", ~failed), "bad": ("failed", failed)}
    return {style: fate for style, fate in fates.items() if fate[1].any()}


def _legend(flown: Episodes) -> dict[str, str]:
    return {name: style for style, (name, _) in _fates(flown).items()}


def histograms(flown: Episodes) -> ChartSet:
    found = []
    for name, values in flown.measured.items():
        if not varies(values):
            continue
        edges, under, series = _bin_edges(values), 0, list[Series]()
        for style, (_, chosen) in reversed(_fates(flown).items()):  # failures at the foot
            under = under + np.histogram(values[chosen], edges)[0]
            x, y = stairs(edges, under)
            series.insert(0, Series("area", [x[0], *x, x[-1]], [0, *y, 0], style))
        found.append(Chart(name, "", series))
    return ChartSet(found, _legend(flown))


def _bin_edges(values: Array) -> Array:
    if (values == values.round()).all():  # a count: each bin takes as many whole numbers
        width = np.ceil((np.ptp(values) + 1) / BINS)
        return np.arange(values.min() - 0.5, values.max() + width, width)
    return np.linspace(values.min(), values.max(), BINS + 1)


def scatters(flown: Episodes, score: str, analysis: FailureAnalysis | None) -> ChartSet:
    """Against each sampled quantity: those that go with failure, then those that it follows."""
    scores = flown.measured[score]
    if not varies(scores) and len(_fates(flown)) == 1:
        return ChartSet([], {})
    shown = np.arange(min(len(scores), MAX_DOTS))
    sampled = {name: values for name, values in flown.sampled.items() if varies(values)}
    factors = {one["name"]: one for one in (analysis["factors"] if analysis else [])}
    by_link = sorted(sampled, key=lambda name: -_link(sampled[name][shown], scores[shown]))
    names = [name for name in dict.fromkeys([*factors, *by_link]) if name in sampled]
    if flown.failed is not None:  # rare failures would be missed among the first episodes
        shown = np.union1d(shown, np.flatnonzero(flown.failed)[:MORE_FAILURES])

    found = []
    for name in names[:MAX_CHARTS]:
        series = [_band(factors[name])] if name in factors else []
        for style, (_, chosen) in _fates(flown).items():
            these = shown[chosen[shown]]
            series.append(Series("dots", sampled[name][these], scores[these], style))
        found.append(Chart(f"{score} against {name}", "", series))
    return ChartSet(found, _legend(flown) | ({"goes with failure": "shade"} if factors else {}))


def _link(values: Array, scores: Array) -> float:
    """The size of their covariance by rank."""
    first, second = (np.sort(one).searchsorted(one) for one in (values, scores))
    return abs(float((first - first.mean()) @ second))


def _band(factor: Factor) -> Series:
    before = [-np.inf] * (factor["where"] in ("below", "outside"))
    after = [np.inf] * (factor["where"] in ("above", "outside"))
    return Series("band", [*before, *factor["bounds"], *after], (), "shade")


def shown_columns(scenario: Scenario, columns: dict[str, Array]) -> list[str]:
    return list(scenario.charted.columns or [name for name in columns if name != "time_s"][:4])


def fan(study: Study, worst: Flight | None) -> ChartSet:
    """The first flights over one another, and the worst of all."""
    if not study.fan:
        return ChartSet([], {})
    scenario, flown = study.lead.flier.scenario, study.lead.flown
    success, legend, flights, styles = flown.ledger.success, _legend(flown), {}, {}
    for flight in [*study.fan, *([worst] if worst else [])]:
        label, columns = f"seed {flight.seed}: {flight.outcome}", scenario.columns(flight)
        kept = np.unique(np.linspace(0, len(flight.snapshots) - 1, FAN_POINTS).astype(int))
        flights[label] = {name: columns[name][kept] for name in columns}
        fate = "c0" if success is None else "good" if flight.outcome == success else "bad"
        styles[label] = "ink" if flight is worst else f"{fate} thin"
    legend |= {f"the worst, seed {worst.seed}": "ink"} if worst else {}
    return ChartSet(charts.against_time(shown_columns(scenario, columns), flights, styles), legend)


def rivals(study: Study, typical: dict[str, Flight]) -> ChartSet:
    """One episode, as each contender and the optimum flew it."""
    styles = {label: colour(index) for index, label in enumerate(typical)}
    flights = {
        label: study.compared[label].flier.scenario.columns(flight)
        for label, flight in typical.items()
    }
    names = shown_columns(study.lead.flier.scenario, next(iter(flights.values())))
    if study.typical_optimum:
        styles["optimal"], flights["optimal"] = "ink dashed", study.typical_optimum.columns
    return ChartSet(charts.against_time(names, flights, styles) if len(styles) > 1 else [], styles)
