"""The kinds of argument that commands share."""

import re
import tomllib
from decimal import Decimal
from typing import Annotated, Any

from tyro import conf
from tyro.constructors import PrimitiveConstructorSpec

from perilune.core.errors import InputError

Changes = dict[str, Any]
Name = Annotated[str | None, conf.arg(metavar="NAME")]


def _whole_number(words: list[str]) -> int:
    """Also as 1e6 or 1,000,000."""
    written = re.fullmatch(r"[-+]?(\d{1,3}(,\d{3})+|\d+(_\d+)*|\d+(\.\d+)?[eE]\+?\d\d?)", words[0])
    if written and (number := Decimal(written[0].replace(",", ""))) == int(number):
        return int(number)
    raise ValueError(f"{words[0]!r} is not a whole number.")


Count = Annotated[
    int | None,
    PrimitiveConstructorSpec(1, "N", _whole_number, lambda _: True, lambda value: [str(value)]),
]


def parse_value(text: str) -> Any:
    """A value as it is written in TOML, where a plain word needs no quotes."""
    if text == "None":
        raise InputError("A setting cannot be None. Leave it out, or give a value.")
    text = text.lower() if text.lower() in ("true", "false") else text
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text
