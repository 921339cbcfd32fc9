"""One flight, as a film or as a picture of its path."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from perilune.core import files
from perilune.core.errors import InputError
from perilune.core.outputs import MARK
from perilune.reports import video
from perilune.sim.flight import Flight
from perilune.sim.records import Array
from perilune.sim.scenario import Rendering

PAGE = ".html"
SUFFIXES = (".gif", ".mp4", ".png", PAGE)


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: a replay's name must end in {', '.join(SUFFIXES)}.")


def write_replay(path: Path, flight: Flight, rendering: Rendering) -> None:
    def caption(moment: int, speed: int = 1) -> str:
        parts = [f"seed {flight.seed}", f"{rendering.times_s[moment]:.1f} s"]
        parts += [f"{speed}x speed"] if speed > 1 else []
        parts += [flight.outcome.replace("_", " ")] if moment == len(rendering.times_s) - 1 else []
        return "   ".join(parts)

    shown, speed = video.timetable(rendering.times_s)
    moments, repeats = np.unique(shown, return_counts=True)

    def frames(numbers: Array) -> Iterator[Image.Image]:
        for moment, frame in zip(moments[numbers], rendering.frames(moments[numbers]), strict=True):
            yield video.captioned(frame, caption(moment, speed))

    match path.suffix.lower():
        case ".gif":
            files.write(path, video.gif(frames, repeats))
        case ".mp4":
            files.write(path, video.mp4(frames, repeats))
        case _:
            image = video.captioned(rendering.path(), caption(len(rendering.times_s) - 1))
            text = PngInfo()
            text.add_text("Software", MARK)
            with files.replacing(path) as file:
                image.save(file, "PNG", pnginfo=text)
