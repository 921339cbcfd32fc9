"""Records: structs with named fields, which compiled code changes in place."""

import functools
import inspect
from types import SimpleNamespace
from typing import Annotated, Any, ClassVar, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

from perilune.core.errors import InputError

Array = NDArray[Any]


class Record:
    """Annotated fields become a NumPy dtype. The class itself is only a description.

    A field is a number, another record, or `Annotated[Array, element type, *shape]`.
    """

    dtype: ClassVar[np.dtype[np.void]]

    def __init_subclass__(cls) -> None:
        if "dtype" in inspect.get_annotations(cls):
            raise InputError(f"{cls.__name__}: a field cannot be called 'dtype'.")
        cls.dtype = record_dtype(*((name, _dtype_of(hint)) for name, hint in hints(cls).items()))

    @classmethod
    def pack(cls, **values: object) -> Array:
        """An array of one record, zero wherever no value is given."""
        record = np.zeros(1, cls.dtype)
        for name, value in values.items():
            record[name] = value
        return record


def hints(record: type[Record]) -> dict[str, Any]:
    """Each field's annotation, inherited ones first."""
    found = get_type_hints(record, include_extras=True)
    return {name: hint for name, hint in found.items() if name != "dtype"}


def extended(record: type[Record], **fields: Any) -> type[Record]:
    return type(record.__name__, (record,), {"__annotations__": fields})


class Fields:
    """A record or an array of them for plain Python, with fields as attributes, as in a kernel.

    In NumPy's `recarray` a field called `size` or `mean` is hidden by the array's own attribute.
    """

    __slots__ = ("_records",)
    _records: Any

    def __init__(self, records: Any) -> None:
        object.__setattr__(self, "_records", records)

    def __getitem__(self, key: Any) -> Any:
        part = self._records[key]
        return Fields(part) if part.dtype.names else part

    def __getattr__(self, name: str) -> Any:
        if name != "_records" and name in self._records.dtype.fields:
            return self[name]
        raise AttributeError(f"the record has no field '{name}'")

    def __setitem__(self, key: Any, value: Any) -> None:
        self._records[key] = value._records if isinstance(value, Fields) else value

    def __setattr__(self, name: str, value: Any) -> None:
        self.__getattr__(name)
        self[name] = value

    def __len__(self) -> int:
        return len(self._records)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self._records, dtype, copy=copy)

    def __reduce__(self) -> tuple[Any, ...]:
        return Fields, (self._records,)

    @property
    def dtype(self) -> np.dtype[np.void]:
        return self._records.dtype


def leaves(records: Array, within: str = "") -> dict[str, Array]:
    """A view of each field that is no record itself, by its dotted name."""
    if records.dtype.names is None:
        return {within[:-1]: records}
    parts = (leaves(records[name], f"{within}{name}.") for name in records.dtype.names)
    return {name: view for part in parts for name, view in part.items()}


@functools.cache
def record_dtype(*fields: tuple[Any, ...]) -> np.dtype[np.void]:
    """Equal fields give the same object. Numba compares any other, field by field, on each call."""
    return np.dtype(list(fields), align=True)


def all_at_once(records: Array) -> Any:
    """Many records as one, whose every number is an array along them, for code with no branches."""
    plain = np.asarray(records)
    if plain.dtype.names is None:
        return np.moveaxis(plain, 0, -1)
    return SimpleNamespace(**{name: all_at_once(plain[name]) for name in plain.dtype.names})


def _dtype_of(hint: Any) -> np.dtype[Any]:
    if get_origin(hint) is Annotated:
        _, element, *shape = get_args(hint)
        return np.dtype((element, tuple(shape)))
    return np.dtype(hint)  # NumPy reads a nested record's `dtype` attribute
