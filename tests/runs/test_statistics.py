import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from perilune.runs.statistics import Spread


@given(st.lists(st.floats(-1e3, 1e3), min_size=1, max_size=30))
def test_the_interquartile_mean_is_scipys_trimmed_mean(scores):
    spread = Spread.of(scores, range(100, 100 + len(scores)))
    assert spread.iqm == pytest.approx(stats.trim_mean(scores, 0.25), abs=1e-9)
    assert spread.worst == scores[spread.worst_seed - 100] == min(scores)


def test_the_interval_is_scipys_percentile_bootstrap():
    scores = np.random.default_rng(1).gumbel(size=20)

    def trimmed(values, axis):
        return stats.trim_mean(values, 0.25, axis)

    theirs = stats.bootstrap([scores], trimmed, method="percentile", random_state=0)
    ours = Spread.of(scores, range(20)).iqm_interval
    assert ours == pytest.approx(theirs.confidence_interval, abs=0.03)


@pytest.mark.parametrize(("seeds", "held"), [(3, 0.76), (5, 0.89), (10, 0.94)])
def test_the_interval_holds_the_truth_as_often_as_the_docs_say(seeds, held):
    samples = np.random.default_rng(seeds).normal(size=(400, seeds))
    low, high = np.array([Spread.of(scores, range(seeds)).iqm_interval for scores in samples]).T
    assert np.mean((low < 0) & (high > 0)) == pytest.approx(held, abs=0.05)


def test_one_seed_has_no_interval():
    assert Spread.of([3.0], [0]).iqm_interval is None
