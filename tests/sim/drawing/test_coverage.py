import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.path import Path

from perilune.sim.drawing.coverage import Canvas, Placement, collect, fill
from perilune.sim.drawing.frames import framed

SIDE, FINE = 8, 40
ARROW = np.array([(0, 3), (-2, -2), (0, -0.5), (3, -2)])  # concave, and not its own mirror image


def painted(points, at):
    canvas = Canvas(np.zeros((SIDE, SIDE, 3), np.uint8), np.zeros((SIDE, SIDE)), 0.0, SIDE, 1.0)
    fill(canvas, points, at, (255, 255, 255))
    assert not canvas.steps.any()
    return canvas.pixels[..., 0] / 255


@given(st.floats(-5, 13), st.floats(-5, 13), st.floats(-4, 4), st.sampled_from([-1.0, 1.0]))
def test_coverage_matches_matplotlibs_test_of_many_points(x, y, angle_rad, side):
    at, shapes = Placement(x, y, angle_rad, side), []
    collect(shapes, ARROW, at, (0, 0, 0))
    fine = (np.arange(SIDE * FINE) + 0.5) / FINE
    points = np.dstack(np.meshgrid(fine, SIDE - fine)).reshape(-1, 2)
    inside = Path(shapes[0].points).contains_points(points).reshape(SIDE, FINE, SIDE, FINE)
    np.testing.assert_allclose(painted(ARROW, at), inside.mean(axis=(1, 3)), atol=0.02)


def test_an_upright_box_covers_its_edge_pixels_by_their_exact_share():
    box = np.array([(0, 0), (2.5, 0), (2.5, 1.25), (0, 1.25)])
    got = painted(box, Placement(1.25, 2.0, 0.0, 1.0))
    np.testing.assert_allclose(got[4:6, 1:4], np.outer([0.25, 1], [0.75, 1, 0.75]), atol=0.003)
    assert got.sum() == pytest.approx(2.5 * 1.25, abs=0.01)


@pytest.mark.parametrize("by_columns", [False, True])
def test_a_frame_is_the_mean_over_each_pixels_area_of_the_central_square(by_columns):
    picture = np.random.default_rng(0).integers(256, size=(400, 600, 3), dtype=np.uint8)
    fine = picture[:, 100:500].repeat(4, axis=0).repeat(4, axis=1)
    expected = fine.reshape(64, 25, 64, 25, 3).mean(axis=(1, 3))
    given = picture.swapaxes(0, 1).copy().swapaxes(0, 1) if by_columns else picture
    np.testing.assert_allclose(framed(given), expected, atol=0.501)
