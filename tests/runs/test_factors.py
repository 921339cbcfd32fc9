import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import fisher_exact, hypergeom

from perilune.runs.factors import FALSE_ALARMS, analyse, log_fisher_p


def draws(random, episodes):
    return {
        "thrust": random.uniform(-1, 1, episodes),
        "wind": random.normal(size=episodes),
        "bodies": random.integers(1, 5, episodes).astype(float),
    }


@given(*[st.integers(1, 300)] * 4)
def test_the_chance_is_fishers_wherever_failures_exceed_their_share(a, b, c, d):
    expected = fisher_exact([[a, b], [c, d]], alternative="greater").pvalue
    found = math.exp(log_fisher_p(a, a + b, a + c, a + b + c + d))
    assert found == pytest.approx(expected if a * d > b * c else 1, rel=1e-8)


def test_the_chance_holds_for_millions_of_episodes():
    expected = hypergeom.logsf(500_999, 4_000_000, 2_000_000, 1_000_000)
    assert log_fisher_p(501_000, 1_000_000, 2_000_000, 4_000_000) == pytest.approx(expected, 1e-6)


@pytest.mark.parametrize("failures", [2, 10, 250])
def test_failures_that_follow_nothing_are_rarely_blamed_on_a_draw(failures):
    random = np.random.default_rng(failures)
    findings = [
        analyse(draws(random, 500), random.permutation(500) < failures)["finding"]
        for _ in range(200)
    ]
    assert findings.count("nothing") >= 200 * (1 - FALSE_ALARMS)


@pytest.mark.parametrize(
    ("fails", "name", "where", "bounds"),
    [
        (lambda sampled: sampled["thrust"] < -0.8, "thrust", "below", [-0.8]),
        (lambda sampled: abs(sampled["wind"]) > 1.88, "wind", "outside", [-1.88, 1.88]),
        (lambda sampled: abs(sampled["thrust"] - 0.3) < 0.1, "thrust", "between", [0.2, 0.4]),
        (lambda sampled: sampled["bodies"] == 4, "bodies", "above", [4]),
    ],
)
def test_a_planted_cause_is_found_with_its_range_and_nothing_else(fails, name, where, bounds):
    random = np.random.default_rng(0)
    sampled = draws(random, 5000)
    failed = random.random(5000) < np.where(fails(sampled), 0.4, 0.02)
    (factor,) = analyse(sampled, failed)["factors"]
    assert (factor["name"], factor["where"]) == (name, where)
    assert factor["bounds"] == pytest.approx(bounds, abs=0.08)
    assert factor["failure_rate"] == pytest.approx(0.4, abs=0.06)
    assert factor["failure_rate_elsewhere"] == pytest.approx(0.02, abs=0.01)


def test_three_failures_at_the_very_edge_are_enough_and_one_is_not():
    sampled = draws(np.random.default_rng(0), 1000)
    rank = sampled["wind"].argsort().argsort()
    assert [one["name"] for one in analyse(sampled, rank < 3)["factors"]] == ["wind"]
    assert analyse(sampled, rank < 1)["finding"] == "nothing"


def test_it_says_why_there_is_nothing_to_test():
    sampled, some = {"wind": np.arange(10.0)}, np.arange(10) < 5
    assert analyse(sampled, None)["finding"] == "unjudged"
    assert analyse(sampled, some & False)["finding"] == "no_failures"
    assert analyse(sampled, some | True)["finding"] == "no_successes"
    assert analyse({"speed": 5 + 1e-15 * some}, some)["finding"] == "no_draws"
