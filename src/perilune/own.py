"""All that the file of a mission of your own imports."""

from perilune.physics.rigid_body import (
    Quaternion,
    Rotor,
    attitude_of,
    composed,
    facing,
    set_attitude,
    to_body,
    to_world,
    turn,
)
from perilune.physics.vectors import Vector, cross, dot, norm, unit
from perilune.physics.vectors import read as vector_of
from perilune.sim.compiling import checked as compiled
from perilune.sim.definition import Definition
from perilune.sim.observation import Observation
from perilune.sim.onboard import Onboard
from perilune.sim.random import integer, normal, uniform
from perilune.sim.records import Array, Record
from perilune.sim.shapes import Label, Line, Polygon, Scene, circle, disc

__all__ = [
    "Array",
    "Definition",
    "Label",
    "Line",
    "Observation",
    "Onboard",
    "Polygon",
    "Quaternion",
    "Record",
    "Rotor",
    "Scene",
    "Vector",
    "attitude_of",
    "circle",
    "compiled",
    "composed",
    "cross",
    "disc",
    "dot",
    "facing",
    "integer",
    "norm",
    "normal",
    "set_attitude",
    "to_body",
    "to_world",
    "turn",
    "uniform",
    "unit",
    "vector_of",
]
