import sys

import numpy as np
import pytest
from PIL import Image, ImageSequence

import perilune
from perilune.reports import video


@pytest.fixture(scope="module")
def flight_s(lander_run):
    return perilune.evaluate(lander_run, episodes=1, seed=3).metrics["flight_time_s"]


def lander_height_px(frame):
    red, green, blue = np.asarray(frame, int).T
    return np.nonzero((abs(red - 128) < 25) & (abs(green - 102) < 25) & (blue > 200))[1].mean()


def test_a_gif_plays_in_real_time_and_ends_on_the_ground(lander_run, flight_s):
    assert perilune.replay(lander_run, "flight.gif", seed=3) == "landed"
    with Image.open("flight.gif") as gif:
        frames = [
            (frame.info["duration"], frame.convert("RGB")) for frame in ImageSequence.Iterator(gif)
        ]
    assert frames[0][1].size == (600, 400)
    assert sum(ms for ms, _ in frames) / 1000 == pytest.approx(flight_s + 1, abs=0.05)
    assert lander_height_px(frames[0][1]) < 20
    assert lander_height_px(frames[-1][1]) == pytest.approx(280, abs=5)


def test_an_mp4_plays_in_real_time_and_ends_on_the_ground(lander_run, flight_s):
    ffmpeg = pytest.importorskip("imageio_ffmpeg", reason="the video extra is not installed")
    perilune.replay(lander_run, "flight.mp4", seed=3)
    about, *frames = ffmpeg.read_frames("flight.mp4")
    assert about["size"] == (600, 400)
    assert len(frames) / about["fps"] == pytest.approx(flight_s + 1, abs=0.05)
    assert lander_height_px(Image.frombytes("RGB", (600, 400), frames[-1])) == pytest.approx(
        280, abs=5
    )


def test_a_missing_extra_gives_its_install_command(lander_run, monkeypatch):
    monkeypatch.setitem(sys.modules, "imageio_ffmpeg", None)
    with pytest.raises(perilune.PeriluneError, match=r'pip install "\.\[video\]"'):
        perilune.replay(lander_run, "flight.mp4")


def test_a_long_flight_is_sped_up_and_still_ends_on_its_last_moment():
    moments, speed = video.timetable(np.arange(500_001) * 0.02)
    assert len(moments) <= 601 and moments[-1] == 500_000
    assert moments[1] * 0.02 == pytest.approx(speed * 0.04)


def test_a_gif_holds_each_picture_for_its_frames_and_keeps_a_colour_that_shows_once(tmp_path):
    colours = [(10, 20, 100 + 4 * number) for number in range(20)]
    colours[1] = (250, 130, 5)  # between the frames that the palette is taken from

    def frames(numbers):
        return (Image.new("RGB", (8, 8), colours[number]) for number in numbers)

    (tmp_path / "a.gif").write_bytes(video.gif(frames, np.full(20, 3)))
    with Image.open("a.gif") as gif:
        shown = [
            frame.convert("RGB").getpixel((0, 0))
            for frame in ImageSequence.Iterator(gif)
            for _ in range(frame.info["duration"] // video.FRAME_MS)
        ]
    wanted = np.repeat(colours, [3] * 19 + [video.HOLD_FRAMES], axis=0)
    np.testing.assert_allclose(shown, wanted, atol=16)


def test_an_mp4_of_odd_sides_is_padded_and_not_stretched(tmp_path, caplog):
    ffmpeg = pytest.importorskip("imageio_ffmpeg", reason="the video extra is not installed")
    white = Image.new("RGB", (33, 17), "white")
    film = video.mp4(lambda numbers: (white for _ in numbers), np.ones(2, int))
    (tmp_path / "a.mp4").write_bytes(film)
    about, frame, *_ = ffmpeg.read_frames("a.mp4")
    assert about["size"] == (34, 18) and not caplog.records
    assert np.frombuffer(frame, np.uint8).reshape(18, 34, 3)[:15, :31].min() > 230
