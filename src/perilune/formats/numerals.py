"""Numbers as people and spreadsheets write them, with either decimal mark."""

import contextlib
import math
import re
from collections.abc import Sequence

import numpy as np

from perilune.sim.records import Array

_PLAIN = re.compile(r"[+-]?(?:\d+(?:\.\d*|,\d+)?|[.,]\d+)(?:[eE][+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([., '’\xa0\u202f])\d{3}(?:\1\d{3})*(?:(?!\1)([.,])\d+)?")  # noqa: RUF001
_CLOCK = re.compile(r"(?:[\d./-]{8,10}[T ])?(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)(?:Z|[+-][\d:]+)?")
_LONGEST = 64  # characters; no number is longer
EITHER = "?"  # the decimal mark of 1,234 and 1.234


class NumeralError(ValueError):
    def __init__(self, row: int, reason: str) -> None:
        super().__init__(reason)
        self.row = row


def is_number(text: str) -> bool:
    return _read(text) is not None


def read_columns(columns: Sequence[Sequence[str]], point_is_decimal: bool) -> list[Array]:
    """The other numbers in its column, or else in the table, say what 1,234 and 1.234 mean.

    Where they do not, `point_is_decimal` settles 1.234.
    """
    pointed = (text for column in columns for text in column if "." in text)
    if point_is_decimal or not all(map(_GROUPED.fullmatch, pointed)):
        with contextlib.suppress(ValueError):
            if np.isfinite(quick := np.array(columns, dtype=float)).all():
                return list(quick)
    read = [[_read(text) for text in column] for column in columns]
    marks = [{number[1] for number in column if number} - {"", EITHER} for column in read]
    return [
        _settle(texts, numbers, own or set().union(*marks), point_is_decimal)
        for texts, numbers, own in zip(columns, read, marks, strict=True)
    ]


def _read(text: str) -> tuple[float, str] | None:
    """The value, and the decimal mark that the text shows."""
    if len(text) > _LONGEST:
        return None
    text = text.replace("−", "-")
    grouped = _GROUPED.fullmatch(text)
    if _PLAIN.fullmatch(text):
        value = float(text.replace(",", "."))
        mark = EITHER if grouped else "," if "," in text else "." if "." in text else ""
        return (value, mark) if math.isfinite(value) else None
    if grouped:
        return float(text.replace(grouped[1], "").replace(",", ".")), grouped[2] or ""
    if clock := _CLOCK.fullmatch(text):
        hours, minutes, seconds = (float(part.replace(",", ".")) for part in clock.groups("0"))
        return (hours * 60 + minutes) * 60 + seconds, ""
    return None


def _settle(
    texts: Sequence[str],
    numbers: list[tuple[float, str] | None],
    marks: set[str],
    point_is_decimal: bool,
) -> Array:
    values = np.empty(len(texts))
    for row, (text, number) in enumerate(zip(texts, numbers, strict=True)):
        if number is None:
            raise NumeralError(row, f"{text[:_LONGEST]!r} is not a number.")
        values[row], mark = number
        if mark != EITHER or ("." in text and "," not in marks and point_is_decimal):
            continue
        thousands = round(values[row] * 1000)
        if len(marks) != 1:
            raise NumeralError(
                row,
                f"{text!r} may mean {values[row]:g} or {thousands}, as its mark may be a decimal "
                f"or a thousands separator. Write {values[row]:.4f} or {thousands}.",
            )
        if not marks & set(text):
            values[row] = thousands
    return values
