"""Small functions of one number."""

import math

from perilune.sim.compiling import compiled

TINY = 1e-30  # added to a divisor that may be zero; single precision still holds it


@compiled
def clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@compiled
def signed_log(value: float) -> float:
    """Linear near zero, and logarithmic far from it."""
    return math.copysign(math.log1p(abs(value)), value)
