"""How well a controller flew."""

import dataclasses
import json
import math
from typing import Any, TypedDict

import numpy as np

from perilune.runs.episodes import Episodes
from perilune.runs.factors import FailureAnalysis, analyse

Z_95 = 1.959964
PERCENTILES = {"min": 0, **{f"p{rank}": rank for rank in (1, 5, 25, 50, 75, 95, 99)}, "max": 100}
WORST_EPISODES = 5

Percentiles = dict[str, float]
Episode = TypedDict(
    "Episode", {"seed": int, "outcome": str, "return": float, "metrics": dict[str, float]}
)


@dataclasses.dataclass(frozen=True)
class Verdict:
    episodes: int
    first_seed: int  # episode k flew on this seed + k
    success_rate: float | None  # None where the environment has no notion of success
    success_interval: list[float] | None  # Wilson's, at 95%
    return_mean: float
    return_std: float
    outcomes: dict[str, int]
    metrics: dict[str, float]  # means over all episodes
    success_metrics: dict[str, float]  # means over the successful ones
    identical: bool = False  # every episode was the same flight, so they are no sample
    # If asked for: how far the successful flights lay over their own optima, as a mean share.
    optimum_gap: float | None = None
    optimum_gap_delta_v: float | None = None
    # Of `return` and each metric.
    percentiles: dict[str, Percentiles] = dataclasses.field(default_factory=dict, repr=False)
    success_percentiles: dict[str, Percentiles] = dataclasses.field(
        default_factory=dict, repr=False
    )
    worst: list[Episode] = dataclasses.field(default_factory=list, repr=False)
    failure_analysis: FailureAnalysis | None = None
    # What was flown.
    pilot: str | None = None  # or else the run's policy
    settings: dict[str, Any] = dataclasses.field(default_factory=dict)  # changed for it
    nominal: bool = False
    warnings: list[str] = dataclasses.field(default_factory=list)
    mission_digest: str | None = dataclasses.field(default=None, repr=False)  # of code and params

    @classmethod
    def of(cls, flown: Episodes) -> "Verdict":
        ledger, tallies, returns = flown.ledger, flown.tallies, flown.returns
        episodes, successful = len(tallies), tallies[flown.succeeded]
        judged = ledger.success is not None
        return cls(
            identical=bool(ledger.metrics) and episodes > 1 and bool((tallies == tallies[0]).all()),
            episodes=episodes,
            first_seed=flown.first_seed,
            success_rate=len(successful) / episodes if judged else None,
            success_interval=wilson_interval(len(successful), episodes) if judged else None,
            return_mean=float(returns.mean()),
            return_std=float((returns - returns[0]).std()),
            outcomes={name: int(n) for name, n in ledger.outcomes_in(tallies.sum(axis=0)).items()},
            metrics=ledger.metrics_in(tallies.mean(axis=0)),
            success_metrics=ledger.metrics_in(successful.mean(axis=0)) if len(successful) else {},
            percentiles=_percentiles(flown),
            success_percentiles=_percentiles(flown._replace(tallies=successful)),
            worst=_worst(flown),
            failure_analysis=analyse(flown.sampled, flown.failed),
        )

    @property
    def successes(self) -> int:
        return round((self.success_rate or 0) * self.episodes)

    def to_json(self) -> str:
        return json.dumps(dataclasses.asdict(self), indent=2, default=_plain)


def _plain(value: Any) -> Any:
    """A setting from Python may be a path or an array."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def wilson_interval(successes: int, trials: int) -> list[float]:
    middle = successes + Z_95**2 / 2
    half = Z_95 * math.sqrt(successes * (trials - successes) / trials + Z_95**2 / 4)
    low, high = np.array([middle - half, middle + half]) / (trials + Z_95**2)
    return [float(low) if successes else 0.0, float(high) if successes < trials else 1.0]


def _percentiles(flown: Episodes) -> dict[str, Percentiles]:
    ranks = list(PERCENTILES.values())
    return {
        name: dict(zip(PERCENTILES, np.percentile(values, ranks).tolist(), strict=True))
        for name, values in flown.measured.items()
        if len(values)
    }


def _worst(flown: Episodes) -> list[Episode]:
    """The very worst, and the worst of every other way to fail."""
    ledger, order = flown.ledger, flown.worst_first
    outcomes = flown.outcomes[order]
    kinds, firsts = np.unique(outcomes, return_index=True)
    failing = [ledger.success not in (None, ledger.outcomes[kind]) for kind in kinds]
    places = np.union1d(np.arange(min(WORST_EPISODES, len(order))), firsts[failing])
    return [
        {
            "seed": int(flown.first_seed) + int(order[place]),
            "outcome": ledger.outcomes[outcomes[place]],
            "return": float(flown.returns[order[place]]),
            "metrics": ledger.metrics_in(flown.tallies[order[place]]),
        }
        for place in places
    ]
