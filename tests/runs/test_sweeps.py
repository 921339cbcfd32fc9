import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import hazards
import numpy as np
import pytest
from hazards import MISSION, quick

import perilune
from perilune.cli.values import values, values_or_range
from perilune.runs.run import Run
from perilune.runs.sweeps import plan

TESTS = str(Path(hazards.__file__).parent)
FLAGS = ["--learner", "q-table", "--steps", "1000", "--learner.round_steps", "100", "--no-pictures"]


def policy_of(run):
    return Path(run, "policy.safetensors").read_bytes()


def written_at(folder):
    return {path: path.stat().st_mtime_ns for path in Path(folder).rglob("*.safetensors")}


def wait_for(condition):
    deadline_s = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline_s
        time.sleep(0.05)


def test_a_sweep_gives_the_runs_that_train_gives_and_a_table_of_them(cli):
    status, out, _ = cli(
        "sweep", "lander", "--seeds", 2, "--seed", 7, "--steps", 30_000, "--out", "s"
    )
    alone = perilune.train("lander", seed=8, steps=30_000, pictures=False)
    assert status == 0
    assert policy_of("s/seed-8") == policy_of(alone)
    assert Run("s/seed-8").verdict == alone.verdict
    assert Run("s/seed-7").pictures

    returns = {seed: Run(f"s/seed-{seed}").verdict.return_mean for seed in (7, 8)}
    worst = min(returns, key=returns.get)
    (line,) = (line for line in out.splitlines() if line.startswith("Return"))
    assert line.split()[1:3] == ["2", f"{np.mean(list(returns.values())):.4g}"]
    assert line.endswith(f"{returns[worst]:.4g} (seed {worst})")
    assert "s/report.html" in out
    assert "lander" in Path("s/report.html").read_text()


def test_a_failed_run_is_reported_and_stops_no_other(cli):
    grid = ["--grid", "environment.fault=raises,dies,none", "--grid", "environment.knob=1"]
    status, out, error = cli("sweep", MISSION, *FLAGS, *grid, "--seeds", 1, "--out", "s")
    assert status == 1
    assert "2 of 3 runs failed" in error
    assert "the valve stuck" in out
    assert "lost 3 times: killed" in out
    rows = json.loads(Path("s/results.json").read_text())["rows"]
    assert [row["return_mean"] and row["return_mean"]["mean"] for row in rows] == [None, None, 96]
    assert "hazards.py" in Path(rows[0]["runs"][0]["path"], "failure.txt").read_text()


