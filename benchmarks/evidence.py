"""What the Monte Carlo and the report cost, and how often the search for causes errs."""

import contextlib
import time

import harness
import numpy as np

import perilune
from perilune.api.arguments import flier_of
from perilune.experiment.evaluation import fly
from perilune.experiment.factors import analyse

PILOTS = {"lander-wind": "scripted", "spaceship": "homing"}
REPORTED = ("lander", "spaceship-flyby", "rocket", "gym:CartPole-v1")


def monte_carlo(episodes=100_000):
    rows = []
    for mission, pilot in PILOTS.items():
        perilune.evaluate(mission, pilot=pilot, episodes=1)
        scenario, act = flier_of(mission, pilot, {})
        started_s = time.perf_counter()
        with contextlib.closing(scenario.simulator(episodes, resets=False)) as simulator:
            fly(simulator, act, episodes, 0)
        flown_s = time.perf_counter()
        perilune.evaluate(mission, pilot=pilot, episodes=episodes)
        bare_s, whole_s = flown_s - started_s, time.perf_counter() - flown_s
        command = ("-m", "perilune", "evaluate", mission, "--pilot", pilot, "--episodes", episodes)
        peak = f"{harness.peak_megabytes(*command):.0f} MB"
        rows.append((mission, harness.duration(whole_s), f"{whole_s / bare_s:.2f}", peak))
    harness.table(["Mission", f"{episodes:,} episodes", "Over the flying alone", "Memory"], rows)


def causes(trials=1000, episodes=1000, quantities=8):
    """Made-up failures: at random, or five times as likely in the top tenth of one draw."""
    random, rows = np.random.default_rng(0), []
    for failures in (5, 20, 100):
        named = {1: 0, 5: 0}
        for risk in [*named] * trials:
            drawn = {str(index): random.random(episodes) for index in range(quantities)}
            odds = np.where(drawn["0"] > 0.9, risk, 1)
            failed = np.zeros(episodes, bool)
            failed[random.choice(episodes, failures, replace=False, p=odds / odds.sum())] = True
            found = [factor["name"] for factor in analyse(drawn, failed)["factors"]]
            named[risk] += "0" in found if risk > 1 else bool(found)
        rows.append((failures, *(f"{count / trials:.1%}" for count in named.values())))
    header = [f"Failures in {episodes:,}", "A draw is blamed for chance", "A real cause is found"]
    harness.table(header, rows)


def reports(missions=REPORTED):
    rows, page = [], harness.SCRATCH / "report.html"
    for mission in missions:
        run, _ = harness.train(mission, 0, "--no-pictures")
        perilune.report(run, page, episodes=1)  # compiles the pilots
        seconds = harness.timed("-m", "perilune", "report", run, "--out", page).seconds
        rows.append((mission, harness.duration(seconds), f"{page.stat().st_size / 1000:.0f} kB"))
    harness.table(["Run", "The whole `report` command", "File"], rows)


if __name__ == "__main__":
    harness.main(__doc__, monte_carlo, causes, reports)
