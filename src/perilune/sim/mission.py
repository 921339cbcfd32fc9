"""The mission contract: all that the rest of perilune knows about a mission."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium import spaces

from perilune.sim.onboard import Onboard
from perilune.sim.random import Stream
from perilune.sim.records import Array, Record
from perilune.sim.shapes import Scene
from perilune.sim.simulator import TIME_LIMIT, Ledger, Space

FLYING = 0  # the outcome of a step that does not end the episode


class Rules(NamedTuple):
    """Compiled functions of one slot's `state` record and the shared, read-only `params`."""

    reset: Callable[[Any, Any, Stream], None]
    """(state, params, stream): draw an episode's start into a zeroed state."""

    step: Callable[[Any, Any, Array, Stream], tuple[Any, int]]
    """(state, params, action, stream) -> (reward terms, outcome): fly one decision.

    The action is a valid float64 vector; a discrete choice is its only element.
    """

    observe: Callable[[Any, Any, Array], None]
    """(state, params, observation): fill in the observation, then what only a critic sees."""

    measure: Callable[[Any, Any], Any]
    """(state, params) -> metrics, once the episode has ended."""


Pilot = Callable[[Array, Any, Array], None]
"""(observation, params, action): a compiled, scripted policy, which fills in the action."""


@dataclass(frozen=True)
class Mission:
    """A mission with its settings filled in."""

    rules: Rules
    state: type[Record]
    params: Array  # one record
    observation_space: spaces.Box
    action_space: Space
    action_names: tuple[str, ...]  # of each choice, or of each element

    outcomes: type[IntEnum]  # FLYING = 0, then 1, 2, ... for each way to end
    success: IntEnum
    reward_terms: type[Any]  # the named tuple of floats that `step` returns; they are summed
    metrics: type[Any]  # the named tuple of floats that `measure` returns

    step_s: float
    time_limit_steps: int | None  # truncates; a deadline is the mission's own rule

    scene: Callable[[Any, int, Any], Scene]  # (states, moment, params): one frame of a flight
    path_scene: Callable[[Any, Any], Scene]  # (states, params): a whole flight
    columns: Callable[
        [Any, Any], dict[str, Array]
    ]  # (states, params): trajectory columns, `time_s` first

    observation_names: tuple[str, ...] = ()  # of each element, with its unit if it has one
    sampled: Callable[[Any, Any], dict[str, Array]] | None = None
    """(states, params): what was drawn for each of these episodes, from their first states."""

    charted_columns: tuple[str, ...] = ()  # sampled against time, under the actions
    charted_metric: str | None = None  # sampled beside the learning curve

    pilot_params: Callable[[str], Array] | None = None
    """From a pilot's name, the record that it gets in place of `params`, such as a plan."""

    onboard: Onboard | None = None  # what a flight computer works out besides the policy

    may_raise: bool = False  # then it runs on one thread, since a helper cannot pass an error on
    critic_only: int = 0
    step_by_step: "Callable[[Array], tuple[Mission, Array]] | None" = None
    """For a smooth film: from a flight's actions, the same mission with short decisions, and the
    actions that fly it the same way."""

    reference: Callable[[], gymnasium.Env[Any, Any]] | None = None
    """Makes the outside environment that this mission mirrors. Its last step's `info` holds
    `outcome` and `metrics`, named as ours."""

    @property
    def values(self) -> Any:
        """The params, with fields as attributes, for use outside compiled code."""
        return self.params.view(np.recarray)[0]

    @property
    def ledger(self) -> Ledger:
        endings = tuple(outcome.name.lower() for outcome in sorted(self.outcomes)[1:])
        return Ledger(
            outcomes=(*endings, TIME_LIMIT) if self.time_limit_steps else endings,
            success=self.success.name.lower(),
            reward_terms=self.reward_terms._fields,
            metrics=self.metrics._fields,
        )
