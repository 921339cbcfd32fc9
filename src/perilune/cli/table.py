"""Rows of text in columns."""

from collections.abc import Sequence

Rows = list[tuple[str, str]]  # labels and their values


def table(rows: Sequence[Sequence[str]], *, numeric: bool = False) -> str:
    """In a numeric one, every column but the first stands to the right."""
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    pad = str.rjust if numeric else str.ljust
    lines = ([label.ljust(first), *map(pad, cells, others)] for label, *cells in rows)
    return "\n".join("  ".join(line).rstrip() for line in lines)
