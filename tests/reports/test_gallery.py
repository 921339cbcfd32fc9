"""A picture that cannot be made never fails a run."""

import sys
from pathlib import Path

import fading
import pytest
from PIL import Image

import perilune
from perilune.runs.fliers import flier_of
from perilune.runs.flights import record

SCENE = """
def scene(states, moment, params):
    {}

probe = Definition(
    scene=scene,"""


@pytest.mark.parametrize(
    ("fault", "why"), [("raise", "no OpenGL"), ("die", "crashed"), ("nothing", "NoneType")]
)
def test_a_renderer_that_fails_costs_only_the_film(cli, caplog, fault, why):
    options = ("--learner", "q-table", "--episodes", 5, "--environment.fault", fault)
    status, out, _ = cli("train", "gym:Fading-v0", "--out", "run", *options)
    assert status == 0 and "Return" in out and why in caplog.text
    assert {path.name for path in Path("run").glob("*.[pg]??")} == {"curve.png", "timeline.png"}
    status, _, error = cli("replay", "run", "--out", "flight.gif")
    assert status == 1 and why in error and error.count("\n") == 1
    assert not Path("flight.gif").exists()
    text = perilune.report("run", "report.html").read_text("utf-8")
    assert "The replay has no picture." in text and why in text and "mean return" in text


def test_frames_that_were_left_unread_do_not_turn_up_later():
    flier = flier_of("gym:Fading-v0", len)
    rendering = flier.scenario.rendering(next(record(flier.scenario, flier.controller, 1, 0)))
    assert next(rendering.frames([2, 3, 4])).getpixel((0, 0))[0] == 50
    assert [frame.getpixel((0, 0))[0] for frame in rendering.frames([1, 9])] == [25, 225]


def test_an_environment_from_a_users_script_is_rendered(python):
    script = Path(fading.__file__).read_text()
    python(f"{script}\nimport perilune; perilune.replay('gym:Fading-v0', 'a.png', pilot=len)")
    with Image.open("a.png") as strip:
        assert [strip.getpixel((x, 79))[0] for x in (0, 60, 120)] == [150, 200, 250]


@pytest.mark.parametrize(
    ("body", "why"),
    [("1 / 0", r"scenic.py, line \d+: ZeroDivisionError"), ("return []", "must return a Scene")],
)
def test_a_scene_that_fails_costs_only_the_film(body, why, request, monkeypatch):
    source = (Path(__file__).parents[2] / "examples/hopper.py").read_text()
    Path("scenic.py").write_text(source.replace("probe = Definition(", SCENE.format(body)))
    monkeypatch.syspath_prepend(Path.cwd())
    request.addfinalizer(lambda: sys.modules.pop("scenic", None))
    run = perilune.train("scenic:probe", steps=1)
    assert run.verdict.episodes and [path.name for path in run.pictures][-1] == "timeline.png"
    with pytest.raises(perilune.PeriluneError, match=why):
        perilune.replay(run, "flight.gif")
    assert "The replay has no picture." in perilune.report(run, "r.html").read_text("utf-8")
