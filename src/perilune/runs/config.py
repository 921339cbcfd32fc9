"""A run's settings, stacked: defaults, then the preset or file, then the user's changes."""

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
from perilune.core.tables import Tables, setting, stack
from perilune.learners import config as learners
from perilune.learners.base import LearnerSettings
from perilune.runs.learners import LEARNERS, with_camera_if_needed
from perilune.sim.loading import RUN_KEYS, check_scenario, read_mission
from perilune.sim.scenario import Scenario
from perilune.sim.simulator import MAX_SEED

FORMAT = 1  # of the run folder and every file in it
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
        for name, file in self.input_files().items():
            files.write(path.parent / name, file.content)
        files.write(path, self.to_toml().encode())  # last, so that all it names is there

    def to_toml(self) -> str:
        try:
            return tomli_w.dumps(self.tables())
        except (TypeError, ValueError) as error:
            raise InputError(f"The settings must be values that TOML can hold: {error}.") from None


def configure(mission: str | os.PathLike[str], changes: Mapping[str, Any]) -> RunConfig:
    name, tables = read_mission(mission)
    source = os.fspath(mission)
    tables, changes = stack({"name": name}, tables), stack({}, changes)
    old, new = tables.get("learner", {}), changes.get("learner", {})
    if isinstance(old, dict) and isinstance(new, dict):
        tables["learner"] = _with_one_budget(_still_of_use(old, new), new)
    config = check_config(stack(tables, changes), source)
    if not config.scenario.is_outside:
        _refuse_changes_to_what_is_off(config.scenario.settings.model_dump(), changes)
    return config


def _refuse_changes_to_what_is_off(tables: Tables, changes: Tables) -> None:
    """A stronger wind that does not blow would pass for a test that the policy has stood."""
    for name, changed in changes.items():
        is_off = setting(tables, f"{name}.enabled") is False
        if is_off and changed and "enabled" not in changed:
            raise InputError(
                f"{name}.{next(iter(changed))} would change nothing, since {name}.enabled is "
                f"false. Add: --{name}.enabled true"
            )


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


def check_format(version: object, source: object) -> None:
    if isinstance(version, int) and version > FORMAT:
        raise InputError(
            f"{source}: written in format {version} by a newer perilune; "
            f"this one reads format {FORMAT}. Upgrade perilune."
        )


def check_config(tables: Tables, source: str, *, stored: bool = False) -> RunConfig:
    """`stored` tables are a run's own: a default that its mission has gained since is left out."""
    check_format(tables.get("format"), source)
    scenario = check_scenario(with_camera_if_needed(tables), source)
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
