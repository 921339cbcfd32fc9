import importlib.metadata
import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

from perilune.runs.run import Run


def test_list_names_missions_pilots_and_learners(cli):
    status, out, _ = cli("list")
    assert status == 0 and all(word in out for word in ("lander-wind", "scripted", "ppo"))


def test_train_prints_a_verdict_and_exits_0_however_badly_it_flies(cli):
    status, out, err = cli(
        "train", "lander", "--steps", 1, "--world.gravity-m-s2=-11", "--learner.width", 8
    )
    assert (status, err) == (0, "")
    assert all(word in out for word in ("FAILED", "interval", "Return", "runs/lander/flight.gif"))
    config = Run("runs/lander").config
    assert (config.scenario.settings.world.gravity_m_s2, config.learner.width) == (-11, 8)


def test_evaluate_prints_one_json_object(cli, lander_run):
    verdict = json.loads(cli("evaluate", lander_run.path, "--episodes", 10, "--json")[1])
    assert verdict["episodes"] == sum(verdict["outcomes"].values()) == 10
    assert verdict.keys() >= {"success_rate", "success_interval", "return_mean", "return_std"}
    assert "flight_time_s" in verdict["metrics"].keys() & verdict["success_metrics"].keys()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train landr", "Did you mean 'lander'"),
        ("train gone.toml", "gone.toml: No such file"),
        ("train lander --learner.wdth 3", "Did you mean 'width'"),
        ("train lander --learner.width", "needs a value"),
        ("train lander --steps 0", "learner.steps"),
        ("train lander --seed -1", "seed"),
        ("train lander --steps 5 --episodes 5", "not both"),
        ("train lander --out RUN/config.toml", "config.toml"),
        ("sweep lander --grid learner.width", "as learner.width=32,64"),
        ("resume nowhere", "not a run"),
        ("resume RUN --learner.width 3", "takes no settings"),
        ("evaluate lander", "--pilot"),
        ("evaluate lander --pilot scripte", "Did you mean 'scripted'"),
        ("evaluate RUN --episodes 0", "episodes must be"),
        ("evaluate RUN --learner.width 5", "a setting of training"),
        ("evaluate RUN --nominal", "no dispersions"),
        ("evaluate RUN/policy.safetensors", "it is a file"),
        ("evaluate RUN --engines.continuous true", "the policy has the actions"),
        ("evaluate RUN --trajectories RUN/config.toml", "must end in .csv"),
        ("replay RUN --out flight.avi", ".gif, .mp4, .png"),
        ("replay RUN --out RUN/config.toml/flight.png", "Cannot write"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing_behind(cli, lander_run, line, message):
    status, out, err = cli(*(word.replace("RUN", str(lander_run.path)) for word in line.split()))
    assert (status, out, err.count("\n")) == (1, "", 1) and message in err
    assert not list(Path().iterdir())


@pytest.mark.parametrize("line", ["--help", "list", "train lander --wind.frce 1"])
def test_quick_commands_load_neither_jax_nor_numba(python, line):
    program = f"""
import contextlib, sys
from perilune.cli.main import main
with contextlib.suppress(SystemExit):
    main({line.split()})
print({{"jax", "numba"}} & set(sys.modules))
"""
    assert python(program).endswith("set()")


def test_a_terminal_shows_progress_and_a_cold_start_says_that_it_compiles(tmp_path):
    screen, terminal = pty.openpty()
    command = [
        sys.executable,
        "-m",
        "perilune",
        "train",
        "lander",
        "--steps",
        "900000",
        "--no-pictures",
    ]
    cold = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "TERM": "xterm"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, env=cold) as child:
        os.close(terminal)
        shown = b""
        with pytest.raises(OSError):  # which is how a terminal says that it is closed
            while True:
                shown += os.read(screen, 4096)
        assert child.stdout.read().startswith(b"Trained")
    assert b"Compiling" in shown and b" steps" in shown and child.returncode == 0


def test_a_fixed_field_is_not_passed_off_as_a_sample(cli):
    out = cli("evaluate", "spaceship-empty", "--pilot", "coast")[1]
    assert "all the same flight" in out and "interval" not in out and "± 0\n" in out


def test_a_tilde_means_the_home_folder(cli, lander_run, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    assert cli("replay", lander_run.path, "--out=~/path.png")[0] == 0
    assert (tmp_path / "home/path.png").exists()


@pytest.mark.parametrize("count", ["1e3", "1,000", "1_000", "0.1E4"])
def test_a_count_may_be_typed_as_people_write_it(cli, count):
    _, out, _ = cli("evaluate", "lander", "--pilot", "scripted", "--episodes", count, "--json")
    assert json.loads(out)["episodes"] == 1000


@pytest.mark.parametrize("count", ["1,00", "1.000", "1.55e1", "many"])
def test_a_doubtful_count_is_refused(cli, count, capsys):
    with pytest.raises(SystemExit, match="2"):
        cli("train", "lander", "--steps", count)
    assert "not a whole number" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("evaluate lander --pilot scripted --wind.force_n 20", "wind.enabled is false"),
        ("train examples/hopper.py", "as hopper:NAME"),
        ("sweep lander --grid width=16,32", "as in 'learner.width'"),
        ("evaluate air-brakes --pilot zem-zev", "with these settings there is no pilot"),
        ("export .", "it holds runs, such as copy"),
    ],
)
def test_a_likely_mistake_is_told_its_cure(cli, run_copy, command, message):
    status, _, errors = cli(*command.split())
    assert status == 1 and message in errors


def test_the_version_is_the_installed_one(cli):
    assert cli("--version") == (0, f"{importlib.metadata.version('perilune')}\n", "")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("trian lander", "Did you mean 'train'"),
        ("train lander --step 5", "Did you mean '--steps'"),
        ("replay lander", "--out"),
        ("export run --format rust", "onnx"),
    ],
)
def test_a_malformed_line_exits_2_and_says_why(cli, capsys, line, message):
    with pytest.raises(SystemExit, match="2"):
        cli(*line.split())
    assert message in capsys.readouterr().err


def test_a_verdict_on_an_unfinished_run_ends_with_a_warning(cli, run_copy):
    (run_copy / "evaluation.json").unlink()
    _, out, err = cli("evaluate", run_copy, "--episodes", 10)
    assert out.splitlines()[-1].startswith("WARNING: The run is unfinished")
    assert (out + err).count("unfinished: ") == 1
    _, out, err = cli("evaluate", run_copy, "--episodes", 10, "--json")
    assert err == f"WARNING: {json.loads(out)['warnings'][0]}\n"


def test_a_sweep_names_each_run_whose_verdict_warns(cli):
    line = "sweep gym:FrozenLake-v1 --learner q-table --steps 100 --seeds 1 --no-pictures --out s"
    assert "WARNING" not in cli(*line.split())[1]
    (stored,) = Path("s").rglob("evaluation.json")
    stored.write_text(json.dumps(json.loads(stored.read_text()) | {"warnings": ["It failed."]}))
    out = cli(*line.split())[1]
    assert out.endswith(f"\n\nWARNING: {stored.parent}: It failed.\n")


def test_a_page_shows_each_pilot_that_is_given(cli):
    line = "spaceship --pilot coast --pilot homing --out"
    assert cli("replay", *line.split(), "both.html")[0] == 0
    assert all(name in Path("both.html").read_text() for name in ("coast", "homing"))
    assert "several pilots" in cli("replay", *line.split(), "both.png")[2]
