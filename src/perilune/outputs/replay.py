"""One flight, as a film or as a picture of its path."""

from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from perilune.core import files
from perilune.core.errors import InputError
from perilune.core.flight import Flight
from perilune.missions.scenario import Footage
from perilune.outputs import video

PAGE = ".html"
SUFFIXES = (".gif", ".mp4", ".png", PAGE)


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: a replay's name must end in {', '.join(SUFFIXES)}.")


def write_replay(path: Path, flight: Flight, footage: Footage) -> None:
    def caption(moment: int, speed: int = 1) -> str:
        parts = [f"seed {flight.seed}", f"{footage.times_s[moment]:.1f} s"]
        parts += [f"{speed}x speed"] if speed > 1 else []
        parts += [flight.outcome.replace("_", " ")] if moment == len(footage.times_s) - 1 else []
        return "   ".join(parts)

    def frames() -> Iterator[Image.Image]:
        moments, speed = video.timetable(footage.times_s)
        for moment, frame in zip(moments, footage.frames(moments), strict=True):
            yield video.captioned(frame, caption(moment, speed))

    match path.suffix.lower():
        case ".gif":
            video.write_gif(path, frames())
        case ".mp4":
            video.write_mp4(path, frames())
        case _:
            image = video.captioned(footage.path(), caption(len(footage.times_s) - 1))
            with files.replacing(path) as partial:
                image.save(partial, "PNG")
