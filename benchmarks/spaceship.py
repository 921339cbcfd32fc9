"""The spaceship: the Q-table on the trials, PPO on drawn fields, and the simulator's speed."""

import sys
import time
from pathlib import Path
from statistics import median

import harness
from harness import FRESH_SEED, duration, each, table

import perilune
from perilune.runs.config import configure


def trials():
    rows = []
    for trial in ("empty", "flyby", "pair", "weak", "strong", "blocked"):
        runs, took = harness.train_seeds(f"spaceship-{trial}", 3 if trial == "weak" else 20)
        verdicts = [perilune.evaluate(run, episodes=1) for run in runs]
        burns = sorted(verdict.metrics["burns"] for verdict in verdicts)
        outcomes = {name: sum(v.outcomes[name] for v in verdicts) for name in verdicts[0].outcomes}
        rows.append(
            (
                f"`spaceship-{trial}`",
                ", ".join(
                    f"{count} of {len(runs)} {name}" for name, count in outcomes.items() if count
                ),
                f"{median(burns):g} ({burns[0]:g} to {burns[-1]:g})",
                f"{median(verdict.metrics['delta_v'] for verdict in verdicts):.2g}",
                duration(max(one.seconds for one in took)),
            )
        )
    table(["Trial", "Training seeds", "Median burns (range)", "Median Δv", "Slowest run"], rows)


def fields():
    rows = []
    for preset in ("spaceship", "spaceship-3d"):
        runs, took = harness.train_seeds(preset, 5)
        fliers = {"PPO, each seed": harness.score(runs)}
        for pilot in ("homing", "coast"):
            fliers[f"`{pilot}`"] = [perilune.evaluate(preset, pilot=pilot, seed=FRESH_SEED)]
        for flier, verdicts in fliers.items():
            success = each((verdict.success_rate for verdict in verdicts), ".1%")
            fuel = each((verdict.success_metrics["delta_v"] for verdict in verdicts), ".2f")
            spent = duration(max(one.seconds for one in took)) if len(verdicts) > 1 else ""
            rows.append((f"`{preset}`", flier, success, fuel, spent))
    table(["Mission", "Flown by", "Success", "Δv on success", "Slowest run"], rows)


def simulator():
    """Steps of 0.01 s among four bodies, with the ship's state read after each."""
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    from rebound_mirror import mirror

    options = {"draw": {"bodies": [4, 4]}, "ship": {"decision_steps": 1}}
    driver = configure("spaceship", options).scenario.simulator(100, resets=True)
    driver.reset(0)
    rates = {}
    for integrator in ("ias15", "leapfrog"):
        simulations = [mirror(state) for state in driver.states()]
        started = time.perf_counter()
        for simulation in simulations:
            simulation.integrator, simulation.dt = integrator, 0.01
            for step in range(1, 301):
                simulation.integrate(step * 0.01)
                ship = simulation.particles[simulation.N - 1]
                _ = ship.xyz, ship.vxyz
        rates[integrator] = 300 * len(simulations) / (time.perf_counter() - started)
    rows = [(f"REBOUND, {name}", f"{rate:,.0f}", "") for name, rate in rates.items()]
    for held in (1, 10):
        options["ship"]["decision_steps"] = held
        rate = held * max(
            harness.vector_steps_per_s("perilune/Spaceship-v0", 1024, 4_000_000 // held, **options)
            for _ in range(3)
        )
        ratios = ", ".join(f"{rate / theirs:.0f} × {name}" for name, theirs in rates.items())
        rows.append((f"perilune, 1,024 slots, `decision_steps = {held}`", f"{rate:,.0f}", ratios))
    table(["Simulator", "Steps/s", "Ratio"], rows)


if __name__ == "__main__":
    harness.main(__doc__, trials, fields, simulator)
