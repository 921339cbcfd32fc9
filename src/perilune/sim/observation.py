"""What `observe` writes to. One call gives an input's name, unit, bounds and value.

In a kernel the call only stores the value (`extensions.Writer`). In plain Python it also keeps the
rest, which is how a mission's observation space and the names of its inputs are found.
"""

import collections
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from perilune.core.errors import InputError, suggest


class Input(NamedTuple):
    """One number of an observation."""

    name: str
    group: str  # the name that it was added under, with the other elements of its array
    unit: float
    low: float
    high: float
    note: str
    is_for_critic: bool

    @property
    def description(self) -> str:
        parts = [self.note, f"in units of {self.unit:.6g}" if self.unit != 1 else ""]
        return f"{self.name} ({', '.join(filter(None, parts))})" if any(parts) else self.name


class Observation:
    def __init__(self) -> None:
        self._inputs: list[Input] = []
        self.values: tuple[Any, ...] = ()
        self._is_for_critic = False

    def add(
        self,
        name: str,
        value: Any,
        unit: float = 1.0,
        low: float = -math.inf,
        high: float = math.inf,
        note: str = "",
    ) -> None:
        """The next input is `value / unit`, clipped to the bounds.

        A vector, an array or a record gives an input for each of its numbers. Which inputs there
        are may depend on the params, but not on the state.
        """
        for element, number in elements(name, value):
            self._inputs.append(Input(element, name, unit, low, high, note, self._is_for_critic))
            scaled = number * (1 / unit)
            scaled = np.maximum(scaled, low) if low > -math.inf else scaled
            self.values += (np.minimum(scaled, high) if high < math.inf else scaled,)

    def for_critic(self) -> None:
        """The inputs from here on help in training, and the policy never sees them."""
        self._is_for_critic = True

    @property
    def inputs(self) -> list[Input]:
        """A name that is added several times, as in a loop, is numbered."""
        totals = collections.Counter(one.name for one in self._inputs if not one.is_for_critic)
        counts: collections.Counter[str] = collections.Counter()
        named = []
        for one in self._inputs:
            name = f"critic.{one.name}" if one.is_for_critic else one.name
            is_repeated = counts[name] or totals[name] > 1
            named.append(one._replace(name=f"{name}[{counts[name]}]" if is_repeated else name))
            counts[name] += 1
        return named


def elements(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Each number with its name: `wind_m_s.x` of a vector or record, `ranges_m[0]` of an array."""
    dtype = getattr(value, "dtype", None)
    is_record = dtype is not None and dtype.names and not np.ndim(np.asarray(value))
    if keys := getattr(value, "_fields", None) or (is_record and dtype and dtype.names):
        for key in keys:
            if not key.startswith("_"):
                part = value[key] if is_record else getattr(value, key)
                yield from elements(f"{name}.{key}", part)
    elif isinstance(value, tuple) or (dtype is not None and np.ndim(np.asarray(value))):
        for place in range(len(value)):
            yield from elements(f"{name}[{place}]", value[place])
    else:
        yield name, value


def chosen(inputs: Sequence[Input], names: Sequence[str]) -> list[int]:
    """The places of the inputs of these names, in the order of the names."""
    places = collections.defaultdict(list)
    for place, one in enumerate(inputs):
        for name in {one.name} if one.is_for_critic else {one.name, one.group}:
            places[name].append(place)
    for name in names:
        if name not in places:
            raise InputError(f"the mission has no input '{name}'. {suggest(name, places)}")
    return [place for name in names for place in places[name]]
