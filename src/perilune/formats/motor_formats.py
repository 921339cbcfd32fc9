"""The motors in a RASP `.eng` or a RockSim `.rse` file, as it writes them."""

from collections.abc import Callable
from dataclasses import dataclass
from xml.parsers import expat

from perilune.core.input_files import FilePath
from perilune.formats.numerals import is_number
from perilune.formats.table_file import COMMENT, fault, numbered_lines

GRAM_KG = 1e-3


@dataclass
class Entry:
    """One motor as its file writes it."""

    name: str
    line: int
    masses: tuple[str, str]  # propellant and loaded; zero if unknown
    mass_unit_kg: float
    points: list[tuple[int, str, str]]  # line, time and thrust
    point_masses: list[str] | None = None  # where these count, in place of the header's


def reader_of_entries(file: FilePath) -> Callable[[FilePath], list[Entry]] | None:
    """By content first, since downloads are often renamed."""
    start = file.text[:20_000].lstrip()
    if start.startswith("<"):
        return _rocksim_entries
    if file.path.suffix.lower() in (".eng", ".rasp"):
        return _rasp_entries
    rows = [fields for line in start.splitlines() if (fields := _rasp_fields(line))]
    is_rasp = len(rows) > 1 and _rasp_header(rows[0]) and all(map(is_number, rows[1]))
    return _rasp_entries if is_rasp and len(rows[1]) == 2 else None


def _rasp_fields(line: str) -> list[str]:
    bare = line.partition(";")[0].strip(" \t\ufeff\x1a")  # joined files keep marks at their ends
    if COMMENT.match(bare):
        return []
    fields = [field.rstrip(",") for field in bare.split()]
    return fields[0].split(",") if len(fields) == 1 else fields


def _rasp_header(fields: list[str]) -> tuple[str, tuple[str, str]] | None:
    """Name, diameter, length, delays, propellant, loaded mass, maker. Names may hold spaces."""
    for at in reversed(range(1, len(fields) - 4)):
        diameter, length, _, propellant, loaded = fields[at : at + 5]
        if all(map(is_number, (diameter, length, propellant, loaded))):
            return " ".join(fields[:at]), (propellant, loaded)
    return None


def _rasp_entries(file: FilePath) -> list[Entry]:
    entries: list[Entry] = []
    unread = None  # the fault of a line that is neither, should it prove to be no title
    for number, line in numbered_lines(file):
        if not (fields := _rasp_fields(line)):
            continue
        if len(fields) == 2 and (is_number(fields[0]) or (entries and is_number(fields[1]))):
            if unread:
                raise unread
            entries = entries or [Entry(file.path.stem, number, ("0", "0"), 1.0, [])]
            entries[-1].points.append((number, fields[0], fields[1]))
        elif header := _rasp_header(fields):
            entries.append(Entry(header[0], number, header[1], 1.0, []))
            unread = None
        elif any(map(is_number, fields)) or (entries and entries[-1].points):
            unread = unread or fault(
                file,
                number,
                "expected a time and a thrust, or a header: name, diameter, length, delays, "
                "propellant mass, loaded mass, maker.",
            )
            if is_number(fields[0]) and entries:
                raise unread
    return entries


def _rocksim_entries(file: FilePath) -> list[Entry]:
    entries: list[Entry] = []
    parser = expat.ParserCreate()

    def start(tag: str, attributes: dict[str, str]) -> None:
        given = {key.lower(): value.strip() for key, value in attributes.items()}
        line = parser.CurrentLineNumber
        if tag.lower() == "engine":
            masses = given.get("propwt") or "0", given.get("initwt") or "0"
            entries.append(Entry(given.get("code") or file.path.stem, line, masses, GRAM_KG, []))
            has_column = given.get("auto-calc-mass", "").lower() in ("0", "false")
            if has_column or not masses[0].strip("0.,"):
                entries[-1].point_masses = []
        elif tag.lower() == "eng-data" and entries:
            entries[-1].points.append((line, given.get("t", ""), given.get("f", "")))
            if entries[-1].point_masses is not None:
                entries[-1].point_masses.append(given.get("m", ""))

    def entity(*_: object) -> None:
        raise fault(file, parser.CurrentLineNumber, "a motor file may not declare entities.")

    parser.StartElementHandler, parser.EntityDeclHandler = start, entity
    try:
        parser.Parse(file.text.lstrip(), True)
    except expat.ExpatError as error:
        raise fault(
            file, error.lineno, f"not valid XML: {expat.ErrorString(error.code)}."
        ) from None
    return entries
