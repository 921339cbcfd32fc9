"""A function's parameters as a command's options, with its docstring for their help.

The first parameter is positional, and each other one a flag, whose form follows from its type.
"""

import argparse
import inspect
import os
import re
import types
import typing
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal

import perilune
from perilune.cli import values
from perilune.core.errors import InputError

Function = Callable[..., Any]
VARIED = {  # the parameters that map settings to values: the form of one entry, and its reader
    "grid": ("KEY=A,B", values.values),
    "search": ("KEY=A,B|KEY=LOW:HIGH[:log]", values.values_or_range),
}


def summary(function: Function) -> str:
    return (inspect.getdoc(function) or "").partition("\n\n")[0]


def add_options(parser: argparse.ArgumentParser, function: Function) -> None:
    parameters, helps = inspect.signature(function).parameters, _helps(function)
    for place, (name, parameter) in enumerate(parameters.items()):
        if name in ("settings", "progress"):  # a terminal has forms of its own for these
            continue
        kinds, default = _kinds(function, parameter), parameter.default
        flag, said = _flag(name), re.sub(r"`(\w+)`", lambda m: _flag(m[1]), helps.get(name, ""))
        several = any(typing.get_origin(kind) in (Iterable, Sequence, list) for kind in kinds)
        form = _form(name, kinds)
        if place == 0:
            flag, form = name, {"metavar": name.upper(), "nargs": "+" if several else None}
        elif default is True:
            flag, said = _flag(f"no_{name}"), f"Do not {said[:1].lower()}{said[1:]}"
            form = {"action": "store_false", "dest": name}
        elif default is False:
            form = {"action": "store_true"}
        elif several or name in VARIED:
            said += " It can be repeated."
            form |= {"action": "append"}
        elif default is parameter.empty:
            form |= {"required": True}
        elif default is not None:
            said += f" (default: {default})"
            form |= {"default": default}
        parser.add_argument(flag, help=said.replace("%", "%%"), **form)
    if "settings" in parameters:
        parser.epilog = "Change a setting of the mission's file with: --TABLE.KEY VALUE"


def keywords(
    function: Function, parsed: dict[str, Any], settings: dict[str, Any]
) -> dict[str, Any]:
    """What to call it with. An option that was left out is left to the function."""
    parameters = inspect.signature(function).parameters
    if settings and "settings" not in parameters:
        raise InputError(f"This command takes no settings, such as --{next(iter(settings))}.")
    parsed = parsed | {"settings": settings}
    given = {name: parsed[name] for name in parameters if parsed.get(name) is not None}
    for name in given.keys() & VARIED.keys():
        given[name] = values.by_setting(_flag(name), given[name], VARIED[name][1])
    return given


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _helps(function: Function) -> dict[str, str]:
    """The entries under `Args`, and those of a function that the others are said to be as in."""
    prose, _, section = (inspect.getdoc(function) or "").partition("\nArgs:\n")
    entries = re.findall(r"^ {4}(\w+): (.*(?:\n {8}.*)*)", section, re.MULTILINE)
    model = re.search(r"are\s+as\s+in\s+`(\w+)`", prose)
    return (_helps(getattr(perilune, model[1])) if model else {}) | dict(entries)


def _kinds(function: Function, parameter: inspect.Parameter) -> tuple[Any, ...]:
    """The types that it takes. The function's own hints name a result that is not yet imported."""
    alone = types.SimpleNamespace(__annotations__={"hint": parameter.annotation})
    hint = typing.get_type_hints(alone, function.__globals__)["hint"]
    is_union = typing.get_origin(hint) in (typing.Union, types.UnionType)
    return typing.get_args(hint) if is_union else (hint,)


def _form(name: str, kinds: tuple[Any, ...]) -> dict[str, Any]:
    """How one value is read, and shown in the help."""
    if name in VARIED:
        return {"metavar": VARIED[name][0]}
    if typing.get_origin(kinds[0]) is Literal:
        return {"choices": typing.get_args(kinds[0])}
    if kinds[0] in (int, float):
        return {"type": values.whole_number if kinds[0] is int else float, "metavar": "N"}
    return {"metavar": "PATH" if os.PathLike[str] in kinds else None}
