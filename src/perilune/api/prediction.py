"""A run's world model: loaded, or tried on episodes that it never trained on."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING

from perilune.api.arguments import PathLike, as_path
from perilune.api.training import load_policy
from perilune.core.errors import InputError, check_count
from perilune.core.outputs import check_outputs

if TYPE_CHECKING:
    from perilune.learners.world_model.model import WorldModel
    from perilune.learners.world_model.scoring import Scores

MAX_EPISODES = 20_000  # whose frames take about 1 GB


def load_model(run: PathLike) -> WorldModel:
    """The world model of a run, or of a `policy.safetensors`. It needs only NumPy."""
    from perilune.learners.world_model.policy import FramePolicy

    policy = load_policy(run)
    if not isinstance(policy, FramePolicy):
        raise InputError(f"{run} has no world model. For one, run: perilune train lander-frames")
    if not policy.model.can_predict:
        raise InputError(f"{run}: its model is not fitted yet. Go on with: perilune resume RUN")
    return policy.model


def predict(
    run: PathLike,
    *,
    out: PathLike | None = None,
    episodes: int | None = None,
    seed: int = 0,
    overwrite: bool = False,
) -> Scores:
    """Score a run's world model on episodes of random actions. Episode k has `seed + k`.

    `out` names a PNG for a sheet of pictures. A film goes beside it, with the suffix `.gif`.
    """
    from perilune.learners.world_model.scoring import Scorer, random_episodes
    from perilune.runs.episodes import check_episodes
    from perilune.runs.run import PREDICTION_SHEET, Run
    from perilune.runs.runtime import one_blas_thread

    if out is not None and as_path(out).suffix.lower() != ".png":
        raise InputError(f"{out}: the name of the sheet of pictures must end in .png.")
    if out is not None and as_path(out).resolve() != as_path(run).resolve() / PREDICTION_SHEET:
        check_outputs(as_path(out), as_path(out).with_suffix(".gif"), overwrite=overwrite)
    scenario, model = Run(run).config.scenario, load_model(run)
    episodes = scenario.verdict_episodes // 2 if episodes is None else episodes
    check_count("episodes", episodes, MAX_EPISODES)
    check_episodes(episodes, seed)
    camera = scenario.camera
    simulator = scenario.simulator(min(episodes, 50), resets=False)
    with contextlib.closing(simulator), one_blas_thread():
        seen = random_episodes(simulator, episodes, seed, model.action_repeat)
        trial = Scorer(model, seen, camera.tint if camera else None, seed)
        if out is not None:
            from perilune.reports.predictions import write_predictions

            write_predictions(as_path(out), trial)
        return trial.scores()
