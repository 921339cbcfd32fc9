import numpy as np
import pytest
from gymnasium.spaces import Box
from hypothesis import given
from hypothesis import strategies as st

from perilune.learners.scaling import ActionDecoder, Moments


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


@pytest.mark.parametrize(
    ("space", "outputs", "actions"),
    [
        (Box(-5, 5, (1,), np.int64), [-9, -0.38, -0.08, 0.12, 0.98], [-5, -2, 0, 1, 5]),
        (Box(0, 255, (1,), np.uint8), [-2, 0.005, 0.999], [0, 128, 255]),
        (Box(0, 1, (1,), np.bool_), [-0.1, 0.1], [False, True]),
        (Box(-np.inf, np.inf, (1,), np.int32), [-2.7, 0.4, 6.6], [-3, 0, 7]),
        (Box(0, np.finfo(np.float64).max, (1,), np.float64), [-1, 2.5], [0, 2.5]),
    ],
)
def test_outputs_become_the_nearest_action_in_the_space(space, outputs, actions):
    decoded = ActionDecoder(space)(np.float32([outputs]))
    assert decoded.dtype == space.dtype and decoded[:, 0].tolist() == actions
