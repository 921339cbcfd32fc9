from pathlib import Path

import pytest

PROGRAM = """
import sys; sys.dont_write_bytecode = True
import physics, constants
from perilune.sim.compiling import kernel

def step(height):
    return physics.fall(height) + constants.LIFT

fast = kernel(step)
print(fast(10.0), "cached" if fast.stats.cache_hits else "compiled")
"""
PHYSICS = """
from perilune.sim.compiling import compiled
from constants import GRAVITY

@compiled
def fall(height):
    return height - {}
"""


def write(formula="GRAVITY", gravity=1.0, lift=0.0):
    Path("physics.py").write_text(PHYSICS.format(formula))
    Path("constants.py").write_text(f"GRAVITY = {gravity}\nLIFT = {lift}\n")


@pytest.mark.parametrize(
    ("edit", "answer"),
    [({"formula": "2 * GRAVITY"}, 8.0), ({"gravity": 3.0}, 7.0), ({"lift": 5.0}, 14.0)],
)
def test_an_edit_in_another_file_is_never_served_from_the_cache(python, tmp_path, edit, answer):
    cache = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    write()
    assert python(PROGRAM, **cache) == "9.0 compiled"
    assert python(PROGRAM, **cache) == "9.0 cached"
    write(**edit)
    assert python(PROGRAM, **cache) == f"{answer} compiled"


def test_a_second_process_compiles_nothing_for_a_mission(python):
    program = """
import logging, sys, perilune
logging.basicConfig(level="INFO", stream=sys.stdout)
perilune.evaluate("lander", pilot="scripted", episodes=1)
"""
    python(program)
    assert python(program) == ""


def test_the_cache_works_when_the_install_cannot_be_written_to(python, tmp_path):
    import shutil

    import perilune

    source = Path(perilune.__file__).parent
    shutil.copytree(source, "perilune", ignore=shutil.ignore_patterns("__pycache__"))
    Path("perilune/sim/__pycache__").touch()  # stops even root from caching beside the source
    write()
    home = {"XDG_CACHE_HOME": str(tmp_path / "home"), "NUMBA_CACHE_DIR": ""}
    assert [python(PROGRAM, **home) for _ in range(2)] == ["9.0 compiled", "9.0 cached"]
    Path("no-home").touch()
    assert python(PROGRAM, **home | {"XDG_CACHE_HOME": str(tmp_path / "no-home")}) == "9.0 compiled"


def test_a_mission_still_compiles_after_its_file_is_renamed(python, tmp_path, request):
    file = tmp_path / "before.py"
    file.write_text((request.config.rootpath / "examples/hopper.py").read_text())
    fly = "import perilune; print(perilune.evaluate('{}:probe', pilot=len, episodes=2).return_mean)"
    first = python(fly.format("before"))
    file.rename("after.py")
    assert python(fly.format("after")) == first
