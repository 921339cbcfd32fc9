import contextlib
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import perilune
from perilune.core import files
from perilune.core.errors import InputError
from perilune.runs import storage
from perilune.runs.config import configure
from perilune.runs.run import Run

TINY = {"steps": 1, "pictures": False}


def contents(folder):
    return {file.name: file.read_bytes() for file in Path(folder).iterdir()}


def test_a_finished_run_holds_its_files(lander_run):
    assert set(contents(lander_run)) >= {
        *("config.toml", "policy.safetensors", "checkpoint.safetensors", "metrics.jsonl"),
        *("evaluation.json", "curve.png", "flight.gif", "path.png"),
    }
    assert lander_run.verdict == perilune.evaluate(lander_run)


def test_an_existing_run_is_not_overwritten_unasked(run_copy):
    before = contents(run_copy)
    with pytest.raises(InputError, match="already holds a run"):
        perilune.train("lander", out=run_copy, **TINY)
    assert contents(run_copy) == before


def test_overwriting_replaces_the_runs_files_and_no_others(run_copy):
    (run_copy / "notes.txt").write_text("mine")
    run = perilune.train("lander-wind", out=run_copy, overwrite=True, **TINY)
    assert (run.config.name, len(run.metrics), run.pictures) == ("lander-wind", 1, [])
    assert (run_copy / "notes.txt").read_text() == "mine"


def test_a_folder_of_other_files_is_never_used():
    Path("thesis").mkdir()
    Path("thesis/config.toml").write_text("title = 'mine'")
    with pytest.raises(InputError, match="not a run"):
        perilune.train("lander", out="thesis", overwrite=True, **TINY)
    assert contents("thesis") == {"config.toml": b"title = 'mine'"}


def test_without_out_each_run_gets_a_new_folder():
    paths = [perilune.train("lander", **TINY).path for _ in range(2)]
    assert paths == [Path("runs/lander"), Path("runs/lander-2")]


def test_evaluation_changes_nothing(run_copy):
    before = contents(run_copy)
    assert perilune.evaluate(run_copy, episodes=50) == perilune.evaluate(run_copy, episodes=50)
    assert contents(run_copy) == before


@pytest.mark.parametrize(
    ("name", "use"), [("policy", perilune.load_policy), ("checkpoint", perilune.resume)]
)
@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: b"",
        lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:],
        lambda data: safetensors.numpy.save({"weight": np.ones(3)}),
    ],
    ids=["cut", "empty", "flipped", "foreign"],
)
def test_a_damaged_file_is_named(run_copy, name, use, damage):
    file = run_copy / f"{name}.safetensors"
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(InputError, match=f"{name}.safetensors: this file is damaged"):
        use(run_copy)


def test_a_newer_format_asks_for_an_upgrade(run_copy, monkeypatch):
    config = run_copy / "config.toml"
    config.write_text(config.read_text().replace("format = 2", "format = 3\nnew_key = 1"))
    with monkeypatch.context() as patch:
        patch.setattr(storage.migrations, "FORMAT", 3)
        storage.save(run_copy / "policy.safetensors", "policy", {}, {})
    for use in (perilune.resume, perilune.load_policy):
        with pytest.raises(InputError, match="newer perilune"):
            use(run_copy)


@pytest.mark.parametrize("renames", range(3))
def test_a_run_stopped_as_it_is_made_resumes_or_leaves_nothing_in_the_way(monkeypatch, renames):
    left, rename = iter(range(renames)), Path.replace

    def stop_in_turn(source, target):
        if next(left, None) is None:
            raise KeyboardInterrupt
        return rename(source, target)

    with monkeypatch.context() as patch, contextlib.suppress(KeyboardInterrupt):
        patch.setattr(Path, "replace", stop_in_turn)
        patch.setattr(files, "_remove", lambda _: None)  # as a kill would have it
        Run.create(config := configure("air-brakes", {}), "run", overwrite=False)
    run = Run("run") if Path("run/config.toml").exists() else Run.create(config, "run", False)
    assert run.config.tables() == config.tables()
    assert not list(run.path.rglob(".partial*"))


def test_a_folder_with_a_users_own_inputs_is_not_taken_for_a_stopped_run():
    Path("mine/inputs/motors").mkdir(parents=True)
    Path("mine/inputs/motors/a.eng").write_text("mine")
    with pytest.raises(InputError, match="not a run"):
        Run.create(configure("lander", {}), "mine", overwrite=True)
