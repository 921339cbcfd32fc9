"""Users' vehicles: apogees against RocketPy, air brakes, landings, and Monte Carlo's speed."""

import functools
import os
import sys
import time
from pathlib import Path
from statistics import median

import harness
import numpy as np
from harness import FRESH_SEED, duration, each, table, timed

import perilune
from perilune.runs.config import configure
from perilune.runs.run import Run

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))

SEEDS, EPISODES = 5, 10_000
EXAMPLES = ROOT / "examples"
BRAKED = {
    "`air-brakes`": "air-brakes",
    "`small-rocket.toml`": EXAMPLES / "small-rocket.toml",
    "`kestrel.toml`": EXAMPLES / "kestrel.toml",
}
LANDERS = {"`mars-landing.toml`": EXAMPLES / "mars-landing.toml", "`mars-descent`": "mars-descent"}


def apogees():
    import rocketpy_mirror as mirror

    def rows():
        for label, mission in BRAKED.items():
            cells = [label]
            for changes in ({}, {"planet.rotates": True}):
                theirs_m = mirror.apogee_m(configure(mission, changes).scenario.settings)
                options = {"episodes": 1, "nominal": True, "settings": changes}
                ours_m = perilune.evaluate(mission, pilot="coast", **options).metrics["apogee_m"]
                cells += [f"{ours_m:,.1f}", f"{100 * (ours_m / theirs_m - 1):+.2f}"]
            yield *cells, f"{theirs_m:,.1f}"

    header = "Ours, m", "Apart, %", "Ours with `planet.rotates`, m", "Apart, %", "RocketPy, m"
    table(["Rocket, brakes shut", *header], rows())


@functools.cache
def trained(mission):
    runs, took = harness.train_seeds(mission, SEEDS, "--no-pictures")
    millions = Run(runs[0]).metrics[-1]["step"] / 1e6
    return runs, f"{millions:.0f} M, {duration(median(one.seconds for one in took))}"


def fliers(mission, pilot, **options):
    runs, spent = trained(mission)
    yield "PPO", harness.score(runs, episodes=EPISODES, **options), spent
    scripted = perilune.evaluate(
        mission, pilot=pilot, episodes=EPISODES, seed=FRESH_SEED, **options
    )
    yield f"`{pilot}`", [scripted], ""


def successes(verdicts):
    return each((100 * verdict.success_rate for verdict in verdicts), ".2f")


def brakes():
    rows = (
        (
            *(label, flier, successes(verdicts)),
            each((verdict.metrics["apogee_error_m"] for verdict in verdicts), ".2f"),
            spent,
        )
        for label, mission in list(BRAKED.items())[:2]
        for flier, verdicts, spent in fliers(mission, "predictor")
    )
    table(["Rocket", "Flown by", "Success, %", "Mean miss, m", "Steps, median time"], rows)


def landings():
    def gaps(verdicts):
        found = (verdict.optimum_gap for verdict in verdicts)
        return ", ".join("none" if gap is None else f"{100 * gap:.2f}" for gap in found)

    rows = (
        (label, flier, successes(verdicts), gaps(verdicts), spent)
        for label, mission in LANDERS.items()
        for flier, verdicts, spent in fliers(mission, "zem-zev", optimum=True)
    )
    table(["Lander", "Flown by", "Success, %", "Propellant over, %", "Steps, median time"], rows)


def rocketpy_flights_per_s(flights=15):
    """With shut brakes and no controller, and timing only the flights, all in its favour."""
    import rocketpy_mirror as mirror

    settings, rng, spent_s = (
        configure("air-brakes", {}).scenario.settings,
        np.random.default_rng(0),
        0,
    )
    for _ in range(flights):
        thrust, drag, wind_m_s = rng.uniform((0.97, 0.95, -8), (1.03, 1.05, 8))
        rocket = mirror.rocket_of(settings, thrust_factor=thrust, drag_factor=drag)
        air, started = mirror.air_of(settings, wind_m_s), time.perf_counter()
        mirror.flight_of(settings, rocket, air)
        spent_s += time.perf_counter() - started
    return flights / spent_s


def monte_carlo(episodes=100_000):
    """Ours is the whole command, start-up and statistics included. RocketPy gets every core."""
    theirs = sum(harness.in_parallel(rocketpy_flights_per_s, [15] * os.cpu_count()))
    rows = [("RocketPy, brakes shut", f"{theirs:.1f}", "1", "")]
    shut = "air-brakes", "--pilot", "coast"
    for label, flier in {
        "brakes shut": shut,
        "learned brakes": trained("air-brakes")[0][:1],
    }.items():
        command = "-m", "perilune", "evaluate", *flier, "--json", "--episodes"
        timed(*command, 1)
        ours = episodes / timed(*command, episodes).seconds
        megabytes = "" if flier is shut else f"{harness.peak_megabytes(*command, episodes):.0f}"
        rows.append((f"Ours, {label}", f"{ours:,.0f}", f"{ours / theirs:,.0f}", megabytes))
    table(["`air-brakes` to apogee", "Flights a second", "Ratio", f"MB for {episodes:,}"], rows)


if __name__ == "__main__":
    harness.main(__doc__, apogees, brakes, landings, monte_carlo)
