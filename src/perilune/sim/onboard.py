"""What a flight computer works out besides the policy, which `export` writes as C.

These are the very functions that the simulator calls. The exporter traces them with the params as
constants. They may use arithmetic, `math`, `min`, `max`, `abs`, named tuples, `if`, loops with
constant bounds, and each other. Each way through one function is traced, so an `if` on a reading
in a long loop belongs in a small function of its own. A reading cannot index an array, unless it
is one of `choices`.

The C is in single precision, so a margin such as 1e-9 in a comparison is lost there.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from perilune.sim.records import Array, Record


@dataclass(frozen=True)
class Onboard:
    """At each decision, the first included: `update`, `observe`, the policy, then `command`."""

    sense: Callable[[Any, Any], Any]
    """(state, params) -> sensors: all that the computer is told at this decision, noise included.

    They are a named tuple of numbers, or of such tuples, with units in the names. This alone is
    not exported: it makes the test vectors, in plain Python, from a flight's states.
    """

    observe: Callable[[Any, Any, Any, Array], None]
    """(sensors, memory, params, observation). What it adds for the critic is left out."""

    memory: type[Record] | None = None
    """What is kept between decisions, such as a filter's estimate. It starts as zeros."""

    update: Callable[[Any, Any, Any], None] | None = None
    """(sensors, memory, params): take in the readings."""

    command: Callable[[Any, Any, Any, Array], Any] | None = None
    """(sensors, memory, params, action) -> a named tuple of what the actuators are set to."""

    triggers: Mapping[str, Callable[[Any, Any], float]] = field(default_factory=dict)
    """(sensors, params) -> a margin that reaches zero from below when it is time, as `cut_off`.

    The computer watches each of them between decisions, as often as it can.
    """

    choices: Mapping[str, int] = field(default_factory=dict)
    """The sensors that count from 0, such as `stage`, and how many values each has."""

    notes: Mapping[str, str] = field(default_factory=dict)
    """For the C header: what a sensor, command, trigger or `action_NAME` means, with its frame."""
