"""A scene for a mission that has none of its own: some of its fields against time."""

import numpy as np

from perilune.sim.records import Array
from perilune.sim.shapes import Label, Line, Scene, Shape

TRACE_PX, WIDTH_PX, TOP_PX = 90, 560, 36
NIGHT, TRACE, CAPTION = (8, 10, 24), (90, 200, 250), (160, 168, 200)


def traces(columns: dict[str, Array], moment: int) -> Scene:
    shapes: list[Shape] = []
    for row, name in enumerate(reversed(columns)):
        values = columns[name].astype(float)
        across = np.linspace(10, WIDTH_PX - 10, len(values))
        up = row * TRACE_PX + 8 + (values - values.min()) / (np.ptp(values) or 1) * (TRACE_PX - 32)
        shapes.append(Line(np.column_stack([across, up])[: moment + 1], TRACE, 1.5))
        shapes.append(
            Label((10, (row + 1) * TRACE_PX - 4), f"{name} {values[moment]:.4g}", CAPTION)
        )
    size_px = (WIDTH_PX, TRACE_PX * len(columns) + TOP_PX)
    return Scene((0, 0), size_px, size_px, NIGHT, shapes)
