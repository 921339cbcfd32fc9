"""From what a user names to a world, and the controller that flies in it.

A run's controller is frozen. Settings that are changed for a flight change the world alone.
"""

import contextlib
import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from perilune.core.errors import InputError
from perilune.core.tables import Tables, flattened, setting, stack
from perilune.learners.policy import Policy
from perilune.runs.config import configure
from perilune.runs.episodes import Episodes
from perilune.runs.run import CONFIG, Run
from perilune.runs.verdict import Verdict
from perilune.sim.catalogue import imported
from perilune.sim.controller import Controller, OwnPilot
from perilune.sim.loading import RUN_KEYS, is_mission
from perilune.sim.scenario import Scenario

Named = str | os.PathLike[str]  # a run's folder, or a mission
Pilot = Any  # a scripted pilot's name, `module:name`, or a user's function or object


@dataclasses.dataclass(frozen=True)
class Flier:
    scenario: Scenario
    controller: Controller
    run: Run | None = None
    pilot: Pilot = None  # as it was given; None where the run's policy flies
    changes: Tables = dataclasses.field(default_factory=dict)  # by dotted name
    nominal: bool = False

    @property
    def pilot_name(self) -> str | None:
        return _name(self.pilot)

    def verdict(self, flown: Episodes) -> Verdict:
        return dataclasses.replace(
            Verdict.of(flown),
            pilot=self.pilot_name,
            settings=self.changes,
            nominal=self.nominal,
            warnings=self.run.warnings if self.run and self.pilot is None else [],
            mission_digest=self.scenario.digest,
        )


def flier_of(
    named: Named,
    pilot: Pilot = None,
    changes: Mapping[str, Any] | None = None,
    nominal: bool = False,
) -> Flier:
    is_run = (Path(named).expanduser() / CONFIG).is_file()
    if pilot is None and is_mission(named) and not is_run:
        raise InputError(f"{named} is a mission. Give a run's folder, or name a --pilot.")
    run = Run(named) if is_run or pilot is None else None
    changes = flattened(stack({}, changes or {}), whole_lists=True)

    def world(changes: Tables) -> Scenario:
        scenario = world_of(named, changes)
        if nominal and not scenario.settings.for_nominal:
            raise InputError(f"The mission '{scenario.kind}' has no dispersions to turn off.")
        implied = _needed_by(pilot, scenario) | (scenario.settings.for_nominal if nominal else {})
        return world_of(named, changes | implied) if implied else scenario

    flier = flier_in(world(changes), run, pilot)
    for key in changes if run and not flier.scenario.is_outside else ():
        with contextlib.suppress(InputError):  # the other changes need this one
            others = flier_in(world({k: changes[k] for k in changes if k != key}), run, pilot)
            if others.scenario.digest == flier.scenario.digest and _differ(others, flier, key):
                break
    else:
        return dataclasses.replace(flier, changes=changes, nominal=nominal)
    raise InputError(
        f"{key} would change nothing in the world, and the controller of {run} is frozen. "
        "To change the controller, train another."
    )


def _differ(one: Flier, other: Flier, key: str) -> bool:
    """In this setting, and in no camera, which a digest does not see."""
    first, second = (setting(flier.scenario.settings.model_dump(), key) for flier in (one, other))
    return first != second and one.scenario.camera == other.scenario.camera


def world_of(named: Named, changes: Mapping[str, Any]) -> Scenario:
    if unused := [key for key in changes if key.partition(".")[0] in RUN_KEYS]:
        raise InputError(f"'{unused[0]}' is a setting of training, and would change nothing here.")
    saved = Path(named).expanduser() / CONFIG
    return configure(saved if saved.is_file() else named, changes, is_run=saved.is_file()).scenario


def flier_in(world: Scenario, run: Run | None, pilot: Pilot) -> Flier:
    if pilot is None:
        assert run
        world = world.with_controller_of(run.config.scenario)
        return Flier(*_fitted(run.policy, world, f"The policy in {run}"), run)
    if run:  # so that a pilot and the policy are made for the same vehicle
        made_for = world_of(run, _needed_by(pilot, world))
        world = world.with_controller_of(made_for)
    if _is_scripted(pilot):
        if pilot.endswith(".py"):
            raise InputError(f"{pilot}: name a pilot of your own as {Path(pilot).stem}:NAME.")
        return Flier(world, world.pilot(pilot), run, pilot)
    own, name = imported(pilot) if isinstance(pilot, str) else pilot, f"The pilot {_name(pilot)}"
    if isinstance(own, Policy):
        return Flier(*_fitted(own, world, name), run, pilot)
    return Flier(world, OwnPilot(own, name, *world.spaces), run, pilot)


def _name(pilot: Pilot) -> str | None:
    if pilot is None or isinstance(pilot, str):
        return pilot
    return getattr(pilot, "__name__", type(pilot).__name__)


def _is_scripted(pilot: Pilot) -> bool:
    return isinstance(pilot, str) and ":" not in pilot


def _needed_by(pilot: Pilot, scenario: Scenario) -> Tables:
    """A scripted pilot reads the instruments, and no frames."""
    if not _is_scripted(pilot):
        return {}
    return scenario.settings.for_pilots | ({"camera.enabled": False} if scenario.camera else {})


def _fitted(policy: Policy, world: Scenario, name: str) -> tuple[Scenario, Policy]:
    world = world.with_names(policy.names)
    if fitted := policy.for_spaces(*world.spaces):
        return world, fitted
    raise InputError(f"{name} has other observations or actions than these settings give.")
