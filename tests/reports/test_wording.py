import shlex

import pytest

from perilune.cli.values import split_settings
from perilune.reports import wording


@pytest.mark.parametrize(
    ("rate", "text"),
    [(0, "0.0%"), (0.999, "99.9%"), (0.99999, "99.999%"), (2e-5, "0.002%"), (1, "100.0%")],
)
def test_a_share_reads_as_none_or_all_only_when_it_is(rate, text):
    assert wording.share(rate) == text


def test_close_numbers_get_the_digits_that_tell_them_apart():
    assert wording.numbers([3047.61, 3048.44]) == ["3047.61", "3048.44"]


def test_settings_survive_being_written_as_options():
    changes = {"a.b": "it's 1", "a.c": [{"mass": 1.5, "at": [0, 2]}], "a.d": True, "a.e": "1"}
    changes |= {"a.f": "full", "a.g": "True", "a.h": "motors/k.eng", "a.i": "inf"}
    assert split_settings(shlex.split(wording.options(changes, True))) == (["--nominal"], changes)
