"""The flying behind a report: a subject's episodes, and the pilots and the optimum on the same."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from perilune.core.errors import PeriluneError
from perilune.core.notices import log
from perilune.reports.pages.subjects import Subject, Terms, changed_settings
from perilune.reports.parts import optional
from perilune.runs.episodes import Episodes, monte_carlo
from perilune.runs.evaluation import with_gaps
from perilune.runs.fliers import Flier
from perilune.runs.flights import record
from perilune.runs.verdict import Verdict
from perilune.sim.flight import Flight
from perilune.sim.optimum import Optimum

# Unless told how many episodes to fly, a report takes the greatest round number in which the policy
# observes no more values than this. That stands for the cost, and is the same on every machine.
BUDGET_VALUES = 3e7
ROUND_NUMBERS = (20, 50, 100, 200, 500)
FAN_FLIGHTS, FAN_BYTES = 24, 100e6  # plotted over one another, if their states fit


class Contender(NamedTuple):
    """A flier, and how it flew."""

    flier: Flier
    flown: Episodes
    verdict: Verdict

    @classmethod
    def of(cls, flier: Flier, flown: Episodes) -> "Contender":
        return cls(flier, flown, flier.verdict(flown))

    @property
    def is_scripted(self) -> bool:
        return isinstance(self.flier.pilot, str) and self.flier.pilot in self.flier.scenario.pilots

    def flights(self, episodes: int, seed: int) -> list[Flight]:
        return list(record(self.flier.scenario, self.flier.controller, episodes, seed))


@dataclass
class Study:
    lead: Contender  # the subject
    typical: Flight  # the middle one, from worst to best
    fan: list[Flight]
    compared: dict[str, Contender] = field(default_factory=dict)  # the lead first; the same seeds
    optimum: Optimum | None = None  # of the nominal vehicle
    typical_optimum: Optimum | None = None


def judge(subject: Subject, terms: Terms) -> Contender | None:
    """Give the subject a verdict on these terms and today's code, unless it holds one."""
    if not subject.can_fly:
        return None
    stored = None if terms.afresh else subject.verdict
    try:
        flier = subject.flier(terms)
        digest = flier.scenario.digest
        if stored and digest and stored.mission_digest == digest:
            return None
        if stored:
            lead = _fly(flier, stored.episodes, stored.first_seed)
        else:
            in_full = terms.afresh or not subject.run
            usual = flier.scenario.verdict_episodes if in_full else None
            lead = _fly(flier, terms.episodes or usual, terms.seed)
    except PeriluneError as error:
        if terms.afresh or terms.pilots:  # what was asked for must fly
            raise
        subject.fault = subject.shorten(error)
        log.warning("%s was not flown. %s", subject.label, error)
        return None
    subject.verdict, subject.rejudged = lead.verdict, bool(stored)
    subject.changed = changed_settings(subject.named, flier)
    return lead


def study(subject: Subject, terms: Terms, judged: Contender | None, notes: list[str]) -> Study:
    """`judged` spares the flying, if it is where the subject's verdict came from."""
    verdict = subject.verdict
    assert verdict
    seed = verdict.first_seed
    lead = judged
    if lead is None or lead.verdict is not verdict:
        flier = subject.flier(terms)
        is_short = verdict.episodes < flier.scenario.verdict_episodes
        lead = _fly(flier, verdict.episodes if terms.episodes or is_short else None, seed)
    ranked = lead.flown.worst_first
    (typical,) = lead.flights(1, seed + int(ranked[len(ranked) // 2]))
    count = min(FAN_FLIGHTS, len(ranked), int(FAN_BYTES / typical.snapshots.nbytes))
    fan = lead.flights(count, seed) if count > 1 and not verdict.identical else []
    found = Study(lead, typical, fan)

    episodes = terms.episodes or min(_affordable(lead.flier, lead.flown), len(ranked))
    sampled = {name: values[:episodes] for name, values in lead.flown.sampled.items()}
    firsts = lead.flown._replace(tallies=lead.flown.tallies[:episodes], sampled=sampled)

    def add(contender: Contender) -> None:
        found.compared[free_label(contender.flier, [*found.compared, "optimal"])] = contender

    add(Contender.of(lead.flier, firsts))
    for pilot in terms.pilots[0 if subject.run else 1 :]:
        add(_fly(subject.flier(terms, pilot), episodes, seed))
    for name in lead.flier.scenario.pilots:
        if name not in [pilot for pilot in terms.pilots if isinstance(pilot, str)]:
            with optional(f"The pilot '{name}' did not fly.", notes):
                add(_fly(subject.flier(terms, name), episodes, seed))
    if lead.flier.scenario.has_optimum:
        with optional("There is no optimum to compare with.", notes):
            _add_optimum(found)
    return found


def free_label(flier: Flier, taken: list[str]) -> str:
    """Two functions, or two models, may have one name."""
    name = flier.pilot_name or "learned"
    labels = [name, *(f"{name} {number}" for number in range(2, len(taken) + 2))]
    return next(label for label in labels if label not in taken)


def _add_optimum(found: Study) -> None:
    solver = found.lead.flier.scenario.solver()
    found.optimum = solver.nominal()
    found.typical_optimum = solver.of_episode(found.typical.seed)
    for label, one in found.compared.items():
        found.compared[label] = one._replace(verdict=with_gaps(one.verdict, one.flown, solver))


def _fly(flier: Flier, episodes: int | None, seed: int) -> Contender:
    """With no count given, as many as fit the budget."""
    scenario, controller, least = flier.scenario, flier.controller, ROUND_NUMBERS[0]
    flown = monte_carlo(scenario, controller, episodes or least, seed)
    if not episodes and (more := _affordable(flier, flown) - least) > 0:
        flown = Episodes.joined([flown, monte_carlo(scenario, controller, more, seed + least)])
    return Contender.of(flier, flown)


def _affordable(flier: Flier, flown: Episodes) -> int:
    """How many episodes fit the budget, going by the length of the first few."""
    least, most = ROUND_NUMBERS[0], flier.scenario.verdict_episodes
    steps = flown.tallies[:least, flown.ledger.STEPS].mean()
    values = steps * math.prod(flier.scenario.spaces[0].shape or ())
    fitting = (count for count in (*ROUND_NUMBERS, most) if count * values <= BUDGET_VALUES)
    return max((count for count in fitting if count <= most), default=least)
