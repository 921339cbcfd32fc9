"""Paints a scene."""

import numpy as np
from PIL import Image, ImageDraw

from perilune.core.shapes import Line, Scene

OVERSAMPLING = 2  # paint large and shrink, since Pillow's shapes have hard edges


def paint(scene: Scene, zoom: int = 1) -> Image.Image:
    """The scene as an RGB image of `zoom` times its own size."""
    fineness = zoom * OVERSAMPLING
    width_px, height_px = (fineness * side for side in scene.size_px)
    (left, bottom), (right, top) = scene.lower_left, scene.upper_right
    px_per_unit = np.array([width_px / (right - left), height_px / (bottom - top)])

    image = Image.new("RGB", (width_px, height_px), scene.background)
    canvas = ImageDraw.Draw(image)
    for shape in scene.shapes:
        points_px = (np.subtract(shape.points, (left, top)) * px_per_unit).ravel().tolist()
        if isinstance(shape, Line):
            canvas.line(points_px, shape.colour, round(shape.width_px * fineness), joint="curve")
        else:
            canvas.polygon(points_px, shape.colour)
    return image.reduce(OVERSAMPLING)
