"""A flight, packed for templates/player.js."""

import base64
import gzip
import io
import json
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageSequence

from perilune.core.errors import InputError
from perilune.reports import charts, video, wording
from perilune.reports.pages.figures import shown_columns
from perilune.reports.parts import optional
from perilune.sim.drawing.raster import TEXT_PX
from perilune.sim.flight import Flight
from perilune.sim.records import Array
from perilune.sim.scenario import Rendering, Scenario
from perilune.sim.shapes import Label, Line, Scene

UNITS_PER_PX = 8  # shapes are stored in whole units
FAR_PX = 1e6  # a point further off the picture than this is put here
SCENES_PER_PICTURE = 3  # a rendered picture costs this many times the room of a scene
DECIMALS = 6  # of a reading, so that rounding error reads as 0
PICTURE_PX, PICTURE_QUALITY = 480, 60


class Replay(NamedTuple):
    title: str
    about: str
    size_px: tuple[int, int] | None  # None if there is no picture
    last_frame: int
    speeds: list[float]
    speed: int  # at first
    timeline: charts.ChartSet | None
    packed: str  # JSON, in gzip, in base64


def replay_of(
    title: str, scenario: Scenario, flight: Flight, frames: int, notes: list[str]
) -> Replay:
    """At most `frames` moments are kept. The player moves shapes smoothly between them."""
    columns = scenario.columns(flight)
    film: dict[str, Any] = {}
    times_s = columns["time_s"][_spaced(len(columns["time_s"]), frames)]
    with optional("The replay has no picture.", notes):
        rendering = scenario.rendering(flight)
        kept = frames if rendering.scene else frames // SCENES_PER_PICTURE
        moments = _spaced(len(rendering.times_s), kept)
        film = (
            _shapes(rendering, moments) if rendering.scene else _pictures(rendering.frames(moments))
        )
        times_s = rendering.times_s[moments]

    shown = shown_columns(scenario, columns)
    timeline = charts.timeline(flight.actions, scenario.charted.action_names, columns, shown)
    steps = columns["time_s"].searchsorted(times_s + 1e-9, "right") - 1
    readings = {
        name: [wording.number(value) for value in columns[name][steps].round(DECIMALS).tolist()]
        for name in shown
    }
    about = f"seed {flight.seed}: {flight.outcome.replace('_', ' ')}"
    return _packed(title, about, times_s, film | {"readings": readings}, timeline)


def _spaced(count: int, most: int) -> Array:
    return np.unique(np.linspace(0, count - 1, most).round().astype(int))


def replay_of_gif(path: Path) -> Replay:
    """So that a film can be paused and scrubbed too."""
    try:
        with Image.open(path) as gif:
            frames = [frame.convert("RGB") for frame in ImageSequence.Iterator(gif)]
    except OSError:
        raise InputError(f"{path}: this file is damaged.") from None
    times_s = np.cumsum([0, *(frame.info["duration"] for frame in frames[:-1])]) / 1000
    film: dict[str, Any] = {"readings": {}, **_pictures(frames, frames[0].width)}
    return _packed(path.name, f"{len(frames)} frames", times_s, film, None)


def _packed(
    title: str, about: str, times_s: Array, film: dict[str, Any], timeline: charts.ChartSet | None
) -> Replay:
    content = json.dumps({"times": times_s.round(4).tolist(), **film}, separators=(",", ":"))
    speed = video.timetable(times_s)[1]
    return Replay(
        title=title,
        about=about,
        size_px=film.get("size"),
        last_frame=len(times_s) - 1,
        speeds=sorted({0.25, 1, *([speed / 4] * (speed > 4)), speed, 4 * speed}),
        speed=speed,
        timeline=timeline,
        packed=base64.b64encode(gzip.compress(content.encode(), 6, mtime=0)).decode(),
    )


def _shapes(rendering: Rendering, moments: Array) -> dict[str, Any]:
    """A frame has four numbers for each shape: its style, its outline or text, and its place.

    An outline is the steps from point to point, so that a shape that only moves is stored once.
    """
    assert rendering.scene and rendering.path_scene
    styles: dict[Hashable, int] = {}
    outlines: dict[Hashable, int] = {}

    def pack(scene: Scene) -> list[int]:
        (left, bottom), (right, top) = scene.lower_left, scene.upper_right
        px_per_unit = np.divide(scene.size_px, (right - left, bottom - top))
        numbers = []
        for shape in scene.shapes:
            points_px = (np.reshape(shape[0], (-1, 2)) - (left, top)) * px_per_unit
            if not (len(points_px) and np.isfinite(points_px).all()):
                continue
            points = points_px.clip(-FAR_PX, FAR_PX) * UNITS_PER_PX
            from_first = (points - points[0]).round().astype(int)
            steps = tuple((from_first[1:] - from_first[:-1]).ravel().tolist())
            outline = shape.text if isinstance(shape, Label) else steps
            width_px = float(shape.width_px) if isinstance(shape, Line) else 0
            style = (bytes(map(int, shape.colour)).hex(), width_px)
            numbers += [
                styles.setdefault(style, len(styles)),
                outlines.setdefault(outline, len(outlines)),
                *map(round, points[0].tolist()),
            ]
        return numbers

    whole = rendering.path_scene()
    return {
        "size": tuple(map(int, whole.size_px)),
        "background": bytes(whole.background).hex(),
        "unitsPerPx": UNITS_PER_PX,
        "textPx": TEXT_PX,
        "frames": [pack(rendering.scene(moment)) for moment in moments.tolist()],
        "poster": pack(whole),
        "styles": list(styles),
        "outlines": list(outlines),
    }


def _pictures(frames: Iterable[Image.Image], most_px: int = PICTURE_PX) -> dict[str, Any]:
    pictures, size_px = [], (0, 0)
    for frame in frames:
        frame.thumbnail((most_px, most_px))
        frame.save(encoded := io.BytesIO(), "WEBP", quality=PICTURE_QUALITY, method=1)
        pictures.append(data_address(encoded.getvalue(), "webp"))
        size_px = frame.size
    return {"size": size_px, "pictures": pictures}


def data_address(image: bytes, form: str) -> str:
    return f"data:image/{form};base64,{base64.b64encode(image).decode()}"
