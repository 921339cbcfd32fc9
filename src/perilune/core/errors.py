"""The errors that a user can mend. The command line prints them without a traceback."""

import difflib
import importlib
import traceback
from collections.abc import Iterable
from numbers import Integral
from pathlib import Path
from types import ModuleType


class PeriluneError(Exception):
    """Something went wrong, and the message says what to do about it."""


class InputError(PeriluneError, ValueError):
    """A file, setting, action or observation that cannot be used."""


class DivergedError(PeriluneError):
    """Training met a number that is not finite."""


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or all of them if none is near."""
    known = list(known)
    if nearest := difflib.get_close_matches(word.lower(), known, n=1, cutoff=0.5):
        return f"Did you mean '{nearest[0]}'?"
    return f"Known: {', '.join(known) or 'none'}."


def blame(error: BaseException) -> str:
    """An error in a user's code, in one line, with the place where perilune called that code."""
    package = str(Path(__file__).parents[1])
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [one for one in frames if not one.filename.startswith((package, "<"))]
    inner = [one for one in theirs if one.filename == theirs[0].filename]
    place = f"{Path(inner[-1].filename).name}, line {inner[-1].lineno}: " if inner else ""
    return f"{place}{type(error).__name__}: {' '.join(str(error).split())}"


def check_count(name: str, count: int, most: int) -> None:
    if not (isinstance(count, Integral) and 1 <= count <= most):
        raise InputError(f"{name} must be a whole number from 1 to {most:,}, not {count!r}.")


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise PeriluneError(
            f"{purpose} needs the '{extra}' extra. "
            f'In the perilune folder, run: pip install ".[{extra}]"'
        ) from None
