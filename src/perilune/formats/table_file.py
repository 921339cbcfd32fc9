"""Columns of numbers from a CSV or text table, as spreadsheets, simulators and loggers save it."""

import csv
import functools
import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from perilune.core.errors import InputError
from perilune.core.input_files import FilePath
from perilune.core.notices import log
from perilune.formats.headings import Quantity, words
from perilune.formats.numerals import NumeralError, is_number, read_columns
from perilune.sim.records import Array

COMMENT = re.compile(r'[ "]*(?://|%|#(?!N/A|[A-Z/0]+[!?]|#{3}))')  # not a spreadsheet's #DIV/0!
_QUOTED = re.compile(r'(?<![^\n,;\t| ])"(?:[^"]|"")*+"(?![^\n,;\t| ])')  # a whole cell
HEAD_LINES = 500  # the header, or else the first numbers, must come within so many lines
MAX_LINES, MAX_LINE = 2_000_000, 10_000  # in a file, and characters in one
_SEPARATORS = ("\t", ";", "|", " ", ",")  # in a tie the first wins, as a comma may be decimal
DENSE_ROWS = 50  # in a log this long, a row that lacks a reading is passed over
_STARTS_AS_NUMBER = re.compile(r"[-+.,]*\d|[OolI][.,]\d")  # or as one with a letter mistyped
_FILLERS = {"unit", "units", "label", "y", "all", "and", "for", "in", "is", "are", "si", "metric"}
_MISSING = {"", "nan", "na", "n/a", "#n/a", "null", "-"}


@dataclass(frozen=True)
class Table:
    lines: list[int]  # of each row in the file, from 1
    columns: list[Array]  # the pair that was asked for, in SI units
    units: list[str]  # of the pair, as the file gives them; empty if it does not
    source: dict[int, str]  # every line that is not blank, remarks too
    separator: str
    other_headings: dict[int, str]  # by place

    def others(self) -> dict[str, list[str]]:
        """The cells of the other columns that most rows reach, by heading."""
        rows = [_cells(self.source[line], self.separator) for line in self.lines]
        width = statistics.median_high(map(len, rows))
        return {
            heading or f"column {place + 1}": ["".join(row[place : place + 1]) for row in rows]
            for place, heading in self.other_headings.items()
            if place < width
        }


def fault(file: FilePath, line: int, reason: object) -> InputError:
    return InputError(f"{file}, line {line}: {reason}")


@functools.lru_cache(maxsize=8)  # by content, so a run's copy does not say it again
def say_once(file: FilePath, notice: str) -> None:
    log.warning("%s: %s", file, notice)


def numbered_lines(file: FilePath, *, quotes: bool = False) -> list[tuple[int, str]]:
    """Those that are not blank. With `quotes`, a line goes on to the end of a quoted cell."""
    text = file.text.replace("\r\n", "\n").replace("\r", "\n")
    if text.count("\n") > MAX_LINES:
        raise InputError(f"{file}: such a file may hold at most {MAX_LINES:,} lines.")
    if quotes and '"' in text:
        text = _QUOTED.sub(lambda cell: cell[0].replace("\n", "\r"), text)
    lines, number = [], 1
    for line in text.split("\n"):
        if len(line) > MAX_LINE:
            raise fault(file, number, f"a line may hold at most {MAX_LINE:,} characters.")
        if line.strip():
            lines.append((number, line.replace("\r", " ")))
        number += 1 + line.count("\r")
    return lines


def numbers(
    file: FilePath, lines: Sequence[int], columns: Sequence[Sequence[str]], separator: str = ","
) -> list[Array]:
    """Spreadsheets that write 1.200 for 1200 part their cells with neither commas nor spaces."""
    try:
        return read_columns(columns, point_is_decimal=separator in ", ")
    except NumeralError as error:
        raise fault(file, lines[error.row], error) from None


def read_table(file: FilePath, pair: tuple[Quantity, Quantity]) -> Table:
    lines = numbered_lines(file, quotes=True)
    separator, width = _separator([line for _, line in lines])
    lines = [(number, _marked(line, separator, width)) for number, line in lines]
    head = [_heading_cells(line, separator) for _, line in lines[:HEAD_LINES]]
    layout = _by_name(file, lines, head, pair) or _by_place(file, lines, head, pair)
    above = lines[: layout.start]
    units = [
        _unit_of_column(file, above, head, layout, quantity, place)
        or _unit_in_remarks(file, above, layout, quantity)
        for quantity, place in layout.places
    ]
    rows = _rows(file, lines, separator, layout)
    if not rows:
        raise InputError(f"{file}: there are no numbers below the header.")
    kept, *texts = zip(*rows, strict=True)
    columns = numbers(file, kept, texts, separator)
    scaled = [columns[at] * pair[at].units.get(unit, 1.0) for at, unit in enumerate(units)]
    used = [place for _, place in layout.places]
    others = {place: cell for place, cell in enumerate(head[layout.header]) if place not in used}
    return Table(list(kept), scaled, units, dict(lines), separator, others)


