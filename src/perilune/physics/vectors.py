"""Three-dimensional vectors as values, with the same arithmetic in Python and in compiled code."""

import functools
import operator
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

import numpy as np

from perilune.physics.scalars import TINY
from perilune.sim.compiling import OPTIONS, before_compiling, compiled
from perilune.sim.records import Array

Stored = Annotated[Any, float, 3]  # a record's field: it reads as an array, and takes a vector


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

    def __rmul__(self, other: float) -> "Vector":  # type: ignore[override]
        return self * other

    def __truediv__(self, other: float) -> "Vector":
        return Vector(self.x / other, self.y / other, self.z / other)

    def __neg__(self) -> "Vector":
        return Vector(-self.x, -self.y, -self.z)


# So that a NumPy number times a vector is a vector, not an array.
Vector.__array_ufunc__ = None  # type: ignore[attr-defined]


def _teach_numba() -> None:
    from numba.extending import overload

    teach = functools.partial(overload, strict=False, jit_options={"forceinline": True, **OPTIONS})

    def is_vector(kind: Any) -> bool:
        return getattr(kind, "instance_class", None) is Vector

    def binary(method: Callable[..., Any]) -> Callable[..., Any]:
        return lambda self, other: method if is_vector(self) else None

    for name in ("add", "sub", "mul", "truediv"):
        for operation in (name, f"i{name}"):
            teach(getattr(operator, operation))(binary(getattr(Vector, f"__{name}__")))
    teach(operator.mul)(lambda a, b: (lambda a, b: b * a) if is_vector(b) > is_vector(a) else None)
    teach(operator.neg)(lambda self: Vector.__neg__ if is_vector(self) else None)


before_compiling(_teach_numba)

ZERO = Vector(0.0, 0.0, 0.0)
X_AXIS, Y_AXIS, Z_AXIS = Vector(1.0, 0.0, 0.0), Vector(0.0, 1.0, 0.0), Vector(0.0, 0.0, 1.0)


@compiled
def read(stored: Array) -> Vector:
    return Vector(stored[0], stored[1], stored[2])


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
