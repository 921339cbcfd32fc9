import subprocess
import sys
from pathlib import Path

CHOOSE = """
import perilune
from perilune.runs.runtime import start_jax
try:
    start_jax({device!r}, gains_from_gpu=True)
except perilune.PeriluneError as error:
    print(error)
"""


def test_a_gpu_plugin_that_cannot_start_gives_one_line_and_no_traceback(monkeypatch):
    Path("jax_plugins/broken").mkdir(parents=True)
    Path("jax_plugins/broken/__init__.py").write_text(
        "def initialize():\n    raise RuntimeError('No driver.')\n"
    )
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    for device, start in (("gpu", 'learner.device is "gpu"'), ("auto", "Training on the CPU")):
        command = [sys.executable, "-c", CHOOSE.format(device=device)]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        (line,) = (done.stdout + done.stderr).splitlines()
        assert line.startswith(start) and "a driver for CUDA 13, and says: " in line


def test_a_cut_entry_in_jaxs_cache_is_written_again_without_a_warning(python, tmp_path):
    program = """
import warnings, jax, perilune
perilune.tune_jax()
warnings.simplefilter("error")
print(jax.jit(lambda x: 2 * x)(21))
"""
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    assert python(program, **home) == "42"
    (entry,) = tmp_path.rglob("*lambda*-cache")
    entry.write_bytes(entry.read_bytes()[:100])
    assert python(program, **home) == "42"
    mended = entry.stat()
    assert python(program, **home) == "42"
    assert mended.st_size > 100 and entry.stat().st_mtime_ns == mended.st_mtime_ns


def test_a_table_is_trained_and_judged_without_jax(python):
    program = """
import logging, sys, perilune
from perilune.runs.runtime import own_process
own_process(logging.NullHandler())
run = perilune.train("gym:FrozenLake-v1", learner="q-table", steps=100, pictures=False)
perilune.evaluate(run, episodes=2)
print("jax" in sys.modules)
"""
    assert python(program) == "False"


def test_jax_is_tuned_even_if_it_is_imported_later(python):
    program = """
import perilune
perilune.tune_jax()
import jax
print(jax.config.jax_persistent_cache_min_compile_time_secs, jax.config.jax_compilation_cache_dir)
"""
    assert python(program, JAX_COMPILATION_CACHE_DIR="mine") == "0 mine"
