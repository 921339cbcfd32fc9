"""From what a user names (a preset, a file or `gym:ID`) to checked settings and simulators."""

from __future__ import annotations

import dataclasses
import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from perilune.core.errors import InputError, suggest
from perilune.core.records import Array
from perilune.core.settings import Settings, Tables, check, read_toml
from perilune.core.simulator import Simulator
from perilune.missions import catalogue

if TYPE_CHECKING:
    from perilune.core.mission import Mission

RUN_KEYS = ("learner", "seed", "format", "name")  # in a file, but not the mission's own
EVALUATION_SLOTS, OUTSIDE_SLOTS = 2048, 16  # episodes in flight at once


def read_mission(named: str | os.PathLike[str]) -> tuple[str, Tables]:
    """A short name for what the user named, and its tables, not yet checked."""
    text = os.fspath(named)
    if preset := catalogue.presets().get(text):
        return text, read_toml(preset)
    path = Path(text).expanduser()
    if path.suffix.lower() == ".toml" or path.is_file():
        return path.stem, read_toml(path)
    raise InputError(
        f"'{text}' is no preset and no TOML file. {suggest(text, catalogue.presets())}"
    )


@dataclasses.dataclass(frozen=True)
class Scenario:
    """One of our missions, with its settings. Nothing is compiled until it is flown."""

    kind: str  # a file's `mission` key
    settings: Settings

    @functools.cached_property
    def mission(self) -> Mission:
        return catalogue.module(self.kind, "mission").build(self.settings)

    def simulator(self, slots: int, *, resets: bool, threads: int | None = None) -> Simulator:
        """One that resets itself has `slots` slots; one that does not has up to that many."""
        from perilune.core.driver import Driver  # late, so that bad settings are refused at once
        from perilune.core.kernels import RESET_SAME_STEP, REST

        if resets:
            return Driver(self.mission, slots, RESET_SAME_STEP, threads)
        return Driver(self.mission, min(slots, EVALUATION_SLOTS), REST, threads)

    def pilot(self, name: str) -> Callable[[Array], Array]:
        """A scripted pilot, as a function from flat observations to actions."""
        from perilune.core.kernels import pilot_kernel

        known, mission = catalogue.module(self.kind).PILOTS, self.mission
        if name not in known:
            raise InputError(f"'{self.kind}' has no pilot '{name}'. {suggest(name, known)}")
        fly_slots = pilot_kernel(getattr(catalogue.module(self.kind, "pilot"), name))
        shape = mission.action_space.shape or ()

        def act(observations: Array) -> Array:
            actions = np.zeros((len(observations), *(shape or (1,))))
            fly_slots(np.ascontiguousarray(observations), mission.params, actions)
            return actions.reshape(-1, *shape)

        return act

    def reference_simulator(self, slots: int) -> Simulator:
        """The outside environment that the mission mirrors."""
        from perilune.missions.outside import GymSimulator

        if self.mission.reference is None:
            raise InputError(f"The mission '{self.kind}' has no counterpart in Gymnasium.")
        ledger = dataclasses.replace(self.mission.ledger, reward_terms=())
        return GymSimulator(
            self.mission.reference, min(slots, OUTSIDE_SLOTS), resets=False, ledger=ledger
        )


def check_scenario(tables: Tables, source: str) -> Scenario:
    """`tables` holds the `mission` key and the mission's own tables."""
    tables = dict(tables)
    kind, known = tables.pop("mission", None), catalogue.missions()
    if kind is None:
        raise InputError(f"{source}: the key 'mission' is missing, as in mission = \"{known[0]}\".")
    if kind not in known:
        raise InputError(f"{source}: unknown mission {kind!r}. {suggest(str(kind), known)}")
    model = catalogue.module(kind, "config").MissionSettings
    for key in sorted(tables.keys() - model.model_fields.keys()):
        hint = suggest(key, [*model.model_fields, *RUN_KEYS])
        raise InputError(f"{source}: unknown setting '{key}'. {hint}")
    return Scenario(kind, check(model, tables, source))
