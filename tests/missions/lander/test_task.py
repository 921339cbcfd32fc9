import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import perilune
from perilune.missions.lander.body import turned
from perilune.runs.config import configure


def drop(x_m=10.0, sink_m_s=0.0, vx_m_s=0.0, height_m=4.05):
    """Coast from just above level ground. Returns the outcome and the last reward."""
    driver = configure("lander", {}).scenario.simulator(1, resets=False)
    driver.reset(0)
    state = driver.states()[0]
    state.ground_m[:], state.peak_m = 3.3, 3.3
    state.x_m, state.y_m, state.vx_m_s, state.vy_m_s = x_m, height_m, vx_m_s, -sink_m_s
    state.angle_rad, state.spin_rad_s, state.sin, state.cos = 0.0, 0.0, 0.0, 1.0
    state.right.fold_rad = state.left.fold_rad = 0.0
    while not (step := driver.step([0])).terminated[0]:
        assert not step.truncated[0]
    return driver.outcome_name(0), step.reward[0]


def test_coming_to_rest_between_the_flags_is_a_landing():
    assert drop(x_m=11.9) == ("landed", 100)


def test_coming_to_rest_outside_the_flags_pays_as_well_but_is_no_success():
    assert drop(x_m=12.1) == ("off_pad", 100)


def test_the_legs_fold_under_a_hard_landing():
    assert drop(sink_m_s=1.5)[0] == "landed"
    assert drop(sink_m_s=2.5) == ("crashed", -100)


def test_leaving_the_picture_ends_the_episode():
    assert drop(x_m=19.0, vx_m_s=5.0, height_m=12.0) == ("out_of_bounds", -100)


def test_a_slide_stops_where_friction_says():
    stop_m = 1.5**2 / (2 * math.sqrt(0.02) * 10)
    assert drop(x_m=12 - stop_m - 0.1, vx_m_s=1.5)[0] == "landed"
    assert drop(x_m=12 - stop_m + 0.1, vx_m_s=1.5)[0] == "off_pad"


@given(st.floats(-7, 7), st.floats(-1, 1))
def test_turning_a_sine_and_cosine_matches_the_library(angle_rad, turn_rad):
    got = turned(math.sin(angle_rad), math.cos(angle_rad), turn_rad)
    expected = math.sin(angle_rad + turn_rad), math.cos(angle_rad + turn_rad)
    np.testing.assert_allclose(got, expected, atol=2e-11)


@pytest.mark.parametrize("preset", ["lander", "lander-continuous"])
def test_the_scripted_pilot_lands(preset):
    assert perilune.evaluate(preset, pilot="scripted").success_rate > 0.95
