"""Exported policies: how closely they act as the loaded ones do, and how large they are."""

import sys
from pathlib import Path

import numpy as np
from harness import FRESH_SEED, SCRATCH, each, in_threads, main, table, train

import perilune
from perilune.runs.episodes import fly
from perilune.runs.run import Run

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from exported import CORTEX_M4, CROSS_COMPILER, Compiled, Onnx, build_for_cortex_m4, fly_on_board
from exported import run as run_program

EPISODES, LONG_EPISODES, ON_BOARD_EPISODES = 100, 5, 20
# Each with its preset's budget, but for herding, where a short run serves as well.
MISSIONS = {
    "lander": (),
    "lander-continuous": (),
    "spaceship-flyby": (),
    "herding": ("--steps", 50_000),
    "rocket": (),
    "apollo-ascent": (),
    "mars-descent": (),
    "air-brakes": (),
}


def compare(run, act):
    """The export flies: its decisions, and how far they are from the loaded policy's."""
    policy, gaps = run.policy, []

    def beside(observations):
        wanted = policy.actions(observations)
        actions = act(observations).reshape(wanted.shape)
        gaps.append(np.abs(actions - wanted).reshape(len(wanted), -1).max(axis=1))
        return actions

    episodes = LONG_EPISODES if run.config.name == "herding" else EPISODES
    fly(run.config.scenario.simulator(episodes, resets=False), beside, episodes, FRESH_SEED)
    gaps = np.concatenate(gaps)
    if gaps.dtype.kind == "i":
        return f"{np.count_nonzero(gaps)} of {len(gaps):,} choices"
    return f"{gaps.max():.1e} in {len(gaps):,} decisions"


def sizes_kb(files):
    """On a Cortex-M4: policy.c alone, and with what it needs of libm."""
    compiled = files[1].with_suffix(".o")
    run_program(CROSS_COMPILER, *CORTEX_M4, "-c", files[1], "-o", compiled)
    alone = int(run_program("arm-none-eabi-size", compiled).splitlines()[1].split()[0])
    return [each([size / 1000], ".1f") for size in (alone, build_for_cortex_m4(files)[1])]


def exports():
    runs = in_threads(
        lambda name: Run(train(name, 0, "--no-pictures", *MISSIONS[name])[0]), MISSIONS
    )
    policies, on_board = [], []
    for name, run in zip(MISSIONS, runs, strict=True):
        files = perilune.export(run, SCRATCH / name / "policy")
        program, model = Compiled(files), Onnx(perilune.export(run, SCRATCH / f"{name}.onnx"))
        policies.append([f"`{name}`", compare(run, program), compare(run, model), *sizes_kb(files)])
        if run.config.scenario.mission.onboard:
            verdict, worst = fly_on_board(run, program, ON_BOARD_EPISODES, FRESH_SEED)
            loaded = perilune.evaluate(run, episodes=ON_BOARD_EPISODES, seed=FRESH_SEED)
            rates = (f"{flown.success_rate:.0%}" for flown in (verdict, loaded))
            on_board.append([f"`{name}`", *rates, f"{worst:.1e}", program.call("self_test")])
    print("Training seed 0. A rocket's size includes its on-board code.\n")
    table(["Policy", "C differs by", "ONNX differs by", "Cortex-M4, kB", "With libm, kB"], policies)
    print(f"From the sensors alone, in single precision; {ON_BOARD_EPISODES} episodes.\n")
    header = ["Policy", "C succeeds", "Python succeeds", "Actions differ by", "Test vectors wrong"]
    table(header, on_board)


if __name__ == "__main__":
    main(__doc__, exports)
