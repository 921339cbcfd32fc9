"""Run folders that released versions wrote, each stopped half way, with its verdict at the time."""

import shutil
from pathlib import Path

import pytest

import perilune
from perilune.runs.config import configure
from perilune.runs.run import Run

STORED = sorted((Path(__file__).parents[1] / "stored").glob("*/*"))


@pytest.fixture(params=STORED, ids=lambda path: f"{path.parent.name}-{path.name}")
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / request.param.name)


def test_a_stored_policy_flies_as_it_did(stored):
    then = Run(stored).verdict
    now = perilune.evaluate(stored, episodes=then.episodes)
    if stored.name not in ("lander", "world-model"):  # their crashes depend on the legs' model
        assert now.return_mean == pytest.approx(then.return_mean, rel=1e-4)
    assert {name: now.outcomes[name] for name in then.outcomes} == then.outcomes


def test_a_stored_run_gains_no_default_that_its_mission_has_been_given_since():
    run = Run(next(path for path in STORED if path.name == "rocket"))
    assert run.config.learner.first_discount is None
    assert configure(run.config.name, {}).learner.first_discount


def test_a_stored_run_resumes_to_its_end(stored):
    before = Run(stored).metrics
    run = perilune.resume(stored, pictures=False)
    assert run.metrics[: len(before)] == before
    assert before[-1]["progress"] < run.metrics[-1]["progress"] == 1
