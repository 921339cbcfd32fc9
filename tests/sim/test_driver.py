import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from hypothesis import given
from hypothesis import strategies as st

from perilune.core.errors import InputError
from perilune.runs.config import configure
from perilune.sim.driver import Driver


def mission(name="lander-wind"):
    return configure(name, {}).scenario.mission


def fly(driver, steps):
    """Each slot's action follows from its own observation, so it is the same in any batch."""
    seen = []
    for _ in range(steps):
        step = driver.step((np.abs(driver.observe()[:, 0]) * 1e4).astype(int) % 4)
        seen.append(np.column_stack([step.observation, step.reward, step.terminated]))
    return np.array(seen)


@given(st.integers(0, 2**62 - 300), st.integers(1, 300), st.integers(1, 4))
def test_episodes_depend_on_the_seed_alone(seed, slots, threads):
    batch, alone = Driver(mission(), slots, threads=threads), Driver(mission(), 1)
    alone.reset(5)
    fly(alone, 130)  # earlier episodes leave no trace
    batch.reset(seed)
    alone.reset(seed + slots - 1)
    flown = fly(alone, 300)[:, 0]
    assert flown[:, -1].any()
    np.testing.assert_array_equal(fly(batch, 300)[:, -1], flown)


def test_threads_step_every_slot_exactly_once():
    one, many = Driver(mission(), 5000, threads=1), Driver(mission(), 5000, threads=4)
    one.reset(0), many.reset(0)
    np.testing.assert_array_equal(fly(one, 200), fly(many, 200))


def test_a_time_limit_truncates_and_keeps_the_final_observation():
    limited, free = Driver(mission(), 3), Driver(mission(), 3)
    limited.limit_steps(5)
    first = limited.reset(0).copy()
    free.reset(0)
    for _ in range(5):
        step, unlimited = limited.step([0, 0, 0]), free.step([0, 0, 0])
    assert step.truncated.all() and not step.terminated.any()
    np.testing.assert_array_equal(step.final_observation, unlimited.observation)
    assert not np.isin(step.observation[:, 0], first[:, 0]).any()  # a freshly sampled start
    assert limited.ledger.outcomes_in(limited.take_tallies().sum(axis=0))["time_limit"] == 3


def test_a_tally_holds_the_return_and_its_terms():
    driver = Driver(mission(), 4, AutoresetMode.DISABLED)
    driver.reset(0)
    returns = fly(driver, 1000)[:, :, -2].sum(axis=0)
    for tally, expected in zip(driver.take_tallies(), returns, strict=True):
        assert tally[driver.ledger.EPISODES] == 1
        assert tally[driver.ledger.RETURN] == pytest.approx(expected)
        assert sum(driver.ledger.terms_in(tally).values()) == pytest.approx(expected)


def test_a_restored_driver_goes_on_exactly():
    driver, other = Driver(mission(), 8), Driver(mission(), 8)
    driver.reset(0)
    fly(driver, 70)
    other.restore(driver.save())
    np.testing.assert_array_equal(fly(driver, 200), fly(other, 200))


@pytest.mark.parametrize(
    ("name", "actions"),
    [
        *[("lander", [0, bad]) for bad in (4, -1, 1.5, np.nan, 2**40, "up", None)],
        *[("lander", bad) for bad in (0, [0], [[0], [0]], [0, [1, 2]])],
        *[("lander-continuous", [[0, 0], [0, bad]]) for bad in (np.nan, np.inf)],
        ("lander-continuous", [0, 0]),
    ],
)
def test_an_invalid_action_is_refused_and_moves_nothing(name, actions):
    driver = Driver(mission(name), 2)
    driver.reset(0)
    before = driver.records.copy()
    with pytest.raises(InputError, match="ction"):
        driver.step(actions)
    np.testing.assert_array_equal(driver.records.copy(), before)


def test_continuous_actions_are_clipped_without_touching_the_callers():
    wild, tame = (Driver(mission("lander-continuous"), 1) for _ in range(2))
    wild.reset(0), tame.reset(0)
    actions = np.array([[7.0, -1e30]])
    np.testing.assert_array_equal(wild.step(actions).observation, tame.step([[1, -1]]).observation)
    assert actions[0, 0] == 7


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_threaded_environments_work_in_worker_processes(python, tmp_path, method):
    (tmp_path / "work.py").write_text(
        """
import gymnasium, numpy, perilune
envs = gymnasium.make_vec("perilune/Lander-v0", num_envs=2048, threads=2)
def fly(seed):
    envs.reset(seed=seed)
    return float(sum(envs.step(numpy.zeros(2048, int))[1].sum() for _ in range(50)))
"""
    )
    program = f"""
import multiprocessing, work
here = work.fly(1)
with multiprocessing.get_context("{method}").Pool(2) as pool:
    print(pool.map_async(work.fly, [1, 1]).get(120) == [here, here])
"""
    assert python(program) == "True"


def test_a_second_driver_has_the_very_dtypes_of_the_first_which_numba_then_knows_at_once():
    first, second = (Driver(mission(), 1) for _ in range(2))
    assert first.records.dtype is second.records.dtype
    assert first.shared.dtype is second.shared.dtype
