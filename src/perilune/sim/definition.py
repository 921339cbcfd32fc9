"""The mission contract. Our missions and a user's own are declared alike."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, Any

from perilune.core.errors import InputError
from perilune.sim.records import Array, Record, hints

if TYPE_CHECKING:
    import gymnasium

    from perilune.core.tables import Tables
    from perilune.sim.observation import Observation
    from perilune.sim.onboard import Onboard
    from perilune.sim.optimum import Solver
    from perilune.sim.sets import Members
    from perilune.sim.settings import MissionTables
    from perilune.sim.shapes import Scene

FLYING = 0  # the outcome of a step that does not end the episode

Actions = Sequence[str] | Mapping[str, tuple[float, float]]  # choices, or each one's bounds
Columns = Callable[[Any, Any], dict[str, Array]]  # (states, params): a value for each state
Pilot = Callable[[Array, Any, Array], None]  # (observation, params, action): fills in the action


class NoParams(Record):
    unused: float = 0.0


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class Definition:
    """A mission's rules, its settings, and how it is shown. `defaults.py` fills in the rest.

    The rules are compiled functions of one slot's `state` and the shared, read-only `params`.
    A field `onboard` of the params holds the controller's constants. It keeps the values that the
    controller was made with, whatever settings it is then flown under.
    """

    # The rules.
    state: type[Record]
    reset: Callable[..., Any]  # (state, params, stream): sample a start into a zeroed state
    step: Callable[..., tuple[Any, IntEnum]]  # (state, params, action, stream) -> reward, outcome
    success: IntEnum  # its enum has FLYING = 0, then 1, 2, ... for each way to end
    actions: Actions | Callable[[Any], Actions]  # or from the params
    step_s: float | Callable[[Any], float]  # or from the params
    reward_terms: type[Any] | None = None  # a named tuple, if `step` returns one as its reward
    time_limit_steps: int | None = 1000  # truncates; a deadline is an ending of the rules' own
    at_time_limit: Callable[[Any, Any], IntEnum] | None = None  # (state, params) -> its outcome

    # The observation.
    observe: Callable[[Any, Any, Observation], None] | None = None  # else the state's fields
    observed: Sequence[str] = ()  # which of those the policy sees; all unless given
    members: Callable[[Any], Members] | None = None  # from the params, if it ends in a set
    onboard: Onboard | None = None

    # The settings: the defaults of `params` and `dispersions`, or a model and its packing.
    params: type[Record] = NoParams
    dispersions: Mapping[str, float] = dataclasses.field(default_factory=dict)  # half-widths
    settings: type[MissionTables] | None = None
    pack: Callable[[Any], Array] | None = None  # settings -> an array of one params record
    check: Callable[[Any], None] | None = None
    """Refuses params under which no controller could succeed. A run's is flown in them even so."""
    learner_defaults: Mapping[str, Tables] | Callable[[Any], Mapping[str, Tables]] | None = None
    """By the learner's name, or from the settings to that."""

    # What is measured and shown.
    metrics: Sequence[str] | type[Any] = ()  # fields of the state, or what `measure` returns
    measure: Callable[[Any, Any], Any] | None = None  # (state, params), at an episode's end
    columns: Columns | None = None  # of a flight, `time_s` first
    sampled: Columns | None = None  # what was sampled for episodes, from their first states
    charted_columns: Sequence[str] | Callable[[Any], Sequence[str]] = ()  # or from the params
    charted_metric: str | None = None  # beside the learning curve
    scene: Callable[[Any, int, Any], Scene] | None = None  # (states, moment, params)
    path_scene: Callable[[Any, Any], Scene] | None = None  # (states, params): a whole flight
    step_by_step: Callable[[Array, Array], tuple[Array, Array]] | None = None
    """For a smooth film: (params, actions) -> those of the same flight in shorter decisions."""
    draw: Callable[..., None] | None = None  # (state, fill, canvas), compiled: for the camera

    # What a policy is compared with.
    pilots: Mapping[str, Pilot] = dataclasses.field(default_factory=dict)  # compiled
    pilot_params: Callable[[Array, str], Array] | None = None
    """(params, a pilot's name) -> the record that it gets in their place, such as a plan."""
    optimum: Callable[[Any], Solver] | None = None  # from the scenario
    reference: Callable[[Any], gymnasium.Env[Any, Any]] | None = None
    """From the settings, the outside environment that it mirrors. That one's last `info` holds
    `outcome` and `metrics`, named as ours."""

    def __post_init__(self) -> None:
        for name, kind in (("state", self.state), ("params", self.params)):
            if not (isinstance(kind, type) and issubclass(kind, Record)):
                raise InputError(f"{name} must be a subclass of Record.")
        if stray := _with_values(self.state):
            raise InputError(f"state: '{stray[0]}' cannot have a default. Set it in reset.")
        if stray := [name for name in _with_values(self.params) if name not in hints(self.params)]:
            raise InputError(f"params: '{stray[0]}' needs a type, as in {stray[0]}: float = 1.0.")
        outcomes = sorted(type(self.success)) if isinstance(self.success, IntEnum) else []
        if not self.success or outcomes != list(range(max(len(outcomes), 2))):
            raise InputError("success must be an ending of an IntEnum that counts from FLYING = 0.")
        if not hints(self.state):
            raise InputError("state must have a field.")
        if (self.measure is None) == hasattr(self.metrics, "_fields"):
            raise InputError("measure goes with metrics, the NamedTuple that it returns.")
        if (self.settings is None) != (self.pack is None):
            raise InputError("settings goes with pack, which makes the params from them.")

    def __deepcopy__(self, memo: Any) -> Definition:
        """Gymnasium copies an environment's arguments, and what is compiled goes by identity."""
        return self


def _with_values(record: type[Record]) -> list[str]:
    return [name for name in dir(record) if not hasattr(Record, name) and name != "dtype"]
