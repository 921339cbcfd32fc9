"""Which sampled quantities go with failure.

Each quantity is cut at a few of its percentiles. Fisher's exact test asks whether the episodes
below a cut, above one, or inside or outside a pair, failed more often than the others. Bonferroni's
correction covers every cut of every quantity, so the test holds for two failures as for a million.
"""

import itertools
import math
from typing import Literal, NamedTuple, TypedDict

import numpy as np

from perilune.sim.records import Array

FALSE_ALARMS = 0.05  # the chance, at most, of naming anything when nothing matters
TAIL_SHARES = (0.002, 0.01, 0.03, 0.1, 0.25, 0.5)  # of the episodes, beyond a cut
SLICES = 10  # of equal shares, for trouble that lies in neither tail

Where = Literal["below", "above", "between", "outside"]
Finding = Literal["factors", "nothing", "no_failures", "no_successes", "no_draws", "unjudged"]


class Factor(TypedDict):
    """The values of one quantity that go with failure most clearly."""

    name: str
    where: Where
    bounds: list[float]  # one or two; values equal to a bound count as in the range
    episodes: int  # in that range
    failures: int
    failure_rate: float
    failure_rate_elsewhere: float
    p_value: float  # corrected for every range and quantity that was tried


class FailureAnalysis(TypedDict):
    finding: Finding
    tested: list[str]  # the quantities that varied
    factors: list[Factor]  # the clearest first


class _Range(NamedTuple):
    where: Where
    bounds: list[float]
    episodes: int
    failures: int


def analyse(sampled: dict[str, Array], failed: Array | None) -> FailureAnalysis:
    """`failed` has a flag for each episode, or is None where nothing counts as success."""
    varied = {name: values for name, values in sampled.items() if varies(values)}
    finding: Finding
    factors: list[Factor] = []
    if failed is None:
        finding = "unjudged"
    elif not failed.any():
        finding = "no_failures"
    elif failed.all():
        finding = "no_successes"
    elif not varied:
        finding = "no_draws"
    else:
        factors = _factors(varied, failed)
        finding = "factors" if factors else "nothing"
    tested = list(varied) if finding in ("factors", "nothing") else []
    return {"finding": finding, "tested": tested, "factors": factors}


def varies(values: Array) -> bool:
    """By more than rounding, as a fixed speed does when it comes from a sampled direction."""
    return bool(np.ptp(values) > 1e-9 * np.abs(values).max())


def _factors(sampled: dict[str, Array], failed: Array) -> list[Factor]:
    episodes, failures = len(failed), int(failed.sum())
    ranges = {name: _ranges(values, failed) for name, values in sampled.items()}
    log_tests = math.log(sum(map(len, ranges.values())))
    found = []
    for name, tried in ranges.items():
        log_ps = [log_fisher_p(one.failures, one.episodes, failures, episodes) for one in tried]
        best, log_p = tried[np.argmin(log_ps)], min(log_ps) + log_tests
        if log_p < math.log(FALSE_ALARMS):
            factor: Factor = {
                "name": name,
                "where": best.where,
                "bounds": best.bounds,
                "episodes": best.episodes,
                "failures": best.failures,
                "failure_rate": best.failures / best.episodes,
                "failure_rate_elsewhere": (failures - best.failures) / (episodes - best.episodes),
                "p_value": math.exp(log_p),
            }
            found.append((log_p, factor))
    return [factor for _, factor in sorted(found, key=lambda pair: pair[0])]


def _ranges(values: Array, failed: Array) -> list[_Range]:
    """The cuts follow from the samples alone, never from the failures: the test needs that."""
    ordered, of_failures = np.sort(values), np.sort(values[failed])

    def counts(bound: float, side: Literal["left", "right"]) -> Array:
        """Of the episodes and the failures that lie to the left of a bound."""
        return np.array([one.searchsorted(bound, side) for one in (ordered, of_failures)])

    def between(low: float, high: float) -> Array:
        return counts(high, "right") - counts(low, "left")

    tried: list[tuple[Where, list[float], Array]] = []
    for tail in sorted({math.ceil(share * len(values)) for share in TAIL_SHARES}):
        low, high = ordered[tail - 1], ordered[-tail]
        below, above = between(-np.inf, low), between(high, np.inf)
        tried += [("below", [low], below), ("above", [high], above)]
        if tail < len(values) / 2 and low < high:
            tried.append(("outside", [low, high], below + above))
            tried.append(("between", [low, high], between(low, high)))
    cuts = ordered[np.arange(1, SLICES) * len(values) // SLICES]
    tried += [("between", [*pair], between(*pair)) for pair in itertools.pairwise(cuts)]
    return [
        _Range(where, [*map(float, bounds)], *map(int, inside))
        for where, bounds, inside in tried
        if inside[0] < len(values)
    ]


def log_fisher_p(hits: int, chosen: int, failures: int, episodes: int) -> float:
    """The log of the chance that `chosen` episodes, taken blindly, hold `hits` failures or more.

    Where `hits` is no more than chance would give, the answer is rounded up to certainty.
    """
    if hits * episodes <= chosen * failures:
        return 0.0
    successes = episodes - failures
    first = _log_choose(failures, hits) + _log_choose(successes, chosen - hits)
    # The terms shrink ever faster, and are nothing after a few times the root of their number.
    more = np.arange(hits, min(chosen, failures, hits + 10 * math.isqrt(episodes)), dtype=float)
    ratios = (failures - more) * (chosen - more) / ((more + 1) * (successes - chosen + more + 1))
    return first - _log_choose(episodes, chosen) + math.log1p(ratios.cumprod().sum())


def _log_choose(among: int, taken: int) -> float:
    return math.lgamma(among + 1) - math.lgamma(taken + 1) - math.lgamma(among - taken + 1)
