"""Paints a scene."""

import functools

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from perilune.sim.shapes import Line, Polygon, Scene

OVERSAMPLING = 2  # paint large and shrink, since Pillow's shapes have hard edges
TEXT_PX = 13

font = functools.cache(ImageFont.load_default)


def paint(scene: Scene, zoom: int = 1) -> Image.Image:
    """The scene as an RGB image of `zoom` times its own size."""
    fineness = zoom * OVERSAMPLING
    width_px, height_px = (fineness * side for side in scene.size_px)
    (left, bottom), (right, top) = scene.lower_left, scene.upper_right
    px_per_unit = np.array([width_px / (right - left), height_px / (bottom - top)])

    image = Image.new("RGB", (width_px, height_px), scene.background)
    canvas = ImageDraw.Draw(image)
    for shape in scene.shapes:
        points_px = (np.subtract(shape[0], (left, top)) * px_per_unit).ravel().tolist()
        if isinstance(shape, Polygon):
            canvas.polygon(points_px, shape.colour)
        elif isinstance(shape, Line):
            canvas.line(points_px, shape.colour, round(shape.width_px * fineness))
        else:
            canvas.text(points_px, shape.text, shape.colour, font(TEXT_PX * fineness))
    return image.reduce(OVERSAMPLING)
