"""A world model's scores as text for a person."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from perilune.cli.table import Rows, table
from perilune.core import shell
from perilune.reports.wording import counted

if TYPE_CHECKING:
    from perilune.learners.world_model.scoring import Scores
    from perilune.runs.run import Run


def model_rows(run: Run, scores: Scores) -> Rows:
    """In brief, for the end of a training."""
    errors = [
        f"{row['model']:.3g} px at step {scores.horizon_steps[horizon]}"
        + (f" (lost in {lost:.1%})" if (lost := scores.lost_share[horizon]) else "")
        for horizon, row in scores.centre_error_px.items()
        if row["model"] is not None
    ]
    return [
        ("Reconstruction", f"{scores.reconstruction_mse:.2g} mean square error"),
        ("Centre error", ", ".join(errors) or "no moving object stayed in view"),
        ("Baselines", shell.command("perilune", "predict", run.path)),
    ]


def prediction(scores: Scores, sheet: Path) -> str:
    def row(label: str, by_horizon: Iterable[float | None], form: str) -> list[str]:
        return [label, *("none" if value is None else format(value, form) for value in by_horizon)]

    errors = scores.centre_error_px.values()
    rows = [
        row("Steps ahead", scores.horizon_steps.values(), "d"),
        ["Error of the centre, px", *[""] * len(errors)],
        *(
            row(f"  {name.replace('_', ' ')}", (error[name] for error in errors), ".3f")
            for name in scores.centre_error_px["1"]
        ),
        row("Object lost", scores.lost_share.values(), ".0%"),
        row("90% region holds the truth", scores.region_coverage.values(), ".0%"),
    ]
    pictures = f"\n\nPictures: {sheet} {sheet.with_suffix('.gif')}" if scores.windows else ""
    return (
        f"On {counted(scores.episodes, 'fresh episode')} of random actions, "
        f"{counted(scores.windows, 'window')}\n"
        f"Reconstruction error {scores.reconstruction_mse:.2g} (mean square, colours from 0 to 1)"
        f"\n\n{table(rows, numeric=True)}{pictures}"
    )
