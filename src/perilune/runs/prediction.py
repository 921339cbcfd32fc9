"""A run's world model, tried on episodes that it never trained on."""

import contextlib
from collections.abc import Callable
from pathlib import Path

from perilune.core.errors import InputError, check_count
from perilune.learners.world_model.model import WorldModel
from perilune.learners.world_model.policy import FramePolicy
from perilune.learners.world_model.scoring import Scorer, Scores, random_episodes
from perilune.runs.episodes import check_episodes
from perilune.runs.run import Run, load_policy
from perilune.runs.runtime import one_blas_thread

MAX_EPISODES = 20_000  # whose frames take about 1 GB
SLOTS = 50


def load_model(path: Path) -> WorldModel:
    policy = load_policy(path)
    if not isinstance(policy, FramePolicy):
        raise InputError(f"{path} has no world model. For one, run: perilune train lander-frames")
    if not policy.model.can_predict:
        raise InputError(f"{path}: its model is not fitted yet. Go on with: perilune resume RUN")
    return policy.model


def predict(run: Run, episodes: int, seed: int, render: Callable[[Scorer], None] | None) -> Scores:
    scenario, model = run.config.scenario, load_model(run.path)
    check_count("episodes", episodes, MAX_EPISODES)
    check_episodes(episodes, seed)
    simulator = scenario.simulator(min(episodes, SLOTS), resets=False)
    with contextlib.closing(simulator), one_blas_thread():
        seen = random_episodes(simulator, episodes, seed, model.action_repeat)
        scorer = Scorer(model, seen, scenario.camera.tint if scenario.camera else None, seed)
        if render:
            render(scorer)
        return scorer.scores()
