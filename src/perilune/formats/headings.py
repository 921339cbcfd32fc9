"""What a column's heading says: which quantity it holds, and in what unit."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from perilune.formats.numerals import is_number

_BRACKETED = re.compile(r"[(\[{](?!power)([^()\[\]{}]*)[)\]}]", re.I)  # (power off) is no unit
_PART = re.compile(r"\(([^()]*)\) ?\([ \u200b?]*\)")  # OpenRocket's, before an empty unit
_QUALIFIERS = {  # words after a name that are no unit
    *("in", "en", "of", "since", "from", "start", "ignition", "elapsed", "rel", "relative"),
    *("stamp", "value", "data", "curve", "reading", "total", "net", "axial", "cell", "number"),
    *("no", "measured", "filtered", "smoothed", "corrected", "calibrated", "avg", "mean", "utc"),
}
_LESSER = {  # a column with such a word is uncalibrated, or a part of the whole
    *("raw", "adc", "counts", "base", "friction", "pressure", "wave", "fin", "fins", "nose"),
}
_DESIGNATION = re.compile(r"(?<![^\W_])(?!F\d\b)[A-O]\d+[A-Z]*", re.I)  # the motor G80 is no gram
_PLACEHOLDERS = {"x", "y", "a", "b", "v", "var", "col", "column", "ch", "channel"}


def words(text: str) -> list[str]:
    """In lower case and without accents. `timeStamp_ms` gives time, stamp and ms."""
    text = _DESIGNATION.sub(" ", unicodedata.normalize("NFKD", text))
    text = re.sub(r"(?<=[a-z]{3})(?=[A-Z])", " ", text)
    text = "".join(letter for letter in text if not unicodedata.combining(letter))
    return re.findall(r"(?:[^\W\d_]|[%\ufffd])+", text.lower())


@dataclass(frozen=True)
class Quantity:
    names: tuple[str, ...]  # the surest first; messages use the first
    units: Mapping[str, float] = field(default_factory=dict)  # factors to SI, in lower case
    units_hint: str = ""

    def rank(self, heading: str) -> tuple[int, ...] | None:
        """How well the heading names this quantity, where least is best; None if it does not."""
        if (found := self._split(heading)) is None:
            return None
        place, before, after = found
        said = before + after + words(" ".join(_PART.findall(heading)))
        others = [word for word in said if word not in (*self.units, "in", "rocket")]
        unknown_unit = self.unit(heading) not in ("", *self.units)
        return unknown_unit, not _LESSER.isdisjoint(others), place, len(others)

    def column(self, headings: Sequence[str]) -> tuple[tuple[int, ...], int] | None:
        """The rank and the place of the heading that names this quantity best."""
        ranked = [(rank, at) for at, heading in enumerate(headings) if (rank := self.rank(heading))]
        return min(ranked, default=None)

    def may_head(self, heading: str) -> bool:
        """By its name, by its unit, or by saying nothing of what it is."""
        plain = set(words(heading)) <= _QUALIFIERS | _PLACEHOLDERS
        says = self.rank(heading) or self.unit(heading) in self.units or plain
        return bool(says) and not is_number(heading)

    def unit(self, heading: str) -> str:
        """The unit that the heading gives, known or not, or nothing."""
        bracketed = ["".join(words(part)) for part in _BRACKETED.findall(_PART.sub("", heading))]
        said = words(_BRACKETED.sub(" ", heading))
        after = found[2] if (found := self._split(heading)) else []
        offered = [word for word in bracketed + after if word and word not in _QUALIFIERS]
        known = [word for word in offered or said[-1:] + said[:1] if word in self.units]
        return (known or offered or [""])[0]

    def _split(self, heading: str) -> tuple[int, list[str], list[str]] | None:
        """Which name the heading holds, and the words before and after it."""
        said = f" {' '.join(words(_BRACKETED.sub(' ', heading)))} "
        for place, name in enumerate(self.names):
            before, found, after = said.partition(f" {name} ")
            if found:
                return place, before.split(), after.split()
        return None


def spellings(*units: tuple[str, float]) -> dict[str, float]:
    return {word: factor for names, factor in units for word in names.split()}
