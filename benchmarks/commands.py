"""Every command on every kind of mission: cold and warm, at one size and at ten times that."""

import sys
from pathlib import Path

import harness
from harness import SCRATCH, table, timed

# Missions that nothing was tuned on, with the steps and the episodes of their small jobs.
MISSIONS = {
    "lander": ("lander --world.gravity_m_s2 -6", 400_000, 2000),
    "spaceship": ("spaceship-3d --ship.fuel 15", 300_000, 2000),
    "orbit": ("apollo-ascent --goal.altitude_m 20000", 300_000, 1000),
    "landing": ("mars-descent --start.altitude_m 1800", 300_000, 1000),
    "apogee": ("air-brakes", 300_000, 1000),
    "herding": ("herding --arena.robots 7", 60_000, 100),
    "gym:": ("gym:Acrobot-v1", 10_000, 20),
}


def cost(*arguments, **environment):
    measured = harness.seconds_and_megabytes("-m", "perilune", *arguments, **environment)
    return "{:.1f} s, {:.0f} MB".format(*measured)


def missions():
    rows = {}
    for index, (name, (mission, steps, episodes)) in enumerate(MISSIONS.items()):
        run, out = SCRATCH / f"run{index}", SCRATCH / "out"
        caches = {
            key: str(SCRATCH / f"{key}{index}") for key in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")
        }
        train = ("train", *mission.split(), "--no-pictures", "--overwrite", "--out", run, "--steps")
        commands = {
            "`train`, cold": (*train, steps),
            "`train`": (*train, steps),
            "`train`, 10×": (*train, 10 * steps),
            "`evaluate`": ("evaluate", run, "--episodes", episodes),
            "`evaluate`, 10×": ("evaluate", run, "--episodes", 10 * episodes),
            "`replay`, GIF": ("replay", run, "--out", out.with_suffix(".gif")),
            "`replay`, page": ("replay", run, "--out", out.with_suffix(".html")),
            "`export`, C": ("export", run, "--out", out),
        }
        rows[name] = [cost(*arguments, **caches) for arguments in commands.values()]
        print(name, *rows[name], sep=" | ", file=sys.stderr)
    table(["Mission", *commands], [(name, *cells) for name, cells in rows.items()])


def start_up():
    (SCRATCH / "motor.csv").write_text("time_s,thrust_n\n0,0\n0.1,400\n1.5,0\n")
    refusal = "import sys; from perilune.cli.main import main; sys.exit(main(sys.argv[1:]) != 1)"
    commands = {
        "import jax": ("-c", "import jax"),
        "perilune --help": ("-m", "perilune", "--help"),
        "perilune list": ("-m", "perilune", "list"),
        "perilune motor motor.csv": ("-m", "perilune", "motor", Path(SCRATCH, "motor.csv")),
    }
    for mission in ("lander", "rocket", "herding", "lander-pixels"):
        arguments = ("train", mission, "--learner.slot", "1")
        commands[f"perilune {' '.join(arguments)}"] = ("-c", refusal, *arguments)
    rows = [
        (f"`{name}`", f"{min(timed(*arguments).seconds for _ in range(7)):.2f} s")
        for name, arguments in commands.items()
    ]
    table(["Command", "Best of 7"], rows)


if __name__ == "__main__":
    harness.main(__doc__, missions, start_up)
