import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import perilune
from perilune.core.errors import DivergedError, InputError, PeriluneError
from perilune.runs import trainer
from perilune.runs.run import Run
from perilune.runs.trainer import Position

STEPS = 400_000


def without_clock(run):
    return [{key: row[key] for key in row if key != "seconds"} for row in run.metrics]


def assert_same(run, other):
    assert (run.path / "policy.safetensors").read_bytes() == (
        other.path / "policy.safetensors"
    ).read_bytes()
    assert without_clock(run) == without_clock(other)
    assert run.verdict == other.verdict


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return perilune.train(
        "lander-wind", steps=STEPS, pictures=False, out=tmp_path_factory.mktemp("whole")
    )


def test_ctrl_c_saves_and_resume_ends_the_same(unbroken):
    def press(row):
        if row["progress"] > 0.6:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt, match="perilune resume run"):
        perilune.train("lander-wind", steps=STEPS, out="run", progress=press)
    assert 0.6 < Run("run").metrics[-1]["progress"] < 1
    perilune.load_policy("run")
    assert_same(perilune.resume("run", pictures=False), unbroken)


def test_after_kills_at_any_moment_resume_ends_the_same(unbroken):
    """The child saves after every round, so that most kills fall in mid-save."""
    program = f"""
import os, perilune
from perilune.runs import trainer
trainer.CHECKPOINT_EVERY_S, trainer.CHECKPOINT_SHARE = 0, 1e9
tell = lambda row: print(flush=True)
if os.path.exists("run/config.toml"):
    perilune.resume("run", progress=tell)
else:
    perilune.train("lander-wind", steps={STEPS}, out="run", progress=tell)
"""
    for rounds, delay_s in [(1, 0), (4, 0.001), (6, 0.003), (7, 0.006)]:
        with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as child:
            for _ in range(rounds):
                assert child.stdout.readline()
            time.sleep(delay_s)
            child.kill()
    with Path("run/metrics.jsonl").open("a") as metrics:
        metrics.write('{"step": 12')  # a line cut short
    assert Run("run").metrics
    assert_same(perilune.resume("run", pictures=False), unbroken)
    assert not list(Path("run").glob(".partial*"))


def test_a_full_disk_leaves_the_last_checkpoint(unbroken, monkeypatch):
    def no_space(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(PeriluneError, match="No space left"):
        patch.setattr(trainer, "CHECKPOINT_EVERY_S", 0)
        patch.setattr(trainer, "CHECKPOINT_SHARE", 1e9)

        def fill(row):
            if row["progress"] > 0.3:
                patch.setattr(os, "fsync", no_space)

        perilune.train("lander-wind", steps=STEPS, out="run", progress=fill)
    assert Path("run/checkpoint.safetensors").exists()
    assert_same(perilune.resume("run", pictures=False), unbroken)


def test_the_saved_config_trains_the_same_run_again_on_any_threads(unbroken):
    again = perilune.train(
        unbroken.path / "config.toml", settings={"learner.threads": 2}, pictures=False
    )
    assert_same(again, unbroken)


def test_another_seed_gives_another_run(unbroken):
    other = perilune.train("lander-wind", steps=STEPS, seed=1, pictures=False)
    assert other.verdict != unbroken.verdict


def test_the_saved_policy_is_the_best_validated_not_the_last(monkeypatch):
    tried, returns = [], iter([1.0, 5.0, 2.0])

    def fly(simulator, act, episodes, seed):
        tried.append(act)
        flown = real_fly(simulator, act, 1, seed)
        flown.tallies[:] = 0
        flown.tallies[:, flown.ledger.RETURN] = next(returns)
        return flown

    real_fly = trainer.fly
    monkeypatch.setattr(trainer, "fly", fly)
    run = perilune.train(
        "lander", steps=60_000, settings={"learner.validations": 3}, pictures=False
    )
    np.testing.assert_equal(run.policy.to_arrays(), tried[1].to_arrays())


def test_a_budget_in_episodes_is_met():
    rows = perilune.train("lander", episodes=600, pictures=False).metrics
    assert rows[-2]["episodes"] < 600 <= rows[-1]["episodes"]


def test_a_diverged_learner_stops_and_says_where():
    with pytest.raises(DivergedError, match=r"after step [\d,]+: .* not finite"):
        perilune.train("lander", steps=100_000, settings={"learner.critic_learning_rate": 1e30})


def test_resume_refuses_edited_settings(run_copy):
    config = run_copy / "config.toml"
    config.write_text(config.read_text().replace("gravity_m_s2 = -10.0", "gravity_m_s2 = -5.0"))
    with pytest.raises(InputError, match=r"world\.gravity_m_s2 was -10\.0"):
        perilune.resume(run_copy)


def test_two_processes_cannot_train_in_one_folder(run_copy):
    with Run(run_copy).locked(), pytest.raises(InputError, match="Another process"):
        perilune.resume(run_copy)


@pytest.mark.parametrize(
    ("mission", "learner", "steps"),
    [
        ("spaceship-flyby", "q-table", 100_000),
        ("lander", "q-table", 50_000),
        ("lander-continuous", "actor-critic", 3000),
        ("spaceship-3d", "ppo", 80_000),
    ],
)
def test_every_learner_resumes_exactly(mission, learner, steps):
    def press(row):
        if row["progress"] > 0.4:
            signal.raise_signal(signal.SIGINT)

    options = {
        "learner": learner,
        "steps": steps,
        "pictures": False,
        "settings": {"learner.validations": 3},
    }
    with pytest.raises(KeyboardInterrupt):
        perilune.train(mission, out="broken", progress=press, **options)
    assert_same(perilune.resume("broken", pictures=False), perilune.train(mission, **options))


@given(st.lists(st.tuples(st.integers(180, 200), st.floats(-9, 9)), min_size=1, max_size=12))
@example([(200 - 2 * fall, float(fall)) for fall in range(8)])  # each a point under the last
def test_the_best_policy_stays_within_a_point_of_the_top(validations):
    position = Position()
    kept = [one for one in validations if position.takes_as_best(one[0] / 200, one[1])][-1]
    assert kept[0] >= max(successes for successes, _ in validations) - 2


def test_within_a_point_of_the_top_the_higher_return_wins():
    position = Position()
    taken = [position.takes_as_best(*one) for one in [(1.0, 5.0), (0.99, 6.0), (1.0, 5.5)]]
    assert taken == [True, True, False]
