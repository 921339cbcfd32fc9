"""Tries a user's mission before it flies, first as plain Python, where a mistake shows its line."""

import contextlib
import copy
import dis
import re
from collections.abc import Iterator
from numbers import Real
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from perilune.core.errors import InputError, blame
from perilune.sim.definition import FLYING, Definition
from perilune.sim.mission import Mission
from perilune.sim.observation import Observation
from perilune.sim.records import Array, Fields, leaves
from perilune.sim.simulator import Space

STEPS = 50


@contextlib.contextmanager
def blaming(source: str, theirs: bool) -> Iterator[None]:
    """An error names the mission's source and, if the code is a user's, its line."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from error.__cause__
    except Exception as error:
        if not theirs:
            raise
        raise InputError(f"{source}: {blame(error)}") from error


def dry_run(given: Definition, mission: Mission) -> None:
    from perilune.sim.driver import Driver

    shown, params = mission.definition, mission.values
    mission.params.flags.writeable = False  # all slots share them
    mission.values = Fields(mission.params[0])
    with np.errstate(all="ignore"):  # the random stream overflows by design
        _check_returns(given, mission)
        first, second = _fly(mission), _fly(mission)
        fields = zip(leaves(first).values(), leaves(second).values(), strict=True)  # no padding
        if any(one.tobytes() != other.tobytes() for one, other in fields):
            raise InputError("one seed gave two episodes. Sample only from the stream.")
        states = Fields(first)
        _check("measure", shown.measure(states[-1], params), given.measure and given.metrics)
        if given.at_time_limit:
            _check("at_time_limit", shown.at_time_limit(states[-1], params), type(given.success))
        shown.sampled(states, params)
        columns = shown.columns(states, params) if mission.charted_columns else {}
        for role, name, known in [
            *(("charted_columns", one, columns) for one in mission.charted_columns),
            ("charted_metric", shown.charted_metric, [None, *mission.ledger.metrics]),
        ]:
            if name not in known:
                raise InputError(f"{role}: there is no '{name}'.")
        for name, pilot in given.pilots.items():
            _check_pilot(name, pilot, mission)
        _check_dispersions(given, mission)
    mission.params.flags.writeable = True
    try:
        Driver(mission, 1, AutoresetMode.DISABLED).reset(0)
    except InputError:
        raise
    except Exception as error:  # Numba has no one kind of error
        raise InputError(f"its code cannot be compiled. {_cause(error, given)}") from None


def _check(role: str, returned: Any, kind: Any) -> None:
    if kind and not isinstance(returned, kind):
        raise InputError(f"{role} must return a {kind.__name__}, and it returned {returned!r}.")


def _check_pilot(name: str, pilot: Any, mission: Mission) -> None:
    seen = np.zeros(mission.observation_space.shape, np.float32)
    returned = pilot(seen, mission.values, np.zeros(mission.action_space.shape or 1))
    stores = [one for one in dis.get_instructions(pilot) if one.opname.startswith("STORE_FAST")]
    action = pilot.__code__.co_varnames[2]
    if returned is not None or any(action == np.ravel(one.argval)[0] for one in stores):
        raise InputError(f"the pilot '{name}' must fill in its action, as {action}[0] = ...")


def _check_dispersions(given: Definition, mission: Mission) -> None:
    for name in sorted(given.dispersions.keys() - mission.world_params):
        raise InputError(f"dispersions: '{name}' would change nothing, since no rule reads it.")
    mission.rules.observe(mission.start(1)[0], mission.values, observation := Observation())
    if observation.inputs != mission.declared:
        raise InputError(
            "an input's unit or bounds differ by episode. Take them from params.onboard."
        )


def _check_returns(given: Definition, mission: Mission) -> None:
    state, stream = mission.start(0)
    if given.reset(state, mission.values, stream) is not None:
        raise InputError("reset must set the state's fields, and return nothing.")
    if given.onboard and given.onboard.command:
        return  # its step takes commands, which `_fly` works out
    action = np.array(_random_actions(mission).sample(), float, ndmin=1)
    returned = given.step(state, mission.values, action, stream)
    kinds = given.reward_terms or Real, type(given.success)
    if not (
        type(returned) is tuple and len(returned) == 2 and all(map(isinstance, returned, kinds))
    ):
        wanted = f"({(given.reward_terms or float).__name__}, {kinds[1].__name__})"
        raise InputError(f"step must return {wanted}, and it returned {returned!r}.")


def _random_actions(mission: Mission) -> Space:
    actions = copy.deepcopy(mission.action_space)
    actions.seed(0)
    return actions


def _fly(mission: Mission) -> Array:
    """The states of seed 0's first steps, under random actions."""
    actions = _random_actions(mission)
    state, stream = mission.start(0)
    states = [np.array(state, copy=True)]
    for _ in range(STEPS):
        action = np.array(actions.sample(), float, ndmin=1)
        _, outcome = mission.rules.step(state, mission.values, action, stream)
        mission.rules.observe(state, mission.values, observation := Observation())
        if observation.inputs != mission.declared:
            raise InputError("observe must add the same inputs, with the same units, in any state.")
        states.append(np.array(state, copy=True))
        if outcome != FLYING:
            break
    return np.array(states)


def _cause(error: Exception, given: Definition) -> str:
    """From Numba's long account, the innermost reason and place."""
    if isinstance(error, KeyError):
        return f"{given.step.__code__.co_filename} uses {error}, which is no field of its record."
    lines = [line.strip() for line in re.sub(r"\x1b\[\d*m", "", str(error)).splitlines()]
    starts = [at for at, line in enumerate(lines) if "Failed in nopython mode" in line]
    inner = [line for line in lines[starts[-1] + 1 if starts else 0 :] if line]
    places = [line for line in inner if line.startswith('File "') and "perilune/sim" not in line]
    place = places[0] if places else f'File "{given.step.__code__.co_filename}":'
    return f"{place} {inner[0] if inner else type(error).__name__}"
