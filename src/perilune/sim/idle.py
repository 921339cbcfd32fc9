"""Settings that can have no effect. A wind that never blew must not pass for a test withstood."""

import contextlib

from perilune.core.errors import InputError
from perilune.core.tables import Tables, flattened, setting, stack
from perilune.sim.loading import check_scenario
from perilune.sim.scenario import Scenario


def check_idle(scenario: Scenario, tables: Tables, changes: Tables, is_vetted: bool) -> list[str]:
    """The `scenario` is of a file's `tables` with a user's `changes`, and both are to blame.

    A preset or a run is vetted: what a change has left idle there is returned, to be dropped. So is
    that of a user's file. A file may keep the values of a table that it turns off itself.
    """
    if scenario.is_outside:
        return []
    changes, dropped = stack({}, changes), []
    for key, reason in _idle(scenario).items():
        switch = f"{key.partition('.')[0]}.enabled"
        if setting(changes, key) is None:
            if setting(stack(tables, changes), switch) is False or setting(tables, key) is None:
                continue
            if is_vetted or not _is_idle_in(tables, key, scenario.source):
                dropped.append(key)
                continue
        raise InputError(f"{scenario.source}: {key} would change nothing: {reason.rstrip('.')}.")
    return dropped


def _idle(scenario: Scenario) -> dict[str, str]:
    """Those that differ from their defaults, and why they are idle."""
    settings = scenario.settings
    changed = settings.model_dump(exclude_defaults=True)
    reasons = settings.idle_settings()
    for name, table in settings:
        if getattr(table, "enabled", True) is False:
            keys = flattened(changed.get(name) or {}).keys() - {"enabled"}
            why = f"{name}.enabled is false. Set it to true, or leave this out"
            reasons |= {f"{name}.{key}": why for key in sorted(keys)}
    return {key: why for key, why in reasons.items() if setting(changed, key) not in (None, {})}


def _is_idle_in(tables: Tables, key: str, source: str) -> bool:
    with contextlib.suppress(InputError):  # the file is whole only with the changes
        return key in _idle(check_scenario(tables, source))
    return True
