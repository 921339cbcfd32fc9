"""Herding: the pilots, the learned policy, the reward's terms and the simulator's speed."""

import functools
from statistics import median

import harness
from harness import FRESH_SEED, duration, each, table

import perilune

HEADER = ["Robots home", "Seventh home, s", "Success", "Ended on a pole"]
TERMS = {  # what each run adds to home, lost and pole
    "nothing": {},
    "motion": {"motion": 0.2},
    "clustering": {"clustering": 1e-5},
    "place": {"place": 1e-4},
    "heading, step": {"heading": 0.05, "heading_factor": "step"},
    "heading, linear": {"heading": 0.1},
    "motion and haste (the default)": {"motion": 0.2, "haste": -0.02},
    "those, and heading": {"motion": 0.2, "haste": -0.02, "heading": 0.1},
}


def _cells(verdicts):
    return (
        each((verdict.metrics["robots_home"] for verdict in verdicts), ".2f"),
        each((verdict.metrics["seventh_home_s"] for verdict in verdicts), ".1f"),
        each((verdict.success_rate for verdict in verdicts), ".1%"),
        each((verdict.metrics["ended_on_pole"] for verdict in verdicts), ".1%"),
    )


def pilots():
    games = [("herding", pilot, {}) for pilot in ("idle", "random", "heuristic", "planner")]
    games += [("herding-slow", pilot, {}) for pilot in ("heuristic", "planner")]
    games += [("herding", "planner", {"drone.tap_wait_s": wait_s}) for wait_s in (1, 2, 3, 4, 5)]
    games += [("herding", "planner", {"arena.obstacles": 5})]
    games += [("herding", "planner", {"noise.position_m": 0.1, "noise.heading_deg": 5})]

    def row(game):
        mission, pilot, settings = game
        verdict = perilune.evaluate(mission, pilot=pilot, seed=FRESH_SEED, settings=settings)
        changed = ", ".join(f"`{key} = {value}`" for key, value in settings.items())
        return f"`{mission}`", f"`{pilot}`", changed, *_cells([verdict])

    table(["Mission", "Pilot", "Changed", *HEADER], harness.in_threads(row, games))


def learned():
    runs, took = harness.train_seeds("herding", 3)
    spent = duration(median(one.seconds for one in took))
    rows = [("`herding`, each seed", *_cells(harness.score(runs)), spent)]
    for robots in (5, 16):
        verdicts = harness.score(runs, episodes=200, settings={"arena.robots": robots})
        rows.append((f"The same policies, with {robots} robots", *_cells(verdicts), ""))
    slow, took = harness.train("herding-slow", 0)
    rows.append(("`herding-slow`, seed 0", *_cells(harness.score([slow])), duration(took.seconds)))
    table(["PPO on", *HEADER, "Median time"], rows)


def reward_terms():
    """Short runs, so that the table shows how soon each reward is learned from."""

    def trained(weights, seed):
        weights = {"motion": 0, "haste": 0} | weights
        options = [part for key, value in weights.items() for part in (f"--reward.{key}", value)]
        options += ["--steps", 1_000_000, "--learner.validations", 1, "--no-pictures"]
        return perilune.evaluate(
            harness.train("herding", seed, *options)[0], seed=FRESH_SEED, episodes=200
        )

    rows = []
    for name, weights in TERMS.items():
        verdicts = harness.in_threads(functools.partial(trained, weights), range(2))
        changed = ", ".join(f"`{key} = {value}`" for key, value in weights.items())
        rows.append((name, changed, *_cells(verdicts)[:2]))
    table(["Added to `home`, `lost` and `pole`", "Weights", *HEADER[:2]], rows)


def simulator():
    """Random choices at every step, with the autopilot, ten robots and four obstacles."""
    theirs = 1e6 / harness.yardstick_s()
    rates = {"`gymnasium.make`": harness.single_steps_per_s("perilune/Herding-v0", 100_000)}
    for slots in (256, 2048):
        tries = (harness.vector_steps_per_s("perilune/Herding-v0", slots, 3_000_000) for _ in "abc")
        rates[f"`make_vec`, {slots:,} slots"] = max(tries)
    rows = [(name, f"{rate:,.0f}", f"{rate / theirs:.0f}") for name, rate in rates.items()]
    table(["Simulator", "Steps/s", "× Gymnasium's lander"], rows)


if __name__ == "__main__":
    harness.main(__doc__, pilots, learned, reward_terms, simulator)
