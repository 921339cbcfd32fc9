"""A picture of the heuristic's value over the arena."""

import math
import os
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from perilune.core import files
from perilune.core.errors import InputError
from perilune.core.outputs import PNG_TEXT, check_outputs
from perilune.missions.herding import heuristic
from perilune.missions.herding.records import HALF_SIDE_M

CELLS = 80  # along each side


def write_value_map(
    out: str | os.PathLike[str], heading_deg: float, time_s: float, *, overwrite: bool = False
) -> None:
    """A PNG of V for a robot of this heading at this time, and of what a tap would gain."""
    if Path(out).suffix.lower() != ".png":
        raise InputError(f"{out}: the name of a value map must end in .png.")
    if not math.isfinite(heading_deg + time_s):
        raise InputError("The heading and the time must be finite numbers.")
    check_outputs(path := Path(out).expanduser(), overwrite=overwrite)
    middles_m = ((np.arange(CELLS) + 0.5) * 2 / CELLS - 1) * HALF_SIDE_M
    grid = (*np.meshgrid(middles_m, middles_m), math.radians(heading_deg), time_s)
    values, gains = np.vectorize(heuristic.value)(*grid), np.vectorize(heuristic.gain)(*grid)
    most = np.percentile(abs(gains), 95)  # the edges' jumps would wash out the rest

    figure = Figure(figsize=(10, 4.4), dpi=100, layout="constrained")
    figure.suptitle(f"A robot heading {heading_deg:g}° from +x, at {time_s:g} s")
    panels = [
        ("Value", values, "viridis", (None, None)),
        ("Gain from one tap", gains, "RdBu", (-most, most)),
    ]
    for axes, (title, shown, colours, limits) in zip(figure.subplots(1, 2), panels, strict=True):
        image = axes.pcolormesh(middles_m, middles_m, shown, cmap=colours, clim=limits)
        axes.axhline(HALF_SIDE_M, color="#1a9c55", linewidth=5)
        axes.set(title=title, xlabel="x_m", ylabel="y_m", aspect="equal")
        figure.colorbar(image)
    with files.replacing(path) as file:
        figure.savefig(file, format="png", metadata=PNG_TEXT)