@dataclass(frozen=True)
class _Layout:
    header: int  # the index of its line; `start` if there is none
    start: int  # of the first line of numbers
    places: list[tuple[Quantity, int]]  # each quantity's column
    width: int


def _cells(line: str, separator: str) -> list[str]:
    if '"' in line:
        line = line.strip() if separator == " " else line
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    else:
        cells = line.split(None if separator == " " else separator)
    return [cell.strip(" \t\xa0'\ufeff") for cell in cells]


def _heading_cells(line: str, separator: str) -> list[str]:
    """A header may be a comment, and where spaces part the columns its names may hold spaces."""
    bare = line.lstrip("#/% ") if COMMENT.match(line) else line
    cells = _cells(bare, separator)
    if any(map(is_number, cells)):
        return [] if COMMENT.match(line) else cells
    if separator == " " and '"' not in bare:
        wide = re.split(r"\s{2,}|\t|[,;]", bare.strip())
        return wide if len(wide) > 1 else re.split(r"\s+(?![(\[])", bare.strip())
    return cells


def _separator(lines: list[str]) -> tuple[str, int]:
    """The one that finds the most numbers, in lines from all over the file, and a row's cells."""
    sample = [line for line in lines[:: len(lines) // 50 + 1] if not COMMENT.match(line)]

    def rows(separator: str) -> list[list[str]]:
        split = (_cells(line, separator) for line in sample)
        return [cells for cells in split if sum(map(is_number, cells)) > 1]

    best = max(_SEPARATORS, key=lambda one: sum(sum(map(is_number, row)) for row in rows(one)))
    return best, max(map(len, rows(best)), default=0)


def _marked(line: str, separator: str, width: int) -> str:
    """A `;` starts a comment, and becomes `#`, unless it ends the empty first cell of a row."""
    if not line.startswith(";"):
        return line
    cells = _cells(line, separator)
    is_header = len(cells) == width and not line.startswith("; ")
    is_row = separator == ";" and (is_header or any(map(is_number, cells)))
    return line if is_row else f"# {line.lstrip('; ')}"


def _width(cells: list[str]) -> int:
    return max((place + 1 for place, cell in enumerate(cells) if cell), default=0)


def _by_name(
    file: FilePath,
    lines: list[tuple[int, str]],
    head: list[list[str]],
    pair: tuple[Quantity, Quantity],
) -> _Layout | None:
    """The header is the line that names both quantities best."""
    headers = []
    for index, cells in enumerate(head):
        if not any(map(is_number, cells)):
            first, second = (quantity.column(cells) for quantity in pair)
            if first and second and first[1] != second[1]:
                rank = [a + b for a, b in zip(first[0], second[0], strict=True)]
                headers.append((rank, index, first[1], second[1]))
    if not headers:
        return None
    _, header, first_place, second_place = min(headers)
    cells, places = head[header], [(pair[0], first_place), (pair[1], second_place)]
    for quantity, place in places:
        for other in cells[place + 1 :]:
            same_unit = quantity.unit(other) == quantity.unit(cells[place])
            if quantity.rank(other) == quantity.rank(cells[place]) and same_unit:
                reason = f"both {cells[place]!r} and {other!r} may be the {quantity.names[0]}."
                raise fault(file, lines[header][0], f"{reason} Rename or remove one.")
    below = (index for index in range(header + 1, len(head)) if any(map(is_number, head[index])))
    start = next(below, len(head))
    if not cells[0] and start < len(head) and head[start][0] and len(head[start]) < _width(cells):
        reason = "the header starts with an empty cell, and is wider than the rows. Line them up."
        raise fault(file, lines[header][0], reason)
    return _Layout(header, start, places, _width(cells))


def _by_place(
    file: FilePath,
    lines: list[tuple[int, str]],
    head: list[list[str]],
    pair: tuple[Quantity, Quantity],
) -> _Layout:
    """Two columns need no header, and their units may stand in for their names."""
    wanted = " and ".join(quantity.names[0] for quantity in pair)
    for start, cells in enumerate(head):  # noqa: B007
        filled = [place for place, cell in enumerate(cells) if cell]
        if len(filled) > 1 and is_number(cells[filled[0]]):
            break
    else:
        reason = f"found no rows of {wanted}. Each needs two numbers, with any units in a header."
        raise InputError(f"{file}: {reason}")
    if len(filled) > 2:
        reason = f"there are {len(filled)} columns, and no header names those of {wanted}."
        raise fault(file, lines[start][0], reason)
    bare = _Layout(start, start, list(zip(pair, filled, strict=True)), _width(cells))
    header = max((index for index in range(start) if any(head[index])), default=None)
    if header is None or _width(head[header]) != bare.width or head[header][0].endswith(":"):
        return bare
    (number, line), headings = lines[header], head[header]
    for places in (filled, filled[::-1]):
        named = list(zip(pair, places, strict=True))
        if all(quantity.may_head(headings[place]) for quantity, place in named):
            return _Layout(header, start, named, bare.width)
    if COMMENT.match(line):
        return bare
    reason = f"{line[:60]!r} is neither two numbers, nor a header that names {wanted}."
    raise fault(file, number, reason)


def _unit_of_column(
    file: FilePath,
    lines: list[tuple[int, str]],
    head: list[list[str]],
    layout: _Layout,
    quantity: Quantity,
    place: int,
) -> str:
    """In the heading, or in a row below it."""
    offered = []
    for index in range(layout.header, layout.start):
        cell, (number, line) = "".join(head[index][place : place + 1]), lines[index]
        if index == layout.header or head[index] == head[layout.header]:
            offered.append((number, quantity.unit(cell)))
        elif _width(head[index]) > 1 or not COMMENT.match(line):
            offered.append((number, "".join(words(cell))))
    number, unit = next((offer for offer in offered if offer[1]), (0, ""))
    if unit and unit not in quantity.units:
        reason = f"unknown unit {unit!r} for the {quantity.names[0]}. {quantity.units_hint}"
        raise fault(file, number, reason)
    return unit


def _unit_in_remarks(
    file: FilePath, lines: list[tuple[int, str]], layout: _Layout, quantity: Quantity
) -> str:
    """As in `Units: ms, lbf` or `Thrust in lbf`. A remark that says more may be of other things."""
    if len(set(quantity.units.values())) < 2:
        return ""
    pair = [one for one, _ in layout.places]
    expected = _FILLERS.union(*({*one.names, *one.units} for one in pair))
    for index, (number, line) in enumerate(lines):
        said = set(words(line))
        plain = said <= expected and not re.search(r"\d", line)  # unlike `Weight: 2 kg`
        names_it = "in" in said and not said.isdisjoint(quantity.names)
        if index == layout.header or not (plain or names_it or said & {"unit", "units"}):
            continue
        given = {quantity.units[word]: word for word in said if word in quantity.units}
        if len(given) == 1 and (plain or 1.0 in given):
            return given.popitem()[1]
        if given or (not plain and words(line)[0] == "units"):
            name, remark = quantity.names[0], line.strip()[:60]
            reason = (
                f"{remark!r} leaves the {name}'s unit in doubt. Put it in the {name}'s heading."
            )
            raise fault(file, number, f"{reason} {quantity.units_hint}")
    return ""


def _rows(
    file: FilePath, lines: list[tuple[int, str]], separator: str, layout: _Layout
) -> list[tuple[Any, ...]]:
    """Each row's line number and wanted cells. Remarks and totals may follow the last row."""
    places = [place for _, place in layout.places]
    header = lines[layout.header][1] if layout.header < layout.start else None
    rows: list[tuple[Any, ...]] = []
    gaps: list[int] = []
    halves: list[int] = []  # the gaps that have their first number
    remark = None
    for number, line in lines[layout.start :]:
        if COMMENT.match(line) or line == header or not any(cells := _cells(line, separator)):
            continue
        whole = len(cells) > max(places)
        wanted = [cells[place] if place < len(cells) else "" for place in places]
        if whole and not _MISSING.isdisjoint(map(str.lower, wanted)):
            gaps.append(number)
            halves += [number] * is_number(wanted[0])
        elif not _STARTS_AS_NUMBER.match(cells[0]) and not is_number(wanted[0]):
            remark = remark or fault(file, number, f"{line[:60]!r} is not a row of numbers.")
        elif not whole or any(cells[layout.width :]):
            reason = f"expected {layout.width} columns, and found {_width(cells)}."
            raise fault(file, number, reason)
        elif remark:
            raise remark
        else:
            rows.append((number, *wanted))
    if not 0 < len(rows) < DENSE_ROWS:
        return rows
    is_open = bool(re.search("[1-9]", rows[-1][2]))  # a curve back at zero lacks nothing
    if missing := [number for number in gaps if number < rows[-1][0]] + halves * is_open:
        raise fault(file, missing[0], "a number is missing.")
    return rows
