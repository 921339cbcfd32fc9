"""A Monte Carlo over a cluster. An episode depends on its seed alone, so the parts add up."""

import functools
import tempfile
from pathlib import Path

from perilune.learners.base import LearnerSettings
from perilune.runs.config import RunConfig, configure
from perilune.runs.episodes import Episodes, monte_carlo
from perilune.runs.fliers import Flier, Pilot, flier_in
from perilune.runs.jobs import check_importable, with_environment
from perilune.runs.run import CONFIG, Run
from perilune.runs.workers import Job, Tell, hire

PARTS_PER_WORKER = 4  # so that a slow node holds up little
MAX_PART_EPISODES = 100_000  # what comes back must fit in a small object store
WORLD = "world.toml"


def fly_on_cluster(
    address: str, flier: Flier, episodes: int, seed: int, *, reference: bool
) -> Episodes:
    """The workers get a folder with the world's settings and, if there is one, the run."""
    scenario, run = flier.scenario, flier.run
    check_importable(scenario.kind)
    with tempfile.TemporaryDirectory(prefix="perilune-") as scratch, hire(None, address) as workers:
        folder = Path(scratch)
        RunConfig("world", 0, scenario, LearnerSettings(name="ppo", steps=1)).write(folder / WORLD)
        if run:
            run.copy_controller(folder)
        size = min(-(-episodes // (PARTS_PER_WORKER * workers.count)), MAX_PART_EPISODES)
        works = (
            functools.partial(_fly, flier.pilot, reference, min(size, episodes - at), seed + at)
            for at in range(0, episodes, size)
        )
        asked = [workers.submit(Job(with_environment(scenario, work), folder)) for work in works]
        return Episodes.joined([future.result() for future in asked])


def _fly(
    pilot: Pilot, reference: bool, episodes: int, seed: int, folder: Path, _: Tell
) -> Episodes:
    run = Run(folder) if (folder / CONFIG).exists() else None
    flier = flier_in(configure(folder / WORLD, {}, is_run=True).scenario, run, pilot)
    return monte_carlo(flier.scenario, flier.controller, episodes, seed, reference=reference)
