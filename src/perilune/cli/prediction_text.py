"""A world model's scores as text for a person."""

from __future__ import annotations

import shlex
from typing import TYPE_CHECKING

from perilune.reports.wording import counted

if TYPE_CHECKING:
    from perilune.learners.world_model.scoring import Scores
    from perilune.runs.run import Run

LABEL_WIDTH, COLUMN_WIDTH = 30, 9


def model_rows(run: Run, scores: Scores) -> list[tuple[str, str]]:
    """In place of a verdict, for a run that trained no policy."""
    errors = [
        f"{row['model']:.3g} px at step {scores.horizon_steps[horizon]}"
        + (f" (lost in {lost:.1%})" if (lost := scores.lost_share[horizon]) else "")
        for horizon, row in scores.centre_error_px.items()
        if row["model"] is not None
    ]
    return [
        ("Reconstruction", f"{scores.reconstruction_mse:.2g} mean square error"),
        ("Centre error", ", ".join(errors) or "no moving object stayed in view"),
        ("Baselines", f"perilune predict {shlex.quote(str(run.path))}"),
    ]


def prediction(scores: Scores) -> str:
    def line(label: str, by_horizon: dict[str, float | None], form: str) -> str:
        cells = ("none" if value is None else format(value, form) for value in by_horizon.values())
        return label.ljust(LABEL_WIDTH) + "".join(cell.rjust(COLUMN_WIDTH) for cell in cells)

    errors = scores.centre_error_px
    lines = [
        f"On {counted(scores.episodes, 'fresh episode')} of random actions, "
        + counted(scores.windows, "window"),
        f"Reconstruction error {scores.reconstruction_mse:.2g} (mean square, colours from 0 to 1)",
        "",
        line("Steps ahead", dict(scores.horizon_steps), "d"),
        "Error of the centre, px",
        *(
            line(f"  {name.replace('_', ' ')}", {key: errors[key][name] for key in errors}, ".3f")
            for name in errors["1"]
        ),
        line("Object lost", scores.lost_share, ".0%"),
        line("90% region holds the truth", scores.region_coverage, ".0%"),
    ]
    return "\n".join(lines)
