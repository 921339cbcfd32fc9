import os
import shutil
import signal
import subprocess
import sys

import pytest
from hypothesis import settings

import perilune

perilune.tune_jax()
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts deaf to Ctrl-C
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def lander_run(tmp_path_factory):
    """A finished run that lands. Tests that change it take `run_copy`."""
    return perilune.train("lander", steps=1_500_000, out=tmp_path_factory.mktemp("runs") / "lander")


@pytest.fixture
def run_copy(lander_run, tmp_path):
    return shutil.copytree(lander_run, tmp_path / "copy")


@pytest.fixture
def python():
    """Runs code in a new interpreter, and returns what it printed."""

    def run(code, **environment):
        done = subprocess.run(
            [sys.executable, "-c", code],
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=240,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return run


@pytest.fixture
def cli(capsys):
    """Runs a command line in this process: the exit status, standard output and standard error."""
    from perilune.cli.main import main

    def run(*arguments):
        return main([str(argument) for argument in arguments]), *capsys.readouterr()

    return run
