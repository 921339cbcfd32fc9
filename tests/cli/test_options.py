import argparse
from collections.abc import Sequence
from typing import Literal

import pytest

from perilune.cli import options
from perilune.cli.commands import COMMANDS


def parser_of(function):
    parser = argparse.ArgumentParser()
    options.add_options(parser, function)
    return parser


def launch(
    pad: str,
    *,
    hold_s: float = 1.5,
    stages: int | None = None,
    crew: str | Sequence[str] = (),
    fuel: Literal["solid", "liquid"] = "solid",
    countdown: bool = True,
    seed: int = 0,
):
    """Go up.

    The others are as in `evaluate`.

    Args:
        hold_s: Wait, with 100% of
            the `crew`.
        countdown: Count down.
    """


def test_a_keyword_becomes_a_flag_of_its_type():
    line = "39a --hold-s 0.5 --stages 1e1 --crew a --crew b --no-countdown"
    given = options.keywords(launch, vars(parser_of(launch).parse_args(line.split())), {})
    assert given == {
        "pad": "39a",
        "hold_s": 0.5,
        "stages": 10,
        "crew": ["a", "b"],
        "fuel": "solid",
        "countdown": False,
        "seed": 0,
    }


def test_the_help_is_the_docstrings():
    shown = " ".join(parser_of(launch).format_help().split())
    assert "--hold-s N Wait, with 100% of the --crew. (default: 1.5)" in shown
    assert "Do not count down." in shown and "Episode k has this seed + k." in shown


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_has_a_sentence_of_help(name):
    parser = parser_of(COMMANDS[name].function)
    assert all(action.help[0].isupper() for action in parser._actions[1:])
    assert "`" not in parser.format_help() + options.summary(COMMANDS[name].function)
