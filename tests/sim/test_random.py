import numpy as np

from perilune.sim.compiling import kernel
from perilune.sim.random import Stream, next_bits, seed_stream, uniform


@kernel
def raw_bits(streams, out):
    for index in range(len(out)):
        out[index] = next_bits(streams[0])


@kernel
def first_two_draws(streams, out):
    for seed in range(len(out)):
        seed_stream(streams[0], seed)
        out[seed, 0], out[seed, 1] = uniform(streams[0], 0.0, 1.0), uniform(streams[0], 0.0, 1.0)


def test_the_bits_are_those_published_for_splitmix64():
    out = np.zeros(3, np.uint64)
    raw_bits(Stream.pack(counter=1234567), out)
    assert out.tolist() == [6457827717110365317, 3203168211198807973, 9817491932198370423]


def test_neighbouring_seeds_give_uniform_unrelated_draws():
    draws = np.zeros((100_000, 2))
    first_two_draws(Stream.pack(), draws)
    assert np.abs(np.sort(draws[:, 0]) - np.linspace(0, 1, len(draws))).max() < 0.006
    correlations = np.corrcoef([draws[1:, 0], draws[:-1, 0], draws[:-1, 1]])
    assert np.abs(correlations - np.eye(3)).max() < 0.01
