"""Frames to a GIF or an MP4."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from perilune.core import files
from perilune.core.errors import import_extra
from perilune.core.records import Array
from perilune.drawing.raster import font

FRAME_MS = 40  # a GIF counts in hundredths of a second, so 25 frames a second is exact
HOLD_FRAMES = 25  # the last frame stays for a second
LONG_FRAMES = 400  # from here on, a GIF a third the size is worth the time that it takes
LONGEST_S = 24  # a longer flight is sped up, which also bounds the memory that a GIF takes


def timetable(times_s: Array) -> tuple[Array, int]:
    """Which moment each frame shows, the last included, and how many times too fast they play."""
    speed = max(1, math.ceil(times_s[-1] / LONGEST_S))
    shown_s = np.arange(0, times_s[-1] - 1e-9, speed * FRAME_MS / 1000)
    return np.append(np.searchsorted(times_s, shown_s + 1e-9, "right") - 1, len(times_s) - 1), speed


def captioned(image: Image.Image, text: str) -> Image.Image:
    style = {"font": font(max(12, image.width // 46)), "stroke_width": 1, "stroke_fill": "black"}
    ImageDraw.Draw(image).text((10, 8), text, "white", **style)  # type: ignore[arg-type]
    return image


def write_gif(path: Path, frames: Iterable[Image.Image]) -> None:
    reduced = [frame.quantize(64, Image.Quantize.FASTOCTREE) for frame in frames]
    durations_ms = [FRAME_MS] * (len(reduced) - 1) + [FRAME_MS * HOLD_FRAMES]
    with files.replacing(path) as partial:
        reduced[0].save(
            partial,
            "GIF",
            save_all=True,
            append_images=reduced[1:],
            duration=durations_ms,
            loop=0,
            optimize=len(reduced) > LONG_FRAMES,
        )


def write_mp4(path: Path, frames: Iterator[Image.Image]) -> None:
    ffmpeg = import_extra("imageio_ffmpeg", "video", "Writing an MP4")
    frame = next(frames)
    with files.replacing(path) as partial:
        partial.touch()  # so that a folder we may not write in is reported as such
        writer = ffmpeg.write_frames(
            str(partial.absolute()),
            frame.size,
            fps=1000 // FRAME_MS,
            macro_block_size=2,
            ffmpeg_log_level="error",
            quality=8,
        )
        writer.send(None)
        for following in frames:
            writer.send(frame.tobytes())
            frame = following
        for _ in range(HOLD_FRAMES):
            writer.send(frame.tobytes())
        writer.close()
