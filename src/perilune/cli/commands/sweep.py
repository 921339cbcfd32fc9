"""`perilune sweep`."""

from dataclasses import dataclass
from typing import ClassVar

from perilune.cli.arguments import Changes


@dataclass
class Sweep:
    """Not built yet."""

    takes_settings: ClassVar = False

    def __call__(self, changes: Changes) -> None:
        raise NotImplementedError
