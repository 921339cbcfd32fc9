import json
import shutil
import tomllib
from pathlib import Path

import optuna
import pytest
from hazards import MISSION, quick

import perilune
from perilune.learners.config import LEARNERS
from perilune.runs.config import configure
from perilune.runs.run import Run
from perilune.runs.search import Search, TrialError, winner
from perilune.runs.search_space import Range, check_space, default_space

KNOB = {"search": {"environment.knob": (-5, 5.0)}, "score": "return", "seeds": 2, "confirm": 2}


def searched(score, trials=60, seed=0):
    """A search whose runs are a formula."""
    search = Search(optuna, {"x": Range(-10.0, 10.0, False)}, {"x": -8.0}, seed)
    ended = search.run(trials, 3, 4, lambda trial, _: lambda: score(trial.settings["x"]))
    return sorted(ended, key=lambda trial: trial.number)


def test_a_search_starts_from_the_own_value_closes_in_and_prunes_the_weak():
    trials = searched(lambda x: -abs(x - 3))
    assert trials[0].settings == {"x": -8.0}
    assert winner(trials).settings["x"] == pytest.approx(3, abs=0.3)
    # At random, a fifth would lie this near.
    assert sum(abs(trial.settings["x"] - 3) < 2 for trial in trials[30:]) > 15
    assert sum(len(trial.scores) for trial in trials) < 0.8 * 3 * len(trials)
    assert all((len(trial.scores) == 3) == (trial.state == "complete") for trial in trials)


def test_a_search_learns_to_avoid_what_fails():
    def score(x):
        if x > 0:
            raise TrialError("it diverged")
        return -abs(x + 5)

    trials = searched(score)
    assert {trial.error for trial in trials} == {None, "it diverged"}
    assert sum(trial.state == "failed" for trial in trials[30:]) < 8


def test_a_longer_search_begins_as_the_shorter_one_did():
    assert searched(abs, trials=30)[:15] == searched(abs, trials=15)


def test_tuning_confirms_on_fresh_seeds_and_writes_a_file_that_train_takes():
    tuned = perilune.tune(MISSION, trials=6, out="t", **KNOB, **quick())
    knob = tuned.winner.settings["environment.knob"]
    assert tuned.winner.score == pytest.approx(100 - (knob - 3) ** 2)
    assert tuned.winner.score == max(trial.score for trial in tuned.trials)
    assert "pruned" in {trial.state for trial in tuned.trials}
    assert [row.name for row in tuned.confirmation.rows] == ["tuned", "untuned"]

    tried = [Run(path) for path in Path("t/trials").glob("*/*")]
    assert len(tried) == sum(len(trial.scores) for trial in tuned.trials)
    for fresh in tuned.confirmation.runs:
        assert all(run.config.seed != fresh.config.seed for run in tried)
        assert all(run.verdict.first_seed > fresh.verdict.first_seed + 1e6 for run in tried)

    run = perilune.train(tuned.best, pictures=False)
    assert run.verdict == Run("t/confirmation/tuned/seed-0").verdict
    assert run.verdict.return_mean == pytest.approx(tuned.winner.score)


def test_a_stopped_search_goes_on_to_the_same_end_with_any_number_of_workers():
    def stop(state):
        if state["ended"] == 3:
            raise KeyboardInterrupt

    options = KNOB | quick() | {"trials": 10, "confirm": 1}
    with pytest.raises(KeyboardInterrupt, match="repeat the command"):
        perilune.tune(MISSION, out="a", workers=1, progress=stop, **options)
    first = Path("a/trials/0/seed-1000000/policy.safetensors")
    written_ns = first.stat().st_mtime_ns
    resumed = perilune.tune(MISSION, out="a", workers=2, **options)
    assert first.stat().st_mtime_ns == written_ns
    assert (
        resumed.trials == perilune.tune(MISSION, out="b", workers=2, parallel=2, **options).trials
    )
    with pytest.raises(perilune.PeriluneError, match="differs in its seeds"):
        perilune.tune(MISSION, out="a", **options | {"seeds": 3})


def test_the_command_says_when_the_search_found_nothing(cli):
    line = f"tune {MISSION} --learner q-table --steps 500 --no-pictures --trials 3 --seeds 1"
    status, out, _ = cli(*line.split(), "--confirm", 1, "--out", "t")
    assert status == 0
    assert "No trial beat the untuned settings." in out
    assert "perilune train t/best.toml" in out
    trials = json.loads(Path("t/results.json").read_text())["trials"]
    assert len({trial["settings"]["learner.learning_rate"] for trial in trials}) == 3
    assert tomllib.loads(Path("t/best.toml").read_text())["learner"]["learning_rate"] == 0.2


@pytest.mark.parametrize("learner", LEARNERS)
def test_each_learners_default_space_is_valid_and_leaves_what_is_set(learner):
    changes = {"learner.name": learner, "learner.discount": 0.9}
    space = default_space(configure("gym:CartPole-v1", changes), changes)
    assert "learner.learning_rate" in space
    assert not {"learner.discount", "learner.noise"} & space.keys()
    for key, values in space.items():
        for value in values[:2] if isinstance(values, Range) else values:
            configure("gym:CartPole-v1", changes | {key: value})


def test_a_stages_setting_takes_a_range_and_starts_from_its_own_value():
    key, own = "vehicle.stages[1].isp_s", configure("mars-descent", {})
    space = check_space({key: (190, 210)}, lambda changes: configure("mars-descent", changes))
    assert Search(optuna, space, own.tables(), 0).first == {key: 200.48}
    with pytest.raises(perilune.PeriluneError, match="both set and varied"):
        perilune.tune("mars-descent", search={key: (190, 210)}, settings={key: 200})


def test_a_range_is_whole_only_if_its_setting_is():
    given = {"learner.discount": (0, 1), "learner.width": (8, 64, "log")}
    space = check_space(given, lambda changes: configure("lander", changes))
    assert [type(values.low) for values in space.values()] == [float, int]


def test_overwriting_a_search_removes_its_runs_and_none_of_a_users_files():
    options = KNOB | quick() | {"out": "t", "seeds": 1, "confirm": 1, "workers": 1}
    perilune.tune(MISSION, trials=3, **options)
    shutil.copytree("t/trials/0", "t/trials/kept")
    mine = ["trials/a.txt", "trials/1/a.txt", "trials/0/seed-1000000/plots/a.txt"]
    mine += ["confirmation/a.txt", "confirmation/tuned/seed-0/a.txt"]
    for path in (Path("t", name) for name in mine):
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    tuned = perilune.tune(MISSION, trials=1, overwrite=True, **options | quick(notes=""))
    assert {Path("t", name).read_text() for name in mine} == {"mine"}
    assert Run("t/trials/kept/seed-1000000").verdict and tuned.winner.state == "complete"
    assert [path.name for path in Path("t/trials").glob("[12]/*")] == ["a.txt"]
    assert not Path("t/trials/2").exists()

    perilune.tune(MISSION, trials=1, **options | quick(notes=""))  # its own files are no hindrance
    tuned.best.write_text("# mine")
    with pytest.raises(perilune.PeriluneError, match=r"best\.toml exists, and perilune did not"):
        perilune.tune(MISSION, trials=1, **options | quick(notes=""))
