import subprocess
import sys

import pytest

from perilune.core import shell


def test_a_posix_shell_reads_back_the_words():
    words = ["my runs/a", "it's", "$HOME", "[1,2]", ""]
    line = shell.command("printf", "%s\\n", *words)
    assert subprocess.check_output(line, shell=True, text=True).splitlines() == words


@pytest.mark.parametrize("word", [r"runs\lander", r"C:\My runs\a", "My runs\\", "--seed", ""])
def test_on_windows_a_path_is_quoted_as_python_quotes_it(monkeypatch, word):
    monkeypatch.setattr(sys, "platform", "win32")
    assert shell.command(word) == subprocess.list2cmdline([word])


def test_on_windows_what_the_shell_would_act_on_stays_within_quotes(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert shell.command("R&D", "[8,8]", '["a&b"]') == '"R&D" "[8,8]" "[""a&b""]"'
