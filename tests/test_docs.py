"""Runs each page's commands and Python in order, at a small size, and follows its links."""

import functools
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

import perilune

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FEW = {"learner.validation_episodes": 2, "learner.validations": 1}
UPDATES = ("autoencoder_updates", "pose_updates", "predictor_updates", "round_updates")
TINY_MODEL = {f"learner.{key}": 2 for key in (*UPDATES, "random_episodes", "slots", "batch")}
# What a page takes for granted: a run that an earlier page trained.
GIVEN_RUNS = {"export.md": ["lander"], "evidence.md": ["a", "b", "c"]}


def small(words):
    """The settings that shrink the training that these words ask for."""
    if {"lander-frames", "lander-pixels", "world-model"} & set(words):
        return TINY_MODEL | {"learner.steps": 1}
    return FEW | {"learner.steps": 1} | ({"learner.slots": 64} if "lander-large" in words else {})


def shrunk(command, *words):
    for flag in ("--steps", "--episodes", "--seeds", "--trials"):
        if flag in words:
            words = words[: words.index(flag)] + words[words.index(flag) + 2 :]
    extra = {
        "evaluate": ["--episodes", 4],
        "predict": ["--episodes", 2],
        "report": ["--episodes", 4],
    }
    if command in ("train", "sweep", "tune"):
        settings = [part for key, value in small(words).items() for part in (f"--{key}", value)]
        jobs = {"sweep": ["--seeds", 1], "tune": ["--seeds", 1, "--trials", 1, "--confirm", 1]}
        return [command, *words, "--no-pictures", *settings, *jobs.get(command, [])]
    return [command, *words, *extra.get(command, [])]


def quick(function, mission, settings=None, steps=None, **options):
    options |= {key: 1 for key in ("seeds", "trials") if key in options}
    options |= {"seeds": 1, "confirm": 1} if "trials" in options else {}
    return function(
        mission, settings=(settings or {}) | small([mission]), pictures=False, **options
    )


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_what_a_page_says_to_run_runs(page, cli, lander_run, tmp_path, monkeypatch):
    for folder in (tmp_path, tmp_path / "examples"):
        shutil.copytree(ROOT / "examples", folder, dirs_exist_ok=True)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "hopper", raising=False)
    for scenario in ("compiled_scenario.CompiledScenario", "gym_scenario.GymScenario"):
        monkeypatch.setattr(f"perilune.sim.{scenario}.verdict_episodes", 10)
    for name in ("train", "sweep", "tune"):
        monkeypatch.setattr(perilune, name, functools.partial(quick, getattr(perilune, name)))

    for name in GIVEN_RUNS.get(page.name, []):
        shutil.copytree(lander_run, tmp_path / "runs" / name)
    if page.name == "vehicles.md":
        perilune.train("kestrel.toml")

    for language, text in blocks(page):
        if language == "python":
            exec(text, {"__name__": __name__})
        # Under a prompt, the next line shows a refusal if there is one.
        for line, refusal in re.findall(r"^(?:\$ )?perilune (.*)\n(perilune: .*)?", text, re.M):
            if "--ray" not in line:  # tests/api/test_cluster.py has a cluster
                status, _, errors = cli(*shrunk(*shlex.split(line, comments=True)))
                assert (status, refusal in errors) == (bool(refusal), True), f"{line}: {errors}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    text = page.read_text(encoding="utf-8")
    for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists(), file
        if heading:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            slugs = [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]
            assert heading in slugs, f"{file}#{heading}"


def test_the_page_on_your_own_mission_shows_the_example_as_it_is():
    shown = blocks(ROOT / "docs" / "own-mission.md")[0][1]
    assert (ROOT / "examples" / "hopper.py").read_text().endswith(shown)
