import csv
import json
import shlex
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import perilune
from perilune.runs.config import configure
from perilune.runs.episodes import Episodes, monte_carlo
from perilune.runs.run import Run
from perilune.runs.verdict import Verdict

WINDY = {"pilot": "scripted", "settings": {"wind.enabled": True}}


class Threshold(gymnasium.Env):
    """Succeeds unless the second number that it draws is over 0.75."""

    observation_space = gymnasium.spaces.Box(0, 1, (3,))
    action_space = gymnasium.spaces.Discrete(1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.start = self.np_random.random(3, np.float32)
        return self.start, {}

    def step(self, action):
        return 0 * self.start, 0.0, True, False, {"is_success": self.start[1] <= 0.75}


gymnasium.register("Threshold-v0", Threshold)


def test_the_percentiles_and_the_worst_are_those_of_the_episodes_flown_one_by_one():
    whole = perilune.evaluate("lander", episodes=41, seed=5, **WINDY)
    each = [perilune.evaluate("lander", episodes=1, seed=seed, **WINDY) for seed in range(5, 46)]
    offsets_m = sorted(one.metrics["offset_m"] for one in each)
    spread = whole.percentiles["offset_m"]
    assert [spread[key] for key in ("min", "p5", "p50", "max")] == pytest.approx(
        [offsets_m[index] for index in (0, 2, 20, 40)]
    )
    landed = [one.return_mean for one in each if one.success_rate]
    assert whole.success_percentiles["return"]["min"] == min(landed)
    ranked = sorted(each, key=lambda one: (one.success_rate, one.return_mean))
    assert [one["seed"] for one in whole.worst[:5]] == [one.first_seed for one in ranked[:5]]
    failed = {name for name, count in whole.outcomes.items() if count} - {"landed"}
    assert {one["outcome"] for one in whole.worst} == failed


def test_ranges_of_seeds_flown_apart_join_into_the_same_verdict():
    scenario = configure("lander-wind", {}).scenario
    act = scenario.pilot("scripted")
    parts = [monte_carlo(scenario, act, count, seed) for count, seed in ((70, 3), (230, 73))]
    whole = Verdict.of(monte_carlo(scenario, act, 300, 3))
    assert whole.failure_analysis["tested"]
    assert Verdict.of(Episodes.joined(parts)).to_json() == whole.to_json()


def test_an_outside_environments_failures_are_traced_to_its_first_observation():
    verdict = perilune.evaluate("gym:Threshold-v0", pilot=lambda _: 0, episodes=400)
    (factor,) = verdict.failure_analysis["factors"]
    assert (factor["name"], factor["where"]) == ("start_observation_1", "above")
    assert factor["bounds"] == [pytest.approx(0.75, abs=0.05)]


@pytest.mark.parametrize(
    "flier",
    [
        "RUN --wind.enabled true --wind.force-n 19",
        "lander --pilot scripted --wind.enabled true",
        "rocket --pilot zem-zev --nominal",
    ],
)
def test_the_printed_command_replays_the_worst_episode_exactly(cli, lander_run, monkeypatch, flier):
    words = [lander_run.path if word == "RUN" else word for word in flier.split()]
    verdict = json.loads(cli("evaluate", *words, "--episodes", 50, "--seed", 9, "--json")[1])
    worst, drawn = verdict["worst"][0], []
    command = ["replay", *words, "--seed", worst["seed"], "--out", "worst.html"]
    if not verdict["identical"]:
        text = cli("evaluate", *words, "--episodes", 50, "--seed", 9)[1]
        command = shlex.split(next(one for one in text.splitlines() if "replay" in one))[1:]
    monkeypatch.setattr(
        "perilune.reports.pages.writing.write_replay_page",
        lambda path, run, fliers, flights: drawn.append(fliers[0].scenario.columns(flights[0])),
    )
    assert cli(*command)[1] == f"worst.html: seed {worst['seed']}, {worst['outcome']}\n"
    assert drawn[0]["time_s"][-1] == pytest.approx(worst["metrics"]["flight_time_s"], abs=1e-9)
    cli("evaluate", *words, "--episodes", 1, "--seed", worst["seed"], "--trajectories", "one.csv")
    *_, last = csv.DictReader(Path("one.csv").read_text().splitlines())
    for name, column in drawn[0].items():
        assert column[-1] == pytest.approx(float(last[name]), abs=1e-8)


def test_the_text_says_when_nothing_failed(cli):
    status, out, _ = cli("evaluate", "lander-continuous", "--pilot", "scripted", "--episodes", 3)
    assert status == 0 and "3 of 3 episodes" in out and "No episode failed" in out


def test_a_verdict_from_before_the_monte_carlo_still_opens_and_reports(run_copy):
    path = run_copy / "evaluation.json"
    saved = json.loads(path.read_text())
    for key in (
        "percentiles",
        "success_percentiles",
        "worst",
        "failure_analysis",
        "mission_digest",
    ):
        del saved[key]
    path.write_text(json.dumps(saved))
    assert Run(run_copy).verdict.success_rate == saved["success_rate"]
    assert "The worst episodes" in perilune.report(run_copy, "old.html").read_text("utf-8")
