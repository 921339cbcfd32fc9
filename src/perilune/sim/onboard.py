"""What a flight computer works out besides the policy, which `export` writes as C.

These are the very functions that the simulator calls. The exporter traces them with their
`constants`, which are `params.onboard`. They may use arithmetic, `math`, `min`, `max`, `abs`, named
tuples, `if`, loops with constant bounds, and each other. Each way through one function is traced,
so an `if` on a reading in a long loop belongs in a small function of its own. A reading cannot
index an array, unless it is one of `choices`.

The C is in single precision, so a margin such as 1e-9 in a comparison is lost there.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from perilune.sim.compiling import checked, compiled
from perilune.sim.definition import Definition
from perilune.sim.observation import Observation
from perilune.sim.records import Array, Record, extended


@dataclass(frozen=True)
class Onboard:
    """At each decision, the first included: `update`, `observe`, the policy, then `command`.

    The definition's own `observe`, if it has one, then adds the inputs of the critic.
    """

    sense: Callable[[Any, Any], Any]
    """(state, params) -> sensors: all that the computer is told at this decision, noise included.

    They are a named tuple of numbers, or of such tuples, with units in the names. This alone is
    not exported: it makes the test vectors, in plain Python, from a flight's states.
    """

    observe: Callable[[Any, Any, Any, Observation], None]
    """(sensors, memory, constants, observation): add the policy's inputs."""

    memory: type[Record] | None = None
    """What is kept between decisions, such as a filter's estimate. It starts as zeros."""

    update: Callable[[Any, Any, Any], None] | None = None
    """(sensors, memory, constants): take in the readings."""

    command: Callable[[Any, Any, Any, Array], Any] | None = None
    """(sensors, memory, constants, action) -> a named tuple of what the actuators are set to."""

    triggers: Mapping[str, Callable[[Any, Any], float]] = field(default_factory=dict)
    """(sensors, constants) -> a margin that reaches zero from below when it is time, as `cut_off`.

    The computer watches each of them between decisions, as often as it can.
    """

    choices: Mapping[str, int | Callable[[Any], int]] = field(default_factory=dict)
    """The sensors that count from 0, such as `stage`, and how many values each has.

    That number may be a function of the constants.
    """

    notes: Mapping[str, str] = field(default_factory=dict)
    """For the C header: what a sensor, command, trigger or `action_NAME` means, with its frame."""

    is_run_by_rules: bool = False
    """The definition's rules call all this themselves, as the rocket's must between decisions."""


class _NoMemory(Record):
    unused: bool


def with_onboard(definition: Definition) -> Definition:
    """Runs the on-board code round the rules. `step` is given the commands, if there are any."""
    onboard, reset, step = definition.onboard, definition.reset, definition.step
    assert onboard
    sense, observe = checked(onboard.sense), checked(onboard.observe)
    update = checked(onboard.update or (lambda sensors, memory, constants: None))
    command = checked(onboard.command or (lambda sensors, memory, constants, action: action))
    for_critic = definition.observe or checked(lambda state, params, observation: None)
    for trigger in onboard.triggers.values():
        checked(trigger)

    @compiled
    def reset_and_update(state: Any, params: Any, stream: Any) -> None:
        reset(state, params, stream)
        update(sense(state, params), state._memory, params.onboard)

    @compiled
    def step_and_update(state: Any, params: Any, action: Array, stream: Any) -> Any:
        commands = command(sense(state, params), state._memory, params.onboard, action)
        result = step(state, params, commands, stream)
        update(sense(state, params), state._memory, params.onboard)
        return result

    @compiled
    def observe_on_board(state: Any, params: Any, observation: Observation) -> None:
        observe(sense(state, params), state._memory, params.onboard, observation)
        observation.for_critic()
        for_critic(state, params, observation)

    return replace(
        definition,
        state=extended(definition.state, _memory=onboard.memory or _NoMemory),
        reset=reset_and_update,
        step=step_and_update,
        observe=observe_on_board,
    )
