"""The best that any pilot could do. A mission that has an optimum has a module of its name here."""

import importlib
from typing import Any, NamedTuple

from perilune.core.errors import InputError, import_extra
from perilune.sim.records import Array
from perilune.sim.scenario import Scenario


class Optimum(NamedTuple):
    figures: dict[str, float]  # named as the mission's metrics, and `time_s`
    columns: dict[str, Array]  # the flight, named as the mission's trajectory columns


def solver(scenario: Scenario) -> Any:
    """A `Solver`, as in `optimal.rocket`."""
    if not scenario.settings.has_optimum:
        raise InputError(
            f"There is no optimum for the mission '{scenario.kind}' with these settings. "
            "There is one for a rocket's orbit or landing, on engines without a thrust curve."
        )
    import_extra("casadi", "optimal", "Finding the optimum")
    return importlib.import_module(f"{__name__}.{scenario.kind}").Solver(scenario)
