"""`perilune report`."""

from dataclasses import dataclass
from typing import ClassVar

from perilune.cli.arguments import Changes


@dataclass
class Report:
    """Not built yet."""

    takes_settings: ClassVar = False

    def __call__(self, changes: Changes) -> None:
        raise NotImplementedError
