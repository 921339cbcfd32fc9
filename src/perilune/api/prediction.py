"""A run's world model: loaded, or tried on episodes that it never trained on."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING

from perilune.api.arguments import PathLike, as_path
from perilune.core.errors import InputError
from perilune.core.outputs import check_outputs

if TYPE_CHECKING:
    from perilune.learners.world_model.model import WorldModel
    from perilune.learners.world_model.scoring import Scores


def load_model(run: PathLike) -> WorldModel:
    """The world model of a run, or of a `policy.safetensors`. It needs only NumPy."""
    from perilune.runs import prediction

    return prediction.load_model(as_path(run))


def predict(
    run: PathLike,
    *,
    out: PathLike | None = None,
    episodes: int | None = None,
    seed: int = 0,
    overwrite: bool = False,
) -> Scores:
    """Score a run's world model on fresh episodes of random actions, and render its predictions.

    The other arguments are as in `evaluate`.

    Args:
        run: The folder of a run of the world-model learner.
        out: A .png file for a sheet of pictures. A film goes beside it, as .gif.
        episodes: How many to record; otherwise 500, or 50 of a gym:ID.
    """
    from perilune.reports.predictions import write_predictions
    from perilune.runs import prediction
    from perilune.runs.run import PREDICTION_SHEET, Run

    opened, sheet = Run(run), None if out is None else as_path(out)
    if sheet and sheet.suffix.lower() != ".png":
        raise InputError(f"{out}: the name of the sheet of pictures must end in .png.")
    if sheet and sheet.resolve() != opened.path.resolve() / PREDICTION_SHEET:
        check_outputs(sheet, sheet.with_suffix(".gif"), overwrite=overwrite)
    episodes = opened.config.scenario.verdict_episodes // 2 if episodes is None else episodes
    render = functools.partial(write_predictions, sheet) if sheet else None
    return prediction.predict(opened, episodes, seed, render)
