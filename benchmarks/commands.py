"""Every command and function on every kind of mission: cold and warm, small and ten times that."""

import sys
import time
from pathlib import Path

import gymnasium
import harness
import numpy as np
from harness import SCRATCH, table, timed

import perilune
from perilune.sim.catalogue import environment_id

# Missions that nothing was tuned on, with the steps and the episodes of their small jobs.
MISSIONS = {
    "lander": ("lander --world.gravity_m_s2 -6", 400_000, 2000),
    "spaceship": ("spaceship-3d --ship.fuel 15", 300_000, 2000),
    "orbit": ("apollo-ascent --goal.altitude_m 20000", 300_000, 1000),
    "landing": ("mars-descent --start.altitude_m 1800", 300_000, 1000),
    "apogee": ("air-brakes", 300_000, 1000),
    "herding": ("herding --arena.robots 7", 60_000, 100),
    "frames": ("lander-pixels --world.gravity_m_s2 -8", 5000, 100),
    "gym:": ("gym:Acrobot-v1", 10_000, 20),
}
OUT = SCRATCH / "out"


def cost(*arguments, **environment):
    measured = harness.seconds_and_megabytes("-m", "perilune", *arguments, **environment)
    return "{:.1f} ({:.0f})".format(*measured)


def run_of(name):
    """That of `missions`, or else a brief one."""
    if not (run := SCRATCH / name.strip(":")).exists():
        mission, steps, _ = MISSIONS[name]
        cost("train", *mission.split(), "--no-pictures", "--out", run, "--steps", steps)
    return run


def missions():
    """Each command starts from the caches that those above it have left."""
    columns = {}
    for name, (mission, steps, episodes) in MISSIONS.items():
        run = SCRATCH / name.strip(":")
        caches = dict.fromkeys(("NUMBA_CACHE_DIR", "XDG_CACHE_HOME"), f"{run}-cache")
        train = ("train", *mission.split(), "--no-pictures", "--overwrite", "--out", run, "--steps")
        tracks = ("evaluate", run, "--trajectories", f"{OUT}.csv", "--episodes")
        report = ("report", run, "--out", f"{OUT}.html")
        commands = {
            "`train`, cold": (*train, steps),
            "`train`": (*train, steps),
            "`train`, 10×": (*train, 10 * steps),
            "`resume`, to draw the pictures": ("resume", run),
            "`evaluate`": ("evaluate", run, "--episodes", episodes),
            "`evaluate`, 10×": ("evaluate", run, "--episodes", 10 * episodes),
            "`--trajectories`, 10 episodes": (*tracks, 10),
            "`--trajectories`, 100": (*tracks, 100),
            "`replay`, GIF": ("replay", run, "--out", f"{OUT}.gif"),
            "`replay`, MP4": ("replay", run, "--out", f"{OUT}.mp4"),
            "`replay`, page": ("replay", run, "--out", f"{OUT}.html"),
            "`report`, cold": report,
            "`report`": report,
            "`export`, C": ("export", run, "--out", OUT),
            "`export`, ONNX": ("export", run, "--out", f"{OUT}.onnx"),
        }
        columns[name] = [
            "" if (name, arguments[0]) == ("frames", "export") else cost(*arguments, **caches)
            for arguments in commands.values()
        ]
        print(name, *columns[name], sep=" | ", file=sys.stderr)
    table(["Seconds (MB)", *columns], zip(commands, *columns.values(), strict=True))


def _thrust_log(rows):
    times_s, path = np.linspace(0, 5, rows), SCRATCH / f"{rows}.csv"
    curve = np.column_stack([times_s, 900 * np.sin(times_s * np.pi / 5)])
    np.savetxt(path, curve, "%.6f", ";", header="time (s);thrust (N)", comments="")
    return path


