"""How well a policy flew."""

import dataclasses
import json
import math
from typing import TypedDict

import numpy as np

from perilune.runs.factors import FailureAnalysis
from perilune.sim.records import Array
from perilune.sim.simulator import Ledger

Z_95 = 1.959964

Spread = dict[str, float]  # a value for each of some percentiles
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
    # The Monte Carlo, which a `Sample` fills in. Percentiles are of `return` and each metric.
    percentiles: dict[str, Spread] = dataclasses.field(default_factory=dict, repr=False)
    success_percentiles: dict[str, Spread] = dataclasses.field(default_factory=dict, repr=False)
    worst: list[Episode] = dataclasses.field(default_factory=list, repr=False)
    failure_analysis: FailureAnalysis | None = None

    @classmethod
    def of(cls, ledger: Ledger, tallies: Array, first_seed: int) -> "Verdict":
        """From a tally for each episode."""
        episodes, returns = len(tallies), tallies[:, ledger.RETURN]
        successful = tallies[ledger.successes_in(tallies) > 0]
        judged = ledger.success is not None
        identical = bool(ledger.metrics) and episodes > 1 and bool((tallies == tallies[0]).all())
        return cls(
            identical=identical,
            episodes=episodes,
            first_seed=first_seed,
            success_rate=len(successful) / episodes if judged else None,
            success_interval=wilson_interval(len(successful), episodes) if judged else None,
            return_mean=float(returns.mean()),
            return_std=float((returns - returns[0]).std()),
            outcomes={name: int(n) for name, n in ledger.outcomes_in(tallies.sum(axis=0)).items()},
            metrics=ledger.metrics_in(tallies.mean(axis=0)),
            success_metrics=ledger.metrics_in(successful.mean(axis=0)) if len(successful) else {},
        )

    @property
    def successes(self) -> int:
        return round((self.success_rate or 0) * self.episodes)

    def to_json(self) -> str:
        return json.dumps(dataclasses.asdict(self), indent=2)


def wilson_interval(successes: int, trials: int) -> list[float]:
    middle = successes + Z_95**2 / 2
    half = Z_95 * math.sqrt(successes * (trials - successes) / trials + Z_95**2 / 4)
    low, high = np.array([middle - half, middle + half]) / (trials + Z_95**2)
    return [float(low) if successes else 0.0, float(high) if successes < trials else 1.0]
