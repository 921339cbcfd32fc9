"""The kinds of argument that commands share."""

import tomllib
from typing import Annotated, Any

from tyro import conf

from perilune.core.errors import InputError

Changes = dict[str, Any]
Name = Annotated[str | None, conf.arg(metavar="NAME")]
Count = Annotated[int | None, conf.arg(metavar="N")]


def parse_value(text: str) -> Any:
    """A value as it is written in TOML, where a plain word needs no quotes."""
    if text == "None":
        raise InputError("A setting cannot be None. Leave it out, or give a value.")
    text = text.lower() if text.lower() in ("true", "false") else text
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text
