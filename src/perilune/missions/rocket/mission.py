"""The rocket's definition is that of its goal."""

import dataclasses
from typing import Any

from pydantic import model_validator

from perilune.core.errors import import_extra
from perilune.core.settings import Settings
from perilune.core.tables import Tables, setting
from perilune.missions.rocket.apogee import mission as apogee
from perilune.missions.rocket.apogee.settings import ApogeeSettings
from perilune.missions.rocket.landing import mission as landing
from perilune.missions.rocket.landing.settings import LandingSettings
from perilune.missions.rocket.orbit import mission as orbit
from perilune.missions.rocket.orbit.settings import OrbitSettings
from perilune.sim.definition import Definition
from perilune.sim.optimum import Solver


class _OneGoal(Settings):
    @model_validator(mode="before")
    @classmethod
    def _without_other_goals(cls, tables: Any) -> Any:
        """Another goal's setting is passed over at its default, and is otherwise refused."""
        kind, tables = _kind(tables), dict(tables)
        if kind not in GOALS:
            raise ValueError(f"goal.kind = {kind!r}: it must be one of {', '.join(GOALS)}.")
        known = {goal: _defaults(one.settings) for goal, one in GOALS.items()}
        for name, table in tables.items():
            for key in list(table) if isinstance(table, dict) else ():
                owners = [goal for goal in known if (name, key) in known[goal]]
                if not owners or kind in owners:
                    continue
                if table[key] != (known[owners[0]][name, key] or 0):
                    goals = " or ".join(f'"{goal}"' for goal in owners)
                    raise ValueError(f'{name}.{key} is for goal.kind = {goals}, not "{kind}".')
                tables[name] = {own: value for own, value in tables[name].items() if own != key}
        return tables


class Orbit(_OneGoal, OrbitSettings):
    start: None = None  # known, so that it is refused as a landing's


class Landing(_OneGoal, LandingSettings): ...


class Apogee(_OneGoal, ApogeeSettings):
    start: None = None


def optimum(scenario: Any) -> Solver:
    import_extra("casadi", "optimal", "Finding the optimum")
    from perilune.missions.rocket.optimal import solver

    return solver.Solver(scenario)


GOALS = {
    "orbit": dataclasses.replace(orbit.definition, settings=Orbit, optimum=optimum),
    "landing": dataclasses.replace(landing.definition, settings=Landing, optimum=optimum),
    "apogee": dataclasses.replace(apogee.definition, settings=Apogee),
}


def definition(tables: Tables) -> Definition:
    """An unknown goal is left for the settings to refuse, since that message names the file."""
    return GOALS.get(_kind(tables), GOALS["orbit"])


def _kind(tables: Tables) -> str:
    return str(setting(tables, "goal.kind") or "orbit")


def _defaults(settings: Any) -> dict[tuple[str, str], Any]:
    return {
        (name, key): field.default
        for name, table in settings.model_fields.items()
        for key, field in getattr(table.annotation, "model_fields", {}).items()
    }
