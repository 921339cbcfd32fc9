"""One flight, as a film or as a picture of its path."""

from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from perilune.core import files
from perilune.core.errors import InputError
from perilune.core.mission import Mission
from perilune.drawing.raster import paint
from perilune.experiment.flights import Flight
from perilune.outputs import video

SUFFIXES = (".gif", ".mp4", ".png")


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: a replay's name must end in {', '.join(SUFFIXES)}.")


def write_replay(path: Path, mission: Mission, flight: Flight, seed: int) -> None:
    times_s = mission.columns(flight.states, mission.values)["time_s"]
    ending = flight.outcome.replace("_", " ")

    def frames() -> Iterator[Image.Image]:
        moments, speed = video.timetable(times_s)
        for moment in moments:
            text = f"seed {seed}   {times_s[moment]:.1f} s" + (f"   {speed}x speed" * (speed > 1))
            text += f"   {ending}" * int(moment == moments[-1])
            yield video.captioned(paint(mission.scene(flight.states[moment], mission.values)), text)

    match path.suffix.lower():
        case ".gif":
            video.write_gif(path, frames())
        case ".mp4":
            video.write_mp4(path, frames())
        case _:
            image = paint(mission.path_scene(flight.states, mission.values), zoom=2)
            with files.replacing(path) as partial:
                video.captioned(image, f"seed {seed}   {times_s[-1]:.1f} s   {ending}").save(
                    partial, "PNG"
                )
