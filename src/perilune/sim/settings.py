"""What every mission's settings can say of themselves."""

from typing import ClassVar

from perilune.core.settings import Settings
from perilune.core.tables import Tables


class MissionTables(Settings):
    for_pilots: ClassVar[Tables] = {}  # the changes that a scripted pilot needs
    for_nominal: ClassVar[Tables] = {}  # and those that turn the dispersions off, if it has any
    # The keywords of the Gymnasium environment that it mirrors, and the setting for each.
    gymnasium_options: ClassVar[dict[str, str]] = {}

    @property
    def has_optimum(self) -> bool:
        """Whether the definition's `optimum` can solve it."""
        return True

    def suits(self, pilot: str) -> bool:
        return True

    def idle_settings(self) -> dict[str, str]:
        """Those that can have no effect as the others stand, by dotted name, and why."""
        return {}
