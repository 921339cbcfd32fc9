"""A score over several training seeds."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from perilune.sim.records import Array

RESAMPLES = 4000


@dataclasses.dataclass(frozen=True)
class Spread:
    mean: float
    iqm: float  # the interquartile mean
    iqm_interval: list[float] | None  # the percentile bootstrap's, at 95%; None for one seed
    worst: float
    worst_seed: int

    @classmethod
    def of(cls, scores: Sequence[float], seeds: Sequence[int]) -> "Spread":
        """From a score for each seed, where higher is better."""
        values = np.array(scores, float)
        resampled = np.random.default_rng(0).choice(values, (RESAMPLES, len(values)))
        interval = np.quantile(interquartile_mean(resampled), [0.025, 0.975])
        return cls(
            mean=float(values.mean()),
            iqm=float(interquartile_mean(values)),
            iqm_interval=interval.tolist() if len(values) > 1 else None,
            worst=float(values.min()),
            worst_seed=seeds[int(values.argmin())],
        )


def interquartile_mean(values: Array) -> Array:
    """Along the last axis, without a quarter of the values, rounded down, at each end."""
    count = values.shape[-1]
    return np.sort(values)[..., count // 4 : count - count // 4].mean(axis=-1)
