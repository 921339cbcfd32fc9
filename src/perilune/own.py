"""All that the file of a mission of your own imports."""

from perilune.core.random import integer, normal, uniform
from perilune.core.records import Array, Record
from perilune.core.shapes import Label, Line, Polygon, Scene, circle, disc
from perilune.missions.definition import Definition
from perilune.missions.definition import checked as compiled

__all__ = [
    "Array",
    "Definition",
    "Label",
    "Line",
    "Polygon",
    "Record",
    "Scene",
    "circle",
    "compiled",
    "disc",
    "integer",
    "normal",
    "uniform",
]
