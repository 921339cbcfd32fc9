"""All that the file of a mission of your own imports."""

from perilune.sim.definition import Definition
from perilune.sim.definition import checked as compiled
from perilune.sim.random import integer, normal, uniform
from perilune.sim.records import Array, Record
from perilune.sim.shapes import Label, Line, Polygon, Scene, circle, disc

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