def test_a_killed_workers_run_goes_on_from_its_checkpoint(tmp_path):
    swept = perilune.sweep(MISSION, seeds=1, **quick(fault="dies-once", notes=str(tmp_path)))
    assert (tmp_path / "pid").exists()
    assert int((tmp_path / "steps").read_text()) < hazards.STEPS
    unbroken = perilune.train(MISSION, **quick())
    assert policy_of(swept.runs[0]) == policy_of(unbroken)
    assert [row["step"] for row in swept.runs[0].metrics] == list(range(100, 1001, 100))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_sweep_leaves_no_worker_and_goes_on_where_it_was(tmp_path, cli, stop):
    grid = ["--grid", "environment.fault=none,hangs-once", "--environment.notes", str(tmp_path)]
    line = ["sweep", MISSION, *FLAGS, *grid, "--seeds", "1", "--workers", "1", "--out", "s"]
    paths = os.pathsep.join([TESTS, *sys.path])
    with subprocess.Popen(
        [sys.executable, "-m", "perilune", *line],
        env=os.environ | {"PYTHONPATH": paths},
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_for(lambda: (tmp_path / "pid").exists() or process.poll())
        process.send_signal(stop)
        said = process.communicate(timeout=60)[1]  # the pipe closes only once the worker has gone
    if stop == signal.SIGINT:
        assert (process.returncode, said.startswith("Stopped.")) == (130, True)

    finished = written_at("s/environment.fault=none")
    assert cli(*line)[0] == 0
    assert finished and written_at("s/environment.fault=none") == finished
    assert int((tmp_path / "steps").read_text()) < hazards.STEPS


def test_a_sweep_grows_and_never_replaces_other_runs_unasked():
    perilune.sweep(MISSION, seeds=1, out="s", **quick())
    first = written_at("s")
    assert len(perilune.sweep(MISSION, seeds=2, out="s", **quick()).runs) == 2
    with pytest.raises(perilune.PeriluneError, match="seed-0 holds a run with other settings"):
        perilune.sweep(MISSION, seeds=2, out="s", **quick(knob=1))
    assert written_at("s/seed-0") == first
    Path("s/seed-0/checkpoint.safetensors").unlink()  # as to save room: its policy still counts
    with pytest.raises(perilune.PeriluneError, match="seed-0 holds a run with other settings"):
        perilune.sweep(MISSION, seeds=1, out="s", **quick(knob=1))
    swept = perilune.sweep(MISSION, seeds=1, out="s", overwrite=True, **quick(knob=1))
    assert swept.rows[0].return_mean.mean == 96


@pytest.mark.parametrize("name", ["report.html", "sweep.json"])
def test_a_folder_of_other_files_is_left_alone(tmp_path, name):
    (tmp_path / name).write_text('{"method": "grid"}')
    with pytest.raises(perilune.PeriluneError, match="holds files that no sweep made"):
        perilune.sweep(MISSION, out=tmp_path, overwrite=True, **quick())
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_users_file_in_place_of_a_sweeps_own_is_replaced_only_on_request():
    options = quick() | {"seeds": 1, "out": "s"}
    report = perilune.sweep(MISSION, **options).report
    for path in (report, Path("s/results.json")):
        ours = path.read_bytes()
        path.write_text("mine")
        with pytest.raises(perilune.PeriluneError, match=f"{path.name} exists, and perilune did"):
            perilune.sweep(MISSION, **options)
        path.write_bytes(ours)
    report.write_text("mine")
    assert perilune.sweep(MISSION, overwrite=True, **options).report.read_text() != "mine"


def test_a_script_needs_no_main_guard_and_may_have_used_jax_and_registered_an_environment():
    Path("script.py").write_text("""
import gymnasium, jax, perilune
print("started", jax.numpy.ones(3).sum())

class Own(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(2)
    def reset(self, *, seed=None, options=None):
        return 0, {}
    def step(self, action):
        return 0, 7.0 * action, True, False, {}

gymnasium.register("Own-v0", Own)
swept = perilune.sweep("gym:Own-v0", seeds=2, learner="q-table", steps=500, pictures=False)
print(swept.rows[0].return_mean.worst, swept.rows[0].success_rate)
""")
    done = subprocess.run(
        [sys.executable, "script.py"], capture_output=True, text=True, timeout=240
    )
    assert done.stdout == "started 3.0\n7.0 None\n", done.stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sweep lander --seeds 0", "seeds must be a whole number from 1"),
        ("sweep lander --workers 0", "workers must be a whole number from 1"),
        ("sweep lander --grid learner.widht=1,2", "Did you mean 'width'?"),
        ("sweep lander --grid learner.width=32,-1", "learner.width = -1"),
        ("sweep lander --grid learner.width", "give a setting's values"),
        ("sweep lander --grid learner.width=8,8", "the same value twice"),
        ("sweep lander --grid learner.steps=8,9 --steps 5", "both set and varied"),
        ("sweep lander --grid seed=1,2", "give --seeds"),
        ("sweep lander --ray ray://head", "is no Ray address"),
        ("sweep gym:Nothing-v0", "Nothing"),
        ("sweep lander --learner world-model --learner.imagined_steps 0", "no policy"),
        ("tune lander --trials 0", "trials must be a whole number from 1"),
        ("tune lander --search learner.clip=0.3:0.1", "a range is a lower number"),
        ("tune lander --search learner.entropy=0:1:log", "above zero"),
        ("tune lander --search learner.discount=0.5:2", "learner.discount = 2"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(cli, line, message):
    status, out, error = cli(*line.split())
    assert (status, out, list(Path().iterdir())) == (1, "", [])
    assert message in error


def test_a_mission_defined_in_the_script_itself_is_refused(python):
    example = Path(TESTS).parent / "examples" / "hopper.py"
    said = python(f"""{example.read_text()}
import perilune
try:
    perilune.sweep("__main__:probe")
except perilune.PeriluneError as error:
    print(error)
""")
    assert "a module of its own" in said


def test_an_absurd_grid_is_refused_with_the_limit():
    with pytest.raises(perilune.PeriluneError, match="the limit is 100,000"):
        perilune.sweep("lander", grid={"learner.steps": range(1, 10**12)})


def test_every_combination_has_a_folder_of_its_own_inside_the_sweep():
    grid = {
        "environment.notes": ["../a", ".._a", "/a", "x" * 500],
        "environment.knob": np.arange(2),
    }
    names = {cell.name for cell in plan(MISSION, {}, grid, 1)}
    assert len(names) == 8
    assert all(Path(name).name == name and len(name) < 255 for name in names)


def test_values_are_read_as_people_type_them():
    assert values("32,64") == values("[32, 64]") == values("32, 64,") == [32, 64]
    assert values("ppo,q-table") == values("[ppo, q-table]") == ["ppo", "q-table"]
    assert values("True,false") == [True, False]
    assert values("[8,8],[16,16]") == [[8, 8], [16, 16]]
    assert values_or_range("1e-3:0.1:log") == (0.001, 0.1, "log")
