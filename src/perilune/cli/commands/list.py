"""`perilune list`."""

from dataclasses import dataclass
from typing import ClassVar

from perilune.cli import text
from perilune.cli.arguments import Changes


@dataclass
class List:
    """Show the missions, their scripted pilots, and the learners."""

    takes_settings: ClassVar = False

    def __call__(self, changes: Changes) -> None:
        print(text.catalogue())
