"""Flies a user's mission briefly as plain Python, where a mistake shows its own file and line."""

import copy
import traceback
from collections.abc import Callable
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from perilune.core.errors import InputError
from perilune.sim.mission import FLYING, Mission
from perilune.sim.random import Stream, seed_stream
from perilune.sim.shapes import Scene

STEPS = 50
PACKAGE = str(Path(__file__).parents[1])
Function = Callable[..., Any]


def dry_run(mission: Mission, reset: Function, step: Function, reward_type: type) -> None:
    try:
        with np.errstate(all="ignore"):  # the random stream overflows by design
            first, second = (_fly(mission, reset, step, reward_type) for _ in range(2))
            scene = mission.scene(first.view(np.recarray), len(first) - 1, mission.values)
    except InputError:
        raise
    except Exception as error:  # whatever someone else's code raises
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [frame for frame in frames if not frame.filename.startswith(PACKAGE)]
        place = f"{Path(theirs[0].filename).name}, line {theirs[0].lineno}: " if theirs else ""
        raise InputError(f"{place}{type(error).__name__}: {error}") from error
    if first.tobytes() != second.tobytes():
        raise InputError("one seed gave two episodes. Draw random numbers only from the stream.")
    if not isinstance(scene, Scene):
        raise InputError(f"scene must return a Scene, not a {type(scene).__name__}.")


def _fly(mission: Mission, reset: Function, step: Function, reward_type: type) -> Any:
    """The states of seed 0's first steps, under random actions."""
    states, params = np.zeros(STEPS + 1, mission.state.dtype), mission.params.copy()
    params.flags.writeable = False  # all slots share them
    rows, values = states.view(np.recarray), params.view(np.recarray)[0]
    stream, actions = Stream.pack().view(np.recarray)[0], copy.deepcopy(mission.action_space)
    seed_stream(stream, 0)
    actions.seed(0)
    if reset(rows[0], values, stream) is not None:
        raise InputError("reset must fill in the state that it is given, and return nothing.")
    for time in range(1, STEPS + 1):
        states[time] = states[time - 1]
        result = step(rows[time], values, np.array(actions.sample(), float, ndmin=1), stream)
        kinds = (Real if reward_type is float else reward_type, mission.outcomes)
        if not (
            isinstance(result, tuple) and len(result) == 2 and all(map(isinstance, result, kinds))
        ):
            wanted = f"({reward_type.__name__}, {mission.outcomes.__name__})"
            raise InputError(f"step must return {wanted}, and it returned {result!r}.")
        if result[1] != FLYING:
            break
    return states[: time + 1]
