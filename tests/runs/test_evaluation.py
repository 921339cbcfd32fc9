import csv
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

import perilune
from perilune.runs.config import configure
from perilune.runs.episodes import fly
from perilune.runs.verdict import wilson_interval


def test_a_hundred_in_a_hundred_is_not_certainty():
    assert wilson_interval(100, 100) == [pytest.approx(0.963, abs=5e-4), 1.0]


@given(st.integers(0, 500), st.integers(1, 500))
def test_the_interval_is_wilsons(successes, failures):
    expected = binomtest(successes, successes + failures).proportion_ci(method="wilson")
    assert wilson_interval(successes, successes + failures) == pytest.approx(expected, abs=1e-6)


def test_the_episodes_are_the_first_started_whatever_the_number_of_slots():
    scenario = configure("lander-wind", {}).scenario
    flown = [
        fly(scenario.simulator(slots, resets=False), scenario.pilot("scripted"), 20, 7).tallies
        for slots in (1, 7, 64)
    ]
    assert len(set(flown[0][:, 1])) > 10  # they end at different times
    np.testing.assert_array_equal(flown[0], flown[1])
    np.testing.assert_array_equal(flown[0], flown[2])


def test_success_metrics_leave_out_the_failures():
    windy = {"pilot": "scripted", "settings": {"wind.enabled": True}}
    whole = perilune.evaluate("lander", episodes=30, **windy)
    each = [perilune.evaluate("lander", episodes=1, seed=seed, **windy) for seed in range(30)]
    burns_s = [one.metrics["main_burn_s"] for one in each if one.outcomes["landed"]]
    assert 0 < len(burns_s) < 30 == sum(whole.outcomes.values())
    assert whole.success_rate == len(burns_s) / 30
    assert whole.success_metrics["main_burn_s"] == pytest.approx(np.mean(burns_s))


def test_trajectories_hold_every_step_of_the_episodes_that_were_judged():
    verdict = perilune.evaluate(
        "lander-continuous", pilot="scripted", episodes=70, trajectories="flights.csv"
    )
    rows = list(csv.DictReader(Path("flights.csv").read_text().splitlines()))
    last = [row for row in rows if row["action_main"] == ""]
    assert [int(row["episode"]) for row in last] == list(range(70))
    assert np.mean([abs(float(row["x_m"])) for row in last]) == pytest.approx(
        verdict.metrics["offset_m"]
    )
    assert len(rows) == round(70 * (verdict.metrics["flight_time_s"] * 50 + 1))
