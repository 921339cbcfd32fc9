"""Frames to a GIF or an MP4."""

import io
import itertools
import math
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from perilune.core import files
from perilune.core.errors import import_extra
from perilune.core.outputs import MARK, is_ours
from perilune.sim.drawing.raster import font
from perilune.sim.records import Array

FRAME_MS = 40  # a GIF counts in hundredths of a second, so 25 frames a second is exact
HOLD_FRAMES = 25  # the last frame stays for a second
# Half of a GIF's colours come from a few of its frames. The rest are for what those miss.
SAMPLED_FRAMES, SAMPLED_COLOURS = 6, 128
COLOUR_CUBE = bytes(itertools.chain(*itertools.product((0, 64, 128, 192, 255), repeat=3)))
LONGEST_S = 24  # a longer flight is sped up, which also bounds the memory that a GIF takes

Frames = Callable[[Array], Iterator[Image.Image]]  # renders the pictures of these numbers


def timetable(times_s: Array) -> tuple[Array, int]:
    """Which moment each frame shows, the last included, and how many times too fast they play."""
    speed = max(1, math.ceil(times_s[-1] / LONGEST_S))
    shown_s = np.arange(0, times_s[-1] - 1e-9, speed * FRAME_MS / 1000)
    return np.append(np.searchsorted(times_s, shown_s + 1e-9, "right") - 1, len(times_s) - 1), speed


def captioned(image: Image.Image, text: str) -> Image.Image:
    style = {"font": font(max(12, image.width // 46)), "stroke_width": 1, "stroke_fill": "black"}
    ImageDraw.Draw(image).text((10, 8), text, "white", **style)  # type: ignore[arg-type]
    return image


def _held(repeats: Array) -> list[int]:
    return [*repeats[:-1].tolist(), HOLD_FRAMES]


def gif(frames: Frames, repeats: Array) -> bytes:
    """Picture i stays for `repeats[i]` frames. One palette for all is quick, and packs well."""
    count = len(repeats)
    palette = _palette(frames(np.unique(np.linspace(0, count - 1, SAMPLED_FRAMES).astype(int))))
    reduced = (
        frame.quantize(palette=palette, dither=Image.Dither.NONE)
        for frame in frames(np.arange(count))
    )
    durations_ms = [FRAME_MS * repeat for repeat in _held(repeats)]
    options = {"duration": durations_ms, "loop": 0, "comment": MARK}
    next(reduced).save(film := io.BytesIO(), "GIF", save_all=True, append_images=reduced, **options)
    return film.getvalue()


def _palette(sampled: Iterator[Image.Image]) -> Image.Image:
    joined = Image.fromarray(np.vstack([np.asarray(frame).reshape(-1, 1, 3) for frame in sampled]))
    palette = joined.quantize(SAMPLED_COLOURS, Image.Quantize.FASTOCTREE)
    palette.putpalette(bytes(palette.getpalette() or ())[: 3 * SAMPLED_COLOURS] + COLOUR_CUBE)
    return palette


def mp4(frames: Frames, repeats: Array) -> bytes:
    ffmpeg = import_extra("imageio_ffmpeg", "video", "Writing an MP4")
    pictures = frames(np.arange(len(repeats)))
    first = next(pictures)
    with files.naming("the film"), tempfile.TemporaryDirectory(prefix="perilune-") as scratch:
        film = Path(scratch, "film.mp4")
        writer = ffmpeg.write_frames(
            str(film),
            first.size,
            fps=1000 // FRAME_MS,
            macro_block_size=1,
            output_params=[
                *("-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2"),  # H.264 needs even sides
                *("-metadata", f"comment={MARK}", "-movflags", "+faststart"),  # the mark first
            ],
            ffmpeg_log_level="error",
            quality=8,
        )
        writer.send(None)
        for picture, repeat in zip(itertools.chain([first], pictures), _held(repeats), strict=True):
            for content in [picture.tobytes()] * repeat:
                writer.send(content)
        writer.close()
        if not is_ours(film):  # the mark is the last thing that ffmpeg writes
            raise OSError(f"ffmpeg did not finish it in {film.parent.parent}")
        return film.read_bytes()
