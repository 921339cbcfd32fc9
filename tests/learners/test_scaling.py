import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perilune.learners.scaling import Moments


@given(st.lists(st.integers(1, 50), min_size=1, max_size=8), st.floats(-1e6, 1e6))
def test_moments_of_parts_equal_those_of_the_whole(sizes, offset):
    parts = [np.random.default_rng(size).normal(offset, 2, (3, size)) for size in sizes]
    moments = Moments.empty(3)
    for part in parts:
        moments = moments.including(part)
    np.testing.assert_allclose(moments.mean[:, 0], np.hstack(parts).mean(axis=1), atol=1e-8)
    np.testing.assert_allclose(moments.variance[:, 0], np.hstack(parts).var(axis=1), atol=1e-7)


def test_moments_still_count_after_billions_of_steps():
    moments = Moments(np.array(2.0**33), np.zeros((1, 1)), np.zeros((1, 1)))
    moments = moments.including(np.ones((1, 1), np.float32))
    assert moments.total == 2**33 + 1
    assert moments.variance.item() == pytest.approx(2.0**-33)


def test_a_constant_observation_scales_to_zero():
    constant = np.full((1, 9), 3.7, np.float32)
    assert not Moments.empty(1).including(constant).scaler()(constant).any()


def test_an_input_that_never_varied_is_scaled_by_its_size_and_not_by_its_spread():
    scaler = Moments.empty(2).including(np.float32([[1200], [0]]).repeat(5000, axis=1)).scaler()
    np.testing.assert_allclose(scaler(np.float32([[1212], [0.5]])), [[0.01], [0.5]], rtol=1e-5)
