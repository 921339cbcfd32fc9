"""A random stream small enough to live in each slot's record: SplitMix64."""

import math

import numpy as np

from perilune.sim.compiling import compiled
from perilune.sim.records import Record

_GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIXER = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MIXER = np.uint64(0x94D049BB133111EB)


class Stream(Record):
    counter: np.uint64


@compiled
def next_bits(stream: Stream) -> np.uint64:
    stream.counter += _GOLDEN_GAMMA
    bits = stream.counter
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST_MIXER
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND_MIXER
    return bits ^ (bits >> np.uint64(31))


@compiled
def seed_stream(stream: Stream, seed: int) -> None:
    stream.counter = np.uint64(seed)
    stream.counter = next_bits(stream)  # so that no seed's stream is a shift of another's


@compiled
def next_seed(stream: Stream) -> int:
    return int(np.int64(next_bits(stream) >> np.uint64(2)))


@compiled
def uniform(stream: Stream, low: float, high: float) -> float:
    return low + (high - low) * (float(np.int64(next_bits(stream) >> np.uint64(11))) * 2.0**-53)


@compiled
def normal(stream: Stream) -> float:
    """Box and Muller's transform."""
    radius = math.sqrt(-2 * math.log(1 - uniform(stream, 0.0, 1.0)))
    return radius * math.cos(uniform(stream, 0.0, 2 * math.pi))


@compiled
def integer(stream: Stream, low: int, high: int) -> int:
    """A whole number from `low` up to, but not including, `high`."""
    return low + int(uniform(stream, 0.0, high - low))
