"""A run's settings, stacked: defaults, then the preset or file, then the user's changes."""

import functools
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import Field

from perilune.core import files
from perilune.core.errors import InputError, suggest
from perilune.core.input_files import FilePath, files_named
from perilune.core.settings import Settings, check
from perilune.core.tables import Tables, setting, stack, without
from perilune.learners import config as learners
from perilune.learners.base import LearnerSettings
from perilune.learners.config import LEARNERS
from perilune.learners.world_model import config as world_model
from perilune.runs import migrations
from perilune.runs.migrations import FORMAT
from perilune.sim.catalogue import presets
from perilune.sim.idle import check_idle
from perilune.sim.loading import RUN_KEYS, check_scenario, read_mission, without_removed_params
from perilune.sim.scenario import Scenario
from perilune.sim.simulator import MAX_SEED

BUDGET_KEYS = {"steps", "episodes"}


class Header(Settings):
    format: int = FORMAT
    name: str
    seed: int = Field(0, ge=0, le=MAX_SEED)
    learner: Tables = Field(default_factory=dict)


@dataclass(frozen=True)
class RunConfig:
    name: str
    seed: int
    scenario: Scenario
    learner: LearnerSettings

    def tables(self) -> Tables:
        """Every setting, in the form of a mission file that lies in the run's folder."""
        header = {
            "format": FORMAT,
            "name": self.name,
            "mission": self.scenario.kind,
            "seed": self.seed,
        }
        own, learner = (
            part.model_dump(mode="json", exclude_none=True)
            for part in (self.scenario.settings, self.learner)
        )
        return header | own | {"learner": learner}

    def check_size(self) -> None:
        self.learner.check_size(self.scenario.spaces[0])

    def input_files(self) -> dict[str, FilePath]:
        """The files that the settings name, by the names that `tables` gives them."""
        return files_named(self.scenario.settings, self.learner)

    def write(self, path: Path) -> None:
        """As a mission file, with copies of the files that it names in a folder beside it."""
        self.write_inputs(path.parent)
        files.write(path, self.to_toml().encode())  # last, so that all it names is there

    def write_inputs(self, folder: Path) -> None:
        for name, file in self.input_files().items():
            files.write(folder / name, file.content)

    def to_toml(self) -> str:
        try:
            return tomli_w.dumps(self.tables())
        except (TypeError, ValueError) as error:
            raise InputError(f"The settings must be values that TOML can hold: {error}.") from None


def configure(
    mission: str | os.PathLike[str], changes: Mapping[str, Any], *, is_run: bool = False
) -> RunConfig:
    """`is_run` if the file is a run's own, so that nothing in it is a user's to mend."""
    if not isinstance(mission, str | os.PathLike):
        raise InputError(f"Name a preset, a file or module:name, not a {type(mission).__name__}.")
    name, tables = read_mission(mission)
    source = os.fspath(mission)
    is_vetted = is_run or source in presets() or migrations.is_old(tables.get("format"), source)
    tables, changes = stack({"name": name}, migrations.settings(tables, source)), stack({}, changes)
    tables = without_removed_params(tables, source) if is_run else tables
    old, new = tables.get("learner", {}), changes.get("learner", {})
    if isinstance(old, dict) and isinstance(new, dict):
        tables["learner"] = _with_one_budget(_still_of_use(old, new), new)
    config = check_config(stack(tables, changes), source)
    if idle := check_idle(config.scenario, tables, changes, is_vetted):
        return check_config(functools.reduce(without, idle, stack(tables, changes)), source)
    return config


def _still_of_use(old: Tables, new: Tables) -> Tables:
    """One learner's tuned settings are no use to another, nor to another form of the same."""
    name = old.get("name", learners.DEFAULT_LEARNER)
    if new.get("name", name) != name:
        return {}
    resets = LEARNERS[name].settings.resets if str(name) in LEARNERS else {}
    changed = [key for key in resets if new.get(key, old.get(key)) != old.get(key)]
    return {key: old[key] for key in old if not any(key in resets[cause] for cause in changed)}


def _with_one_budget(base: Tables, changes: Tables) -> Tables:
    """A budget in steps replaces one in episodes, and the other way round."""
    replaced = BUDGET_KEYS if BUDGET_KEYS & changes.keys() else set()
    return {key: value for key, value in base.items() if key not in replaced} | changes


def _with_camera_if_needed(tables: Tables) -> Tables:
    """To ask for the world-model learner is to ask for frames."""
    return (
        {"camera": {}} | tables if setting(tables, "learner.name") == world_model.NAME else tables
    )


def check_config(tables: Tables, source: str, *, stored: bool = False) -> RunConfig:
    """`stored` tables are a run's own: a default that its mission has gained since is left out."""
    tables = migrations.settings(tables, source)
    tables = without_removed_params(tables, source) if stored else tables
    scenario = check_scenario(_with_camera_if_needed(tables), source)
    header = check(Header, {key: tables[key] for key in RUN_KEYS if key in tables}, source)

    name = str(header.learner.get("name", learners.DEFAULT_LEARNER))
    if name not in LEARNERS:
        raise InputError(f"{source}: unknown learner '{name}'. {suggest(name, LEARNERS)}")
    entry = LEARNERS[name]
    defaults = entry.outside_defaults if scenario.is_outside else entry.defaults
    if not stored:
        defaults = defaults | scenario.learner_defaults(name)
    given = _with_one_budget({"name": name, **defaults}, header.learner)
    learner = check(entry.settings, given, source, "learner")
    return RunConfig(header.name, header.seed, scenario, learner)
