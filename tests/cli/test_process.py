"""The command as a process: its streams, its signals and its folder."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

MODULE = [sys.executable, "-m", "perilune"]
SCRIPT = [str(Path(sys.executable).with_name("perilune"))]
MOTOR = ["motor", str(Path(__file__).parents[2] / "examples/kestrel-motor.eng"), "--json"]
needs_full_device = pytest.mark.skipif(not Path("/dev/full").exists(), reason="No /dev/full")

# As an extension module does, it turns an interruption of its import into another error.
INTERRUPTING = """
import os, signal, sys, time

class Finder:
    def find_spec(self, name, *_):
        if name == {module!r}:
            try:
                os.kill(os.getpid(), signal.SIGINT)
                time.sleep(0.1)
            except KeyboardInterrupt:
                raise ImportError("initialization failed") from None

sys.meta_path.insert(0, Finder())
"""


def run(*command, redirect="", **environment):
    done = subprocess.run(
        ["sh", "-c", f'exec "$@" {redirect}', "sh", *command],
        env=os.environ | {"PYTHONUNBUFFERED": ""} | environment,
        capture_output=True,
        text=True,
    )
    return done.returncode, done.stdout, done.stderr


def interrupted_at(module):
    Path("site").mkdir()
    Path("site/sitecustomize.py").write_text(INTERRUPTING.format(module=module))
    return {"PYTHONPATH": os.pathsep.join(["site", os.environ.get("PYTHONPATH", "site")])}


@needs_full_device
@pytest.mark.parametrize("words", [MOTOR, ["--version"], ["train", "--help"]])
def test_a_full_disk_under_standard_output_gets_one_line(words):
    message = "perilune: Cannot write to standard output: No space left on device.\n"
    assert run(*MODULE, *words, redirect=">/dev/full") == (1, "", message)


@needs_full_device
@pytest.mark.parametrize("redirect", ["2>/dev/full", "2>&-"])
def test_a_failing_standard_error_leaves_the_status_as_it_is(redirect):
    assert run(*MODULE, "resume", "nowhere", redirect=redirect) == (1, "", "")


def test_a_reader_that_has_gone_is_passed_over_in_silence():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*MODULE, *MOTOR], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


@pytest.mark.parametrize(
    ("program", "module"), [(MODULE, "numpy"), (SCRIPT, "numpy"), (MODULE, "numba")]
)
def test_ctrl_c_during_the_imports_gets_one_word(program, module):
    words = ["evaluate", "lander", "--pilot", "scripted"]
    assert run(*program, *words, **interrupted_at(module)) == (130, "", "Stopped.\n")


def test_importing_the_package_leaves_a_programs_ctrl_c_alone():
    Path("mine.py").write_text(
        "import signal, perilune\n"
        "assert signal.getsignal(signal.SIGINT) is signal.default_int_handler\n"
    )
    assert run(sys.executable, "-m", "mine", "perilune") == (0, "", "")


def test_a_pilot_in_the_current_folder_flies_and_its_prints_stay_out_of_the_result():
    Path("mine.py").write_text("print('loaded')\ndef idle(observation):\n    return 0\n")
    words = [*SCRIPT, "evaluate", "lander", "--pilot", "mine:idle", "--episodes", "3"]
    assert json.loads(run(*words, "--json")[1])["pilot"] == "mine:idle"
    status, out, _ = run(*words, PYTHONIOENCODING="ascii")  # which has no ±
    assert status == 0 and "perilune replay lander --pilot mine:idle --seed" in out
