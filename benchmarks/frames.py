"""Frames: the rasteriser, the world model's predictions, and landing from pictures alone."""

import itertools
import json
import time

import gymnasium
import numpy as np
from harness import (
    FRESH_SEED,
    SCRATCH,
    duration,
    each,
    in_threads,
    main,
    peak_megabytes,
    single_steps_per_s,
    table,
    timed,
    train,
    vector_steps_per_s,
)
from PIL import Image

from perilune.runs.run import Run

SEEDS = 3
PREDICTED_EPISODES = 1000
PIXELS = "perilune/LanderPixels-v0"


def gymnasium_frames_per_s(frames=2000):
    """Step, render, crop and resize, with Pillow's quickest filter that antialiases."""
    env = gymnasium.make("LunarLander-v3", render_mode="rgb_array")
    env.reset(seed=0)
    env.render()
    started = time.perf_counter()
    for action in np.random.default_rng(0).integers(4, size=frames):
        if any(env.step(action)[2:4]):
            env.reset()
        Image.fromarray(env.render()).resize((64, 64), Image.Resampling.BOX, (100, 0, 500, 400))
    return frames / (time.perf_counter() - started)


def drawing():
    peer = gymnasium_frames_per_s()
    rates = {
        "Gymnasium's lander, rendered and resized": peer,
        "`LanderPixels-v0`, 64 at once": vector_steps_per_s(PIXELS, 64, 500_000),
        "`LanderPixels-v0`, one": single_steps_per_s(PIXELS, 50_000),
    }
    rows = [(name, f"{rate:,.0f}", f"{rate / peer:.0f}") for name, rate in rates.items()]
    table(("Steps with a frame", "A second", "Ratio"), rows)


def _json(*arguments):
    return json.loads(timed("-m", "perilune", *arguments, "--seed", FRESH_SEED, "--json").output)


def _predictions(trials):
    """`trials` holds a name, the seeds and the options of each row."""
    runs = [
        (f"{name}, seed {seed}", *train("lander-frames", seed, "--no-pictures", *options))
        for name, seeds, options in trials
        for seed in range(seeds)
    ]
    scores = in_threads(
        lambda run: _json("predict", run[1], "--episodes", PREDICTED_EPISODES), runs
    )

    def errors(score, predictor):
        return each((row[predictor] for row in score["centre_error_px"].values()), ".3g")

    rows = [
        (
            name,
            duration(took.seconds),
            f"{score['reconstruction_mse']:.2g}",
            errors(score, "model"),
            errors(score, "shuffled_actions"),
            f"{score['lost_share']['50']:.0%}",
            each((score["region_coverage"][horizon] for horizon in ("10", "50")), ".0%"),
        )
        for (name, _, took), score in zip(runs, scores, strict=True)
    ]
    rows += [
        (name.replace("_", " ").capitalize(), "", "", errors(scores[0], name), "", "", "")
        for name in ("repeat", "constant_velocity")
    ]
    header = "Centre error at 1, 10 and 50 steps, px", "With shuffled actions", "Lost at 50"
    table(("Model", "Training", "Reconstruction", *header, "In the 90% region at 10, 50"), rows)


def prediction():
    train("lander-frames", 0, "--episodes", 1, "--no-pictures")  # warms the caches
    _predictions([("50 episodes", SEEDS, ())])


def more_episodes():
    _predictions([("1,000 episodes", 1, ("--episodes", 1000))])


def general_form():
    _predictions([("General form, 50 episodes", 1, ("--learner.form", "general"))])


def _landings(mission, seeds, *options):
    """Each run's own verdict, whose episodes were used neither to train nor to pick a policy."""
    trained = [train(mission, seed, "--no-pictures", *options) for seed in range(seeds)]
    verdicts = [vars(Run(run).verdict) for run, _ in trained]
    returns = [verdict["return_mean"] for verdict in verdicts]
    rows = [
        (
            seed,
            f"{Run(run).metrics[-1]['step']:,}",
            duration(took.seconds),
            f"{verdict['return_mean']:.1f}",
            "" if verdict["success_rate"] is None else f"{verdict['success_rate']:.1%}",
        )
        for seed, (run, took), verdict in zip(itertools.count(), trained, verdicts)
    ]
    summary = "Mean and worst", "", "", each((np.mean(returns), min(returns)), ".1f"), ""
    table((f"`{mission}`, seed", "Real steps", "Training", "Return", "Landed"), [*rows, summary])


def landing():
    _landings("lander-pixels", SEEDS)


def gymnasium_landing():
    _landings("gym:LunarLander-v3", 1, "--learner", "world-model")


def memory():
    """The fits are cut short, since their length does not change the peak."""
    brief = [f"--learner.{part}_updates=1" for part in ("autoencoder", "pose", "predictor")]
    rows = []
    for episodes in (50, 500, 1000):
        out = SCRATCH / f"memory-{episodes}"
        command = "-m", "perilune", "train", "lander-frames", "--episodes", episodes, "--out", out
        megabytes = peak_megabytes(*command, *brief, "--no-pictures")
        rows.append((f"{episodes:,}", f"{Run(out).metrics[-1]['step']:,}", f"{megabytes:,.0f}"))
    table(("Episodes", "Frames kept", "Peak memory, MB"), rows)


if __name__ == "__main__":
    sections = drawing, prediction, more_episodes, general_form, landing, gymnasium_landing, memory
    main(__doc__, *sections)