def others():
    brief = ("lander", "--steps", 200_000, "--no-pictures", "--overwrite", "--out")
    optimum = ("evaluate", run_of("orbit"), "--pilot", "zem-zev", "--optimum", "--episodes")
    jobs = {
        "`motor`, rows": (20_000, lambda rows: ("motor", _thrust_log(rows))),
        "`evaluate --optimum`, episodes": (1000, lambda count: (*optimum, count)),
        "`predict`, episodes": (
            100,
            lambda count: ("predict", run_of("frames"), "--episodes", count),
        ),
        "`sweep`, seeds": (4, lambda n: ("sweep", *brief, SCRATCH / f"sweep{n}", "--seeds", n)),
        "`report`, runs": (4, lambda n: ("report", SCRATCH / f"sweep{n}", "--out", f"{OUT}.html")),
        "`tune`, trials": (4, lambda n: ("tune", *brief, SCRATCH / f"tune{n}", "--trials", n)),
    }
    rows = []
    for name, (size, command) in jobs.items():
        cost(*command(size))  # warms the caches
        rows.append((name, f"{size:,}", cost(*command(size)), cost(*command(10 * size))))
    table(["Seconds (MB)", "Size", "That size", "Ten times that"], rows)


def _best_s(function, *arguments, **options):
    tries, started_s = [], time.perf_counter()
    while len(tries) < 3 or time.perf_counter() < started_s + 0.3:
        before_s = time.perf_counter()
        function(*arguments, **options)
        tries.append(time.perf_counter() - before_s)
    return min(tries)


def _functions_of(name):
    run, preset = run_of(name), MISSIONS[name][0].split()[0]
    policy, episodes = perilune.load_policy(run), MISSIONS[name][2]
    batch, space = 100 if name == "frames" else 5000, policy.observation_space
    rows = np.array([space.sample() for _ in range(batch)])
    known = preset.removeprefix("gym:") if name == "gym:" else environment_id(preset)

    def each_us(count):
        """Over three calls, since a policy on frames decides in only one of them."""
        given, fresh = np.resize(rows, (count, *space.shape)), perilune.load_policy(run)
        return 1e6 * _best_s(lambda: [fresh(given) for _ in range(3)]) / (3 * count)

    return {
        "`load_policy`, ms": 1e3 * _best_s(perilune.load_policy, run),
        "A policy on one observation, µs": each_us(1),
        "On a batch, µs each": each_us(batch),
        "On 10× that, µs each": each_us(10 * batch),
        "`evaluate`, ms": 1e3 * _best_s(perilune.evaluate, run, episodes=episodes),
        "`replay`, PNG, ms": 1e3 * _best_s(perilune.replay, run, f"{OUT}.png"),
        "`export`, C, ms": None if name == "frames" else 1e3 * _best_s(perilune.export, run, OUT),
        "`gymnasium.make`, ms": 1e3 * _best_s(gymnasium.make, known),
        "Its `step`, µs": 1e6 / harness.single_steps_per_s(known, 10_000),
        "`make_vec`, 300 slots, µs each": 1e6 / harness.vector_steps_per_s(known, 300, 90_000),
        "3,000 slots, µs each": 1e6 / harness.vector_steps_per_s(known, 3000, 300_000),
    }


def functions():
    """In a process that has started, and has compiled."""
    columns = [_functions_of(name) for name in MISSIONS]
    rows = [
        (key, *("" if one[key] is None else f"{float(f'{one[key]:.2g}'):g}" for one in columns))
        for key in columns[0]
    ]
    table(["From Python", *MISSIONS], rows)


def start_up():
    (SCRATCH / "motor.csv").write_text("time_s,thrust_n\n0,0\n0.1,400\n1.5,0\n")
    refusal = "import sys; from perilune.cli.main import main; sys.exit(main(sys.argv[1:]) != 1)"
    commands = {
        "import jax": ("-c", "import jax"),
        "perilune --help": ("-m", "perilune", "--help"),
        "perilune list": ("-m", "perilune", "list"),
        "perilune motor motor.csv": ("-m", "perilune", "motor", Path(SCRATCH, "motor.csv")),
    }
    refused = [
        f"{one} --learner.slot 1" for one in ("lander", "rocket", "herding", "lander-pixels")
    ]
    for words in (*refused, "lander --learner.slots 1000000000", "herding --learner.slots 1000000"):
        commands[f"refusing perilune train {words}"] = ("-c", refusal, "train", *words.split())
    rows = [
        (name, f"{min(timed(*arguments).seconds for _ in range(7)):.2f} s")
        for name, arguments in commands.items()
    ]
    table(["Command", "Best of 7"], rows)


if __name__ == "__main__":
    harness.main(__doc__, missions, others, functions, start_up)
