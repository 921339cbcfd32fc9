import numpy as np
import pytest

import perilune
from perilune.core.errors import InputError
from perilune.learners.grid import Grid, cell_of


def test_an_observation_off_the_grid_takes_the_edge_cell():
    grid = Grid(
        low=np.array([0.0, 0.0]), cells_per_unit=np.array([1.0, 1.0]), cells=np.array([3, 5])
    )
    columns = np.array([[1.5, 2.5], [-9, 2.5], [1e30, 2.5], [1.5, -0.1], [1.5, np.inf]]).T
    assert cell_of(grid, columns).tolist() == [7, 2, 12, 5, 9]


def test_ties_are_broken_at_random_while_learning():
    """With no reward and no exploration every value stays zero, yet two steps in three burn."""
    no_reward = {"reward": {"progress": 0, "fuel": 0, "failure": 0}, "learner.epsilon": 0}
    run = perilune.train("spaceship-empty", episodes=100, settings=no_reward, pictures=False)
    means = run.metrics[0]["metrics"]
    assert means["burns"] / (100 * means["flight_time_s"]) == pytest.approx(2 / 3, abs=0.02)


def test_it_finds_the_shortest_way_along_the_cliff():
    run = perilune.train("gym:CliffWalking-v1", learner="q-table", steps=60_000, pictures=False)
    assert run.verdict.return_mean == -13


@pytest.mark.parametrize(
    ("mission", "settings", "message"),
    [
        ("lander", {"learner.cells": 100}, "40,000,000,000,000,000 values"),
        ("lander", {"learner.cells": [3, 3]}, "learner.cells has 2 values, and the observation 8"),
        ("spaceship-empty", {"learner.high": [-1, 1, 1, 1]}, "must lie below"),
        ("lander-continuous", {}, "needs discrete actions"),
    ],
)
def test_a_table_that_cannot_work_is_refused(mission, settings, message):
    with pytest.raises(InputError, match=message):
        perilune.train(mission, learner="q-table", settings=settings)
