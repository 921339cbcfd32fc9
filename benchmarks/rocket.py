"""The rocket: learned and scripted flights against the optimum."""

import json
from statistics import median

import harness
from harness import FRESH_SEED, duration, each, table, timed

import perilune
from perilune.runs.run import Run

PRESETS = ("rocket", "apollo-ascent", "rocket-3d", "two-stage")
# Dry mass, propellant, thrust, specific impulse and altitude.
MOON_VEHICLES = {
    "4.8 t to 25 km": (2400, 2400, 16_000, 310, 25_000),
    "0.3 t to 15 km": (130, 170, 1400, 290, 15_000),
    "60 t to 50 km": (33_000, 27_000, 170_000, 440, 50_000),
    "12 t to 30 km": (5600, 6400, 43_000, 335, 30_000),
}
VEHICLE_FILE = """mission = "rocket"
planet.name = "moon"
vehicle = {{length_m = 3.8, diameter_m = 4.3, thruster_turn_deg_s2 = 5, stages = [
    {{dry_mass_kg = {}, propellant_kg = {}, thrust_n = {}, isp_s = {}}},
]}}
goal.altitude_m = {}
"""


def missions():
    named = {f"`{preset}`": preset for preset in PRESETS}
    for number, (label, figures) in enumerate(MOON_VEHICLES.items()):
        named[f"Moon, {label}"] = path = harness.SCRATCH / f"moon-{number}.toml"
        path.write_text(VEHICLE_FILE.format(*figures))
    return named


def gaps(verdicts, key):
    return ", ".join(
        "none" if (gap := getattr(v, key)) is None else f"{100 * gap:.2f}" for v in verdicts
    )


def flights():
    """Five seeds, and ten of the vehicle that is hardest to learn."""

    def rows():
        for label, mission in missions().items():
            seeds = 10 if mission == "two-stage" else 5
            runs, took = harness.train_seeds(mission, seeds, "--no-pictures")
            millions = Run(runs[0]).metrics[-1]["step"] / 1e6
            spent = f"{millions:.0f} M, {duration(median(one.seconds for one in took))}"
            scripted = perilune.evaluate(mission, pilot="zem-zev", seed=FRESH_SEED, optimum=True)
            for flier, verdicts, cost in (
                ("PPO", harness.score(runs, optimum=True), spent),
                ("`zem-zev`", [scripted], ""),
            ):
                success = each((100 * verdict.success_rate for verdict in verdicts), ".1f")
                yield (
                    label,
                    flier,
                    success,
                    gaps(verdicts, "optimum_gap"),
                    gaps(verdicts, "optimum_gap_delta_v"),
                    cost,
                )

    table(
        [
            "Vehicle",
            "Flown by",
            "Success, %",
            "Propellant over, %",
            "Δv over, %",
            "Steps, median time",
        ],
        rows(),
    )


def optima():
    rows = []
    for label, mission in missions().items():
        took = timed("-m", "perilune", "optimal", mission, "--json")
        rows.append(
            (
                label,
                *(f"{value:,.2f}" for value in json.loads(took.output).values()),
                duration(took.seconds),
            )
        )
    table(["Vehicle", "Propellant, kg", "Δv, m/s", "Flight, s", "Time to solve"], rows)


if __name__ == "__main__":
    harness.main(__doc__, optima, flights)
