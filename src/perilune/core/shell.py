"""Commands that are printed for a user to paste."""

import os
import re
import shlex
import sys


def command(*words: str | os.PathLike[str]) -> str:
    """Quoted for this platform's shell."""
    return " ".join(map(_for_windows if sys.platform == "win32" else shlex.quote, map(str, words)))


def _for_windows(word: str) -> str:
    """By Microsoft's "Parsing C command-line arguments". cmd takes single quotes for text.

    `subprocess.list2cmdline` is not for a shell: it leaves & and the comma bare. And the \\" that
    it writes would end the string in cmd and PowerShell, which "" does not.
    """
    if re.fullmatch(r"[\w./\\:+-]+", word):
        return word
    escaped = re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""')
    return f'"{escaped}"'
