"""The entry point: picks the command, prints its result, and turns errors into one line."""

import argparse
import contextlib
import gc
import inspect
import logging
import os
import re
import sys
from pathlib import Path
from typing import Any, NoReturn

import perilune
from perilune.cli import options
from perilune.cli.commands import COMMANDS, Command, Keywords
from perilune.cli.progress import progress_bar
from perilune.cli.values import split_settings
from perilune.core.errors import PeriluneError, suggest
from perilune.core.interrupts import EXIT_INTERRUPTED, STOPPED, interrupt_between_imports
from perilune.runs.runtime import own_process

EXIT_ERROR, EXIT_USAGE = 1, 2


def run() -> None:
    """`main`, in a process that is ours to set up."""
    for name in ("stdout", "stderr"):
        if (stream := getattr(sys, name)) is None:  # it was closed
            setattr(sys, name, Path(os.devnull).open("w"))  # noqa: SIM115
        elif stream.errors == "strict":  # and its encoding may lack a character
            stream.reconfigure(errors="backslashreplace")
    own_process(logging.StreamHandler(), trains_once=True)
    if not Path("policy.safetensors").exists():  # nothing in a run's folder is ever executed
        sys.path.append("")  # so that `module:name` finds a module in the current folder
    try:
        with interrupt_between_imports():
            sys.exit(main(sys.argv[1:]))
    finally:
        for stream in (sys.stdout, sys.stderr):
            try:
                stream.flush()
            except OSError:  # Python would try again as it exits, and complain
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        gc.freeze()  # which spares a last search for garbage


def main(arguments: list[str]) -> int:
    try:
        if arguments == ["--version"]:
            from importlib.metadata import version

            _print(version("perilune"))
            return 0
        rest, settings = split_settings(arguments)
        name, parsed = _parse(rest)
        command = COMMANDS[name]
        _perform(command, options.keywords(command.function, parsed, settings), "json" in parsed)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        return EXIT_ERROR
    except PeriluneError as error:
        _tell(f"perilune: {error}")
        return EXIT_ERROR
    except MemoryError as error:
        _tell(f"perilune: this machine has too little memory for that. {error}")
        return EXIT_ERROR
    except KeyboardInterrupt as stop:
        _tell(str(stop) or STOPPED)
        return EXIT_INTERRUPTED
    return 0


class _Parser(argparse.ArgumentParser):
    def print_help(self, file: Any = None) -> None:
        _print(self.format_help().rstrip())

    def error(self, message: str) -> NoReturn:
        _tell(f"{self.prog}: {message}\nFor the options, run: {self.prog} --help")
        sys.exit(EXIT_USAGE)


def _parse(arguments: list[str]) -> tuple[str, dict[str, Any]]:
    name, *rest = arguments or ["--help"]
    if name not in COMMANDS:
        _list_commands(name)
    command = COMMANDS[name]
    about = f"{options.summary(command.function)} {command.note}"
    parser = _Parser(f"perilune {name}", description=about, allow_abbrev=False)
    options.add_options(parser, command.function)
    if command.json:
        said = "Print one JSON object."
        parser.add_argument("--json", action="store_true", default=argparse.SUPPRESS, help=said)
    parsed, unknown = parser.parse_known_args(rest)
    if unknown:
        flags = re.findall(r"--[\w-]+", parser.format_usage())
        hint = suggest(unknown[0], flags) if unknown[0].startswith("-") else ""
        parser.error(f"'{unknown[0]}' is not expected here. {hint}".rstrip())
    return name, vars(parsed)


def _list_commands(word: str) -> NoReturn:
    """The answer to a first word that is no command."""
    parser = _Parser(
        "perilune",
        description=(perilune.__doc__ or "").partition("\n")[0],
        epilog="Change any setting by its dotted name, as in: perilune train lander "
        "--learner.width 64. For a command's options, run: perilune COMMAND --help",
    )
    if word not in ("-h", "--help"):
        parser.error(f"'{word}' is no command. {suggest(word, COMMANDS)}")
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    listing = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, command in COMMANDS.items():
        listing.add_parser(name, help=options.summary(command.function))
    parser.print_help()
    sys.exit()


def _perform(command: Command, given: Keywords, as_json: bool) -> None:
    given = given if as_json else command.text_defaults(given) | given
    with contextlib.ExitStack() as stack:
        if "progress" in inspect.signature(command.function).parameters:
            given["progress"] = stack.enter_context(progress_bar())
        stack.enter_context(contextlib.redirect_stdout(sys.stderr))  # Ray or a user's code prints
        result = command.function(**given)
    # The warnings come last, where the eye is when a command ends.
    warnings = "\n".join(f"WARNING: {warning}" for warning in command.warnings(result))
    if as_json and command.json:
        _print(command.json(result))
        if warnings:
            _tell(warnings)
    else:
        _print(f"{command.text(result, given)}\n\n{warnings}".rstrip())
    if error := command.error(result):
        raise PeriluneError(error)


def _print(text: str) -> None:
    try:
        print(text, flush=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise PeriluneError(f"Cannot write to standard output: {error.strerror}.") from None


def _tell(text: str) -> None:
    with contextlib.suppress(OSError):  # there is nowhere left to say so
        print(text, file=sys.stderr, flush=True)
