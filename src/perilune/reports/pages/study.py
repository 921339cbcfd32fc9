"""The flying behind a report: one run's episodes, and the pilots and the optimum on the same."""

import contextlib
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from perilune.core.errors import PeriluneError
from perilune.core.notices import log
from perilune.reports.pages.roster import Entry, Roster
from perilune.runs.episodes import Episodes, monte_carlo
from perilune.runs.evaluation import with_gaps
from perilune.runs.flights import record
from perilune.runs.run import POLICY, Run
from perilune.runs.verdict import Verdict
from perilune.sim.controller import Controller
from perilune.sim.flight import Flight
from perilune.sim.optimum import Optimum
from perilune.sim.records import Array
from perilune.sim.scenario import Scenario

# Unless told how many episodes to fly, a report takes the greatest round number in which the policy
# observes no more values than this. That stands for the cost, and is the same on every machine.
BUDGET_VALUES = 3e7
ROUND_NUMBERS = (20, 50, 100, 200, 500)
FAN_FLIGHTS, FAN_BYTES = 24, 100e6  # drawn over one another, if their states fit


class Terms(NamedTuple):
    """What is flown."""

    flier_of: Callable[
        [Run, str | None], tuple[Scenario, Controller]
    ]  # the policy, or a named pilot
    episodes: int | None
    seed: int
    afresh: bool  # the verdicts that the runs hold do not apply


class Track(NamedTuple):
    columns: dict[str, Array]
    outcome: str
    seed: int


@dataclass
class Flier:
    name: str
    scenario: Scenario
    controller: Controller
    flown: Episodes
    verdict: Verdict

    def flight(self, seed: int) -> Flight:
        (flight,) = record(self.scenario, self.controller, 1, seed)
        return flight

    def track(self, flight: Flight) -> Track:
        return Track(self.scenario.columns(flight), flight.outcome, flight.seed)


@dataclass
class Study:
    learned: Flier
    typical: Flight  # the middle one, from worst to best
    fan: list[Track]
    pilots: list[Flier] = field(default_factory=list)
    optimum: Optimum | None = None  # of the nominal vehicle
    typical_optimum: Optimum | None = None


@contextlib.contextmanager
def noting(notes: list[str], lacking: str) -> Iterator[None]:
    """A part that cannot be made is left out, and the page says why."""
    try:
        yield
    except PeriluneError as error:
        notes.append(f"{lacking} {error}")
        log.warning("%s %s", lacking, error)


def judge(entry: Entry, terms: Terms) -> Flier | None:
    """Give the entry a verdict on these terms, if it needs one and has a policy."""
    if not entry.flies or (entry.finished and not terms.afresh):
        return None
    flier = _learned(entry, terms) if (entry.run.path / POLICY).exists() else None
    entry.verdict = flier.verdict if flier else None
    return flier


def study(roster: Roster, terms: Terms, last_judged: Flier | None) -> Study | None:
    entry = roster.featured
    if entry.verdict is None:
        return None
    terms = terms._replace(seed=entry.verdict.first_seed)
    if last_judged and last_judged.verdict is entry.verdict:
        learned = last_judged
    else:
        learned = _learned(entry, terms)
    # The run's own verdict may rest on more episodes, but an old one has no Monte Carlo.
    if entry.verdict.failure_analysis and entry.verdict.episodes > learned.verdict.episodes:
        learned.verdict = entry.verdict
    flown = learned.flown
    ranked = flown.worst_first
    typical = learned.flight(terms.seed + int(ranked[len(ranked) // 2]))
    flights = min(FAN_FLIGHTS, len(ranked), int(FAN_BYTES / typical.snapshots.nbytes))
    fan = []
    if flights > 1 and not learned.verdict.identical:
        fan = list(
            map(learned.track, record(learned.scenario, learned.controller, flights, terms.seed))
        )
    found = Study(learned, typical, fan)

    episodes = terms.episodes or _affordable(entry, learned.scenario, learned.flown)
    for pilot in learned.scenario.pilots:
        with noting(roster.notes, f"The pilot '{pilot}' did not fly."):
            scenario, controller = terms.flier_of(entry.run, pilot)
            flown = monte_carlo(scenario, controller, episodes, terms.seed)
            found.pilots.append(Flier(pilot, scenario, controller, flown, Verdict.of(flown)))
    if learned.scenario.has_optimum:
        with noting(roster.notes, "There is no optimum to compare with."):
            _add_optimum(found)
    return found


def _add_optimum(found: Study) -> None:
    solver = found.learned.scenario.solver()
    found.optimum = solver.nominal()
    found.typical_optimum = solver.of_episode(found.typical.seed)
    for flier in (found.learned, *found.pilots):
        flier.verdict = with_gaps(flier.verdict, flier.flown, solver)


def _learned(entry: Entry, terms: Terms) -> Flier:
    scenario, controller = terms.flier_of(entry.run, None)
    episodes = terms.episodes or (scenario.verdict_episodes if terms.afresh else None)
    flown = monte_carlo(scenario, controller, episodes or ROUND_NUMBERS[0], terms.seed)
    if not episodes and (more := _affordable(entry, scenario, flown) - ROUND_NUMBERS[0]):
        rest = monte_carlo(scenario, controller, more, terms.seed + ROUND_NUMBERS[0])
        flown = Episodes.joined([flown, rest])
    return Flier(entry.label, scenario, controller, flown, Verdict.of(flown))


def _affordable(entry: Entry, scenario: Scenario, flown: Episodes) -> int:
    """How many episodes fit the budget, going by the length of the first few."""
    least, most = ROUND_NUMBERS[0], scenario.verdict_episodes
    steps = flown.tallies[:least, flown.ledger.STEPS].mean()
    values = steps * math.prod(entry.run.policy.observation_space.shape or ())
    fitting = (count for count in (*ROUND_NUMBERS, most) if count * values <= BUDGET_VALUES)
    return max((count for count in fitting if count <= most), default=least)
