"""What a file's `mission` key names: a folder of ours, or a user's `Definition`."""

from __future__ import annotations

import importlib
from dataclasses import dataclass
from types import ModuleType
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from perilune.sim.mission import Mission, Pilot
    from perilune.sim.settings import MissionTables


class Blueprint(Protocol):
    @property
    def settings_model(self) -> type[MissionTables]: ...

    @property
    def pilots(self) -> tuple[str, ...]: ...

    def build(self, settings: Any) -> Mission: ...


@dataclass(frozen=True)
class Folder:
    """One of our missions. Importing perilune reads this much; the modules load when needed."""

    package: str
    pilots: tuple[str, ...]
    time_limit_steps: int | None = None  # none where a deadline is a rule of the task

    @property
    def settings_model(self) -> type[MissionTables]:
        return self.module("config").MissionSettings

    def build(self, settings: Any) -> Mission:
        return self.module("mission").build(settings)

    def pilot(self, name: str) -> Pilot:
        return getattr(self.module("pilot"), name.replace("-", "_"))

    def module(self, name: str) -> ModuleType:
        return importlib.import_module(f"{self.package}.{name}")
