"""The same commands on a GPU and on its machine's CPU. It needs the cuda extra, and no peer."""

import harness
from harness import FRESH_SEED, each, table

import perilune
from perilune.runs.run import Run

BRIEF = [f"--learner.{part}_updates=2" for part in ("autoencoder", "pose", "predictor")]


def _steps_per_s(run):
    """Once it has compiled, and without the validation that ends it."""
    rows = Run(run).metrics
    first, last = rows[2], rows[-2]
    return (last["step"] - first["step"]) / (last["seconds"] - first["seconds"])


def ppo():
    rows = []
    for mission, device, seeds, *options in [
        ("lander", "cpu", 1),
        ("lander", "gpu", 1),
        ("lander-large", "gpu", 3),
        ("lander-large", "cpu", 1, "--steps", 6_000_000),
    ]:
        options = ("--device", device, "--no-pictures", *options)
        runs, took = harness.train_seeds(mission, seeds, *options)
        verdicts = (
            perilune.evaluate(run, seed=FRESH_SEED, simulator="gymnasium", episodes=100)
            for run in runs
        )
        rows.append(
            (
                f"`{mission}`",
                device,
                f"{Run(runs[0]).metrics[-1]['step'] / 1e6:.0f} M",
                each((_steps_per_s(run) / 1e6 for run in runs), ".2f"),
                each((one.seconds for one in took), ".1f"),
                each(verdict.return_mean for verdict in verdicts),
            )
        )
    table(["Mission", "Device", "Steps", "M steps/s", "Command, s", "Box2D score"], rows)


def world_model():
    rows = []
    for device in ("cpu", "gpu"):
        options = ("--device", device, "--no-pictures")
        harness.train("lander-frames", 0, *options, *BRIEF)  # warms the caches
        run, took = harness.train("lander-frames", 0, *options)
        errors = perilune.predict(run, seed=FRESH_SEED, episodes=100).centre_error_px.values()
        fit_s = Run(run).metrics[-1]["seconds"]
        rows.append(
            (
                device,
                f"{fit_s:.1f}",
                f"{took.seconds:.1f}",
                each((e["model"] for e in errors), ".3g"),
            )
        )
    table(["`lander-frames` on", "Training, s", "Command, s", "Centre error, px"], rows)


if __name__ == "__main__":
    harness.main(__doc__, ppo, world_model)
