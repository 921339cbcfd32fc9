"""What a world model sees and predicts, as a sheet of pictures and a film."""

import io
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from perilune.core import files
from perilune.core.notices import log
from perilune.core.outputs import PNG_TEXT
from perilune.learners.world_model.recording import random_actions
from perilune.learners.world_model.scoring import Scorer
from perilune.reports import video
from perilune.reports.png import PALETTE
from perilune.sim.drawing.frames import SIDE_PX
from perilune.sim.records import Array

COLUMNS, FUTURES, ZOOM = 6, 40, 4
ROWS = (
    "frames of other\nepisodes",
    "their\nreconstructions",
    "their codes",
    "true frames",
    "predicted from\nthe frames before",
    "predicted from\nstep 0 and\nthe actions",
    f"{FUTURES} futures,\nactions known",
    f"{FUTURES} futures,\nactions unknown",
)


class Prediction(NamedTuple):
    """One window. Time runs along the first axis, from the first predicted step."""

    truth: Array
    likeliest: Array
    planned: Array  # the codes of sampled futures
    unplanned: Array


def write_predictions(path: Path, scorer: Scorer) -> None:
    """Of the first window that is scored, so not a picked one. The film goes beside the sheet."""
    if not len(aheads := scorer.reachable()):
        log.warning("No pictures: in no episode does a moving object stay in view long enough.")
        return
    model, ahead, rng = scorer.model, int(aheads[-1]), np.random.default_rng(scorer.seed)
    now = scorer.windows(ahead)[:1]
    actions = scorer.actions(now, ahead)
    planned, unplanned = (np.repeat(actions, FUTURES, axis=2) for _ in range(2))
    guesses = random_actions(model.action_space, rng, ahead * FUTURES)
    unplanned[:, -ahead:] = guesses.reshape(-1, ahead, FUTURES)
    prediction = Prediction(
        scorer.seen.frames(now + 1 + np.arange(ahead)),
        model.decode(scorer.roll(now, actions)[:, 0]),
        scorer.roll(now, planned, rng),
        scorer.roll(now, unplanned, rng),
    )

    def film_frame(step: int) -> Image.Image:
        futures = _overlaid(scorer, now, prediction.unplanned[step])
        row = np.hstack([prediction.truth[step], prediction.likeliest[step], futures])
        image = Image.fromarray(row.repeat(ZOOM, axis=0).repeat(ZOOM, axis=1))
        panels = [image.crop((x, 0, x + image.height, image.height)) for x in lefts]
        captions = f"true, step {(step + 1) * model.action_repeat}", "predicted", "actions unknown"
        for left, panel, caption in zip(lefts, panels, captions, strict=True):
            image.paste(video.captioned(panel, caption), (left, 0))
        return image

    lefts = range(0, 3 * ZOOM * SIDE_PX, ZOOM * SIDE_PX)
    film = video.gif(lambda steps: map(film_frame, steps), np.ones(ahead, int))
    files.write_together({path: _sheet(scorer, now, prediction), path.with_suffix(".gif"): film})


def _overlaid(scorer: Scorer, now: Array, codes: Array) -> Array:
    """Each future shows faintly, and where many agree, clearly."""
    frames = scorer.model.decode(codes).astype(float)
    gaps = np.abs(frames - scorer.seen.backdrops_of(now)).sum(axis=-1, keepdims=True)
    boldest = np.take_along_axis(frames, gaps.argmax(axis=0)[None], axis=0)[0]
    return (0.4 * boldest + 0.6 * frames.mean(axis=0)).astype(np.uint8)


def _sheet(scorer: Scorer, now: Array, prediction: Prediction) -> bytes:
    model, seen = scorer.model, scorer.seen
    figure = Figure(figsize=(1.45 * COLUMNS + 1.4, 1.55 * len(ROWS)), dpi=100)
    figure.subplots_adjust(0.14, 0.01, 0.99, 0.99, wspace=0.04, hspace=0.16)
    grid = figure.subplots(len(ROWS), COLUMNS)

    in_view = np.flatnonzero(np.isfinite(scorer.centres_px[:, 0]))
    frames = seen.frames(in_view[np.linspace(0, len(in_view), COLUMNS + 2).astype(int)[1:-1]])
    codes = model.encode(frames)
    steps = np.maximum(np.linspace(0, len(prediction.truth), COLUMNS).round().astype(int), 1) - 1
    nexts = model.decode(scorer.roll(now + steps, scorer.actions(now + steps, 1))[0])
    for column, step in enumerate(steps):
        frame, copy, code, truth, near, far, *samples = grid[:, column]
        _show(frame, frames[column])
        _show(copy, model.decode(codes[column]))
        code.bar(range(codes.shape[1]), codes[column], width=1, color=PALETTE["c0"])
        code.set(xticks=[], yticks=[], ylim=(-1.2, 1.2))
        truth.set_title(f"step {(step + 1) * model.action_repeat}", fontsize=9, pad=3)
        centre_px = scorer.centres_px[now[0] + step + 1]
        _show(truth, prediction.truth[step])
        _show(near, nexts[column], centre_px)
        _show(far, prediction.likeliest[step], centre_px)
        for axes, futures in zip(samples, (prediction.planned, prediction.unplanned), strict=True):
            _show(axes, _overlaid(scorer, now, futures[step]), centre_px)
            axes.plot(*scorer.located(futures[step]).T, ".", color="cyan", markersize=1.2)
    for axes, label in zip(grid[:, 0], ROWS, strict=True):
        axes.set_ylabel(label, rotation=0, ha="right", va="center", fontsize=9)
    figure.text(0.005, 0.008, "+ true centre\n· a future's centre", fontsize=8)
    figure.savefig(sheet := io.BytesIO(), format="png", metadata=PNG_TEXT)
    return sheet.getvalue()


def _show(axes: Axes, frame: Array, centre_px: Array | None = None) -> None:
    axes.imshow(frame, extent=(0, SIDE_PX, SIDE_PX, 0), interpolation="nearest")
    axes.set(xticks=[], yticks=[], autoscale_on=False)
    if centre_px is not None:
        axes.plot(*centre_px, "+", color="white", markersize=5, markeredgewidth=0.8, zorder=3)
