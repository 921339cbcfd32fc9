"""The entry point: picks the command, and turns errors into one line and an exit status."""

import gc
import logging
import os
import sys
from pathlib import Path
from typing import Any

import tyro

from perilune.cli import commands
from perilune.cli.arguments import parse_value
from perilune.core.errors import InputError, PeriluneError
from perilune.core.memory import keep_freed_memory
from perilune.core.notices import log
from perilune.runs.runtime import expect_one_run, tune_jax

DESCRIPTION = """Learn flight guidance in seconds, and show that it works.

Change any setting by its dotted name, as in: perilune train lander --learner.width 64"""
EXIT_ERROR, EXIT_INTERRUPTED = 1, 130


def main(arguments: list[str]) -> int:
    if arguments == ["--version"]:
        from importlib.metadata import version

        print(version("perilune"))
        return 0
    try:
        rest, changes = _split_settings(arguments or ["--help"])
        command = tyro.cli(
            commands.Command,
            prog="perilune",
            description=DESCRIPTION,
            args=rest,
            config=commands.STYLE,
        )
        if changes and not command.takes_settings:
            raise InputError(f"This command takes no settings, such as --{next(iter(changes))}.")
        command(changes)
    except PeriluneError as error:
        print(f"perilune: {error}", file=sys.stderr)
        return EXIT_ERROR
    except MemoryError as error:
        print(f"perilune: this machine has too little memory for that. {error}", file=sys.stderr)
        return EXIT_ERROR
    except KeyboardInterrupt as stop:
        print(str(stop) or "Stopped.", file=sys.stderr)
        return EXIT_INTERRUPTED
    return 0


def run() -> None:
    """`main`, in a process that is ours to set up."""
    # Importing Numba and JAX makes a million objects that live to the end. Searching them for
    # garbage, on the way up and again at exit, would take a sixth of a short run.
    gc.set_threshold(1_000_000)
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    tune_jax()
    expect_one_run()
    keep_freed_memory()
    if not Path("policy.safetensors").exists():  # nothing in a run's folder is ever executed
        sys.path.append("")  # so that gym:module:ID finds a module in the current folder
    try:
        status = main(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = EXIT_ERROR
    gc.freeze()
    sys.exit(status)


def _split_settings(arguments: list[str]) -> tuple[list[str], dict[str, Any]]:
    """Take out each `--table.key VALUE`. Which of them exist depends on the mission."""
    rest, changes = [], {}
    remaining = iter(arguments)
    for argument in remaining:
        flag, equals, text = argument.partition("=")
        if not (flag.startswith("--") and "." in flag):
            rest.append(argument)
            continue
        text = text if equals else next(remaining, "--")
        if text.startswith("--"):
            raise InputError(f"{flag} needs a value.")
        changes[flag.removeprefix("--").replace("-", "_")] = parse_value(text)
    return rest, changes
