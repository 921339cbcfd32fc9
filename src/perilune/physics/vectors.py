"""Three-dimensional vectors as values, with the same arithmetic in Python and in compiled code."""

import operator
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

import numpy as np
from numba.extending import overload

from perilune.physics.scalars import TINY
from perilune.sim.compiling import OPTIONS, compiled
from perilune.sim.records import Array

Stored = Annotated[Array, float, 3]  # a vector as a record's field


class Vector(NamedTuple):
    x: float
    y: float
    z: float

    def __add__(self, other: "Vector") -> "Vector":  # type: ignore[override]
        return Vector(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other: "Vector") -> "Vector":
        return Vector(self.x - other.x, self.y - other.y, self.z - other.z)

    def __mul__(self, other: float) -> "Vector":  # type: ignore[override]
        return Vector(self.x * other, self.y * other, self.z * other)


def _teach_numba(operation: Callable[..., Any], method: Callable[..., Any]) -> None:
    @overload(operation, strict=False, jit_options={"forceinline": True, **OPTIONS})  # type: ignore[untyped-decorator]
    def for_vectors(self: Any, other: Any) -> Any:
        return method if getattr(self, "instance_class", None) is Vector else None


for _name in ("add", "sub", "mul"):
    _teach_numba(getattr(operator, _name), getattr(Vector, f"__{_name}__"))
    _teach_numba(getattr(operator, f"i{_name}"), getattr(Vector, f"__{_name}__"))

ZERO = Vector(0.0, 0.0, 0.0)
X_AXIS, Y_AXIS, Z_AXIS = Vector(1.0, 0.0, 0.0), Vector(0.0, 1.0, 0.0), Vector(0.0, 0.0, 1.0)


@compiled
def read(stored: Array) -> Vector:
    return Vector(stored[0], stored[1], stored[2])


@compiled
def store(stored: Array, vector: Vector) -> None:
    stored[0], stored[1], stored[2] = vector


@compiled
def dot(a: Vector, b: Vector) -> float:
    return a.x * b.x + a.y * b.y + a.z * b.z


@compiled
def cross(a: Vector, b: Vector) -> Vector:
    return Vector(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


@compiled
def norm(vector: Vector) -> float:
    return np.sqrt(dot(vector, vector))


@compiled
def unit(vector: Vector) -> Vector:
    """Zero stays zero."""
    return vector * (1 / (norm(vector) + TINY))
