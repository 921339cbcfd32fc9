"""Values as they are typed: counts, dotted settings, and the values of a grid or a search."""

import argparse
import re
import tomllib
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from perilune.core.errors import InputError


def whole_number(text: str) -> int:
    """Also as 1e6 or 1,000,000."""
    written = re.fullmatch(r"[-+]?(\d{1,3}(,\d{3})+|\d+(_\d+)*|\d+(\.\d+)?[eE]\+?\d\d?)", text)
    if written and (number := Decimal(text.replace(",", ""))) == int(number):
        return int(number)
    raise argparse.ArgumentTypeError(f"{text!r} is not a whole number.")


def value(text: str) -> Any:
    """As it is written in TOML, where a plain word needs no quotes."""
    if text == "None":
        raise InputError("A setting cannot be None. Leave it out, or give a value.")
    text = text.lower() if text.lower() in ("true", "false") else text
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text


def values(text: str) -> list[Any]:
    """A,B,C, with or without brackets round them."""
    for listed in (text, f"[{text}]"):
        if isinstance(parsed := value(listed), list):
            return parsed
    return [value(part.strip()) for part in text.strip("[]").split(",") if part.strip()]


def values_or_range(text: str) -> list[Any] | tuple[Any, ...]:
    if ":" not in text or "," in text:
        return values(text)
    return tuple(value(part.strip()) for part in text.split(":"))


def by_setting(flag: str, given: list[str], read: Callable[[str], Any]) -> dict[str, Any]:
    """From each KEY=VALUES."""
    found = {}
    for entry in given:
        key, _, text = entry.partition("=")
        key = key.strip().replace("-", "_")
        if not (key and text.strip()):
            raise InputError(f"{flag} {entry}: give a setting's values, as learner.width=32,64.")
        if key in found:
            raise InputError(f"{flag} names '{key}' twice.")
        found[key] = read(text.strip())
    return found


def split_settings(arguments: list[str]) -> tuple[list[str], dict[str, Any]]:
    """Take out each `--table.key VALUE`. Which of them exist depends on the mission."""
    rest, settings = [], {}
    remaining = iter(arguments)
    for argument in remaining:
        flag, equals, text = argument.partition("=")
        if not (flag.startswith("--") and "." in flag):
            rest.append(argument)
            continue
        text = text if equals else next(remaining, "--")
        if text.startswith("--"):
            raise InputError(f"{flag} needs a value.")
        settings[flag.removeprefix("--").replace("-", "_")] = value(text)
    return rest, settings
