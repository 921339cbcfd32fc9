"""Records: structs with named fields, which compiled code changes in place."""

import functools
from types import SimpleNamespace
from typing import Annotated, Any, ClassVar, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Record:
    """Annotated fields become a NumPy dtype. The class itself is only a description.

    A field is a number, another record, or `Annotated[Array, element type, *shape]`.
    """

    dtype: ClassVar[np.dtype[np.void]]

    def __init_subclass__(cls) -> None:
        fields = [(name, _dtype_of(hint)) for name, hint in cls.hints().items()]
        cls.dtype = record_dtype(*fields)

    @classmethod
    def hints(cls) -> dict[str, Any]:
        """Each field's annotation, inherited ones first."""
        hints = get_type_hints(cls, include_extras=True)
        return {name: hint for name, hint in hints.items() if name != "dtype"}

    @classmethod
    def pack(cls, **values: object) -> Array:
        """An array of one record, zero wherever no value is given."""
        record = np.zeros(1, cls.dtype)
        for name, value in values.items():
            record[name] = value
        return record


@functools.cache
def record_dtype(*fields: tuple[Any, ...]) -> np.dtype[np.void]:
    """Equal fields give the same object. Numba compares any other, field by field, on each call."""
    return np.dtype(list(fields), align=True)


def all_at_once(records: Array) -> Any:
    """Many records as one, whose every number is an array along them, for code with no branches."""
    if records.dtype.names is None:
        return np.moveaxis(records, 0, -1)
    plain = records.view(np.ndarray)
    return SimpleNamespace(**{name: all_at_once(plain[name]) for name in records.dtype.names})


def _dtype_of(hint: Any) -> np.dtype[Any]:
    if get_origin(hint) is Annotated:
        _, element, *shape = get_args(hint)
        return np.dtype((element, tuple(shape)))
    return np.dtype(hint)  # NumPy reads a nested record's `dtype` attribute
