"""Small functions of a number or two."""

import math

from perilune.sim.compiling import compiled

TINY = 1e-30  # added to a divisor that may be zero; single precision still holds it


@compiled
def clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@compiled
def within(y: float, z: float, most: float) -> tuple[float, float]:
    """Scaled down together, until their root sum of squares is at most this."""
    squared = y * y + z * z
    scale = most / math.sqrt(squared + TINY) if squared > most * most else 1.0
    return y * scale, z * scale


@compiled
def signed_log(value: float) -> float:
    """Linear near zero, and logarithmic far from it."""
    return math.copysign(math.log(1 + abs(value)), value)
