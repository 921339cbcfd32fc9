"""What the benchmarks share: the yardstick, timed commands, and Markdown tables."""

import argparse
import functools
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import gymnasium

import perilune

FRESH_SEED = 1_000_000  # no run trains, validates or is tuned on episodes from here up
_scratch = tempfile.TemporaryDirectory(prefix="perilune-benchmark-")
SCRATCH = Path(_scratch.name)


class Timed(NamedTuple):
    seconds: float
    output: str


def timed(*arguments, **environment):
    """Runs Python with these arguments, start-up and exit included."""
    started = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | environment, check=True
    )
    return Timed(time.perf_counter() - started, done.stdout)


MEASURE = """
import json, resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run([sys.executable, *sys.argv[1:]], stdout=subprocess.DEVNULL, check=True)
seconds = time.perf_counter() - started
print(json.dumps([seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024]))
"""


def seconds_and_megabytes(*arguments, **environment):
    """Measured from a small process, since a child's peak starts at its parent's size."""
    return json.loads(timed("-c", MEASURE, *arguments, **environment).output)


def peak_megabytes(*arguments, **environment):
    return seconds_and_megabytes(*arguments, **environment)[1]


def train(mission, seed, *options, **environment):
    """The run's folder, and what the whole command took."""
    out = tempfile.mkdtemp(dir=SCRATCH)
    command = ("-m", "perilune", "train", mission, "--seed", seed, "--out", out, *options)
    return out, timed(*command, **environment)


def train_seeds(mission, seeds, *options):
    """As `train`, for each seed, after a short run that warms the caches."""
    train(mission, 0, *options, "--steps", 1)
    return zip(*(train(mission, seed, *options) for seed in range(seeds)), strict=True)


def peer(script, *arguments):
    """The JSON object that a peer's script prints last."""
    return json.loads(
        timed(Path(__file__).parent / "peers" / script, *arguments).output.splitlines()[-1]
    )


def in_parallel(function, jobs):
    """For scoring, which is not timed."""
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        return list(pool.map(function, jobs))


def in_threads(function, jobs):
    """For commands that are not timed: one on each core."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(function, jobs))


def score(runs, **options):
    return in_parallel(functools.partial(perilune.evaluate, seed=FRESH_SEED, **options), runs)


def single_steps_per_s(name, steps):
    env = gymnasium.make(name)
    env.reset(seed=0)
    env.action_space.seed(0)
    actions = [env.action_space.sample() for _ in range(steps)]
    env.step(actions[0])
    started = time.perf_counter()
    for action in actions:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()
    return steps / (time.perf_counter() - started)


def vector_steps_per_s(name, slots, steps, **options):
    envs = gymnasium.make_vec(name, num_envs=slots, **options)
    envs.reset(seed=0)
    envs.action_space.seed(0)
    actions = [envs.action_space.sample() for _ in range(211)]
    envs.step(actions[0])
    started = time.perf_counter()
    for index in range(steps // slots):
        envs.step(actions[index % len(actions)])
    return steps // slots * slots / (time.perf_counter() - started)


@functools.cache
def yardstick_s():
    """The time that `LunarLander-v3` needs for a million random steps, from a third as many."""
    seconds = 1e6 / single_steps_per_s("LunarLander-v3", 333_333)
    print(f"One yardstick (Y) is {seconds:.1f} s, on {os.cpu_count()} cores.\n")
    return seconds


def duration(seconds):
    return f"{seconds:.3g} s, {seconds / yardstick_s():.3f} Y"


def each(values, form=".0f"):
    return ", ".join(format(value, form) for value in values)


def table(header, rows):
    for cells in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, cells)), "|", flush=True)
    print()


def main(about, *sections):
    """Runs the sections named on the command line, or all of them."""
    named = {section.__name__: section for section in sections}
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("--only", nargs="+", choices=named, default=list(named))
    chosen = parser.parse_args().only
    yardstick_s()
    for name in chosen:
        named[name]()
