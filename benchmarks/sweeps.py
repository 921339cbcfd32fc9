"""Sweeps: against runs in a row, and on a Ray cluster against this machine's own workers."""

import os
import sys
import tempfile
from pathlib import Path

from harness import SCRATCH, duration, main, table, timed, train_seeds

STEPS = ("--steps", os.environ["STEPS"]) if "STEPS" in os.environ else ()  # for a quick check


def sweep(seeds, *options, **environment):
    """The runs' folders, and what the whole command took, its report included."""
    out = tempfile.mkdtemp(dir=SCRATCH)
    command = ("-m", "perilune", "sweep", "lander", "--seeds", seeds, "--out", out, *options)
    seconds = timed(*command, **environment).seconds
    return [Path(out, f"seed-{seed}") for seed in range(seeds)], seconds


def equal(runs, others):
    """How many have the same policy, byte for byte."""
    ours, theirs = (
        [Path(run, "policy.safetensors").read_bytes() for run in side] for side in (runs, others)
    )
    return f"{sum(map(bytes.__eq__, ours, theirs))} of {len(ours)}"


def in_a_row():
    sweep(2, "--steps", 1)  # warms the caches
    rows = []
    for label, options in (
        ("With pictures", STEPS),
        ("`--no-pictures`", (*STEPS, "--no-pictures")),
    ):
        singles, commands = train_seeds("lander", 4, *options)
        singles_s = sum(command.seconds for command in commands)
        runs, sweep_s = sweep(4, *options)
        times = duration(singles_s), duration(sweep_s), f"{singles_s / sweep_s:.2f}×"
        rows.append((label, *times, equal(runs, singles)))
    table(("Lander, 4 seeds", "`train`, in a row", "`sweep`", "Speed-up", "Same policy"), rows)


def on_ray():
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    from ray_cluster import ENVIRONMENT, ray_cluster

    sweep(2, "--steps", 1)
    local, local_s = sweep(8, *STEPS, "--workers", 2)
    with ray_cluster() as cluster:
        remote, remote_s = sweep(8, *STEPS, "--ray", cluster.address, **ENVIRONMENT)
    times = duration(local_s), duration(remote_s), f"{remote_s / local_s - 1:+.0%}"
    header = ("Two local workers", "Two Ray nodes of one core", "Difference", "Same policy")
    table(("Lander", *header), [("8 seeds", *times, equal(local, remote))])


if __name__ == "__main__":
    main(__doc__, in_a_row, on_ray)
