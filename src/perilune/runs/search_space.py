"""The settings that a search varies, and the values that each may take."""

import math
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any, NamedTuple

from gymnasium import spaces

from perilune.core.errors import InputError
from perilune.core.tables import setting, stack
from perilune.runs.config import RunConfig
from perilune.runs.sweeps import choices

DIGITS = 3  # of a sampled value; more would only clutter the winner's file

# Unless told, a search varies whichever of these the learner has, by up to this factor either way.
# None of them changes what a step costs, so the trials are compared at equal time.
FACTORS = {
    "learning_rate": 4,
    "critic_learning_rate": 4,
    "actor_share": 3,
    "clip": 2,
    "entropy": 5,
    "noise": 2,
}
HORIZONS = ("discount", "gae_lambda")  # for these it is the distance from 1 that is scaled
HORIZON_FACTORS = (4, 2, 1, 0.5, 0.25)
AT_MOST_ONE = ("learning_rate", "critic_learning_rate")


class Range(NamedTuple):
    """Of whole numbers, if its ends are."""

    low: float
    high: float
    log: bool

    def rounded(self, value: float) -> float:
        width = self.high - self.low
        scale = min(value, width) if self.log else width
        value = round(value, DIGITS - 1 - math.floor(math.log10(scale)))
        return min(max(value, self.low), self.high)


Space = dict[str, Range | list[Any]]  # by each setting's dotted name


def default_space(config: RunConfig, changes: Mapping[str, Any]) -> Space:
    """Around the mission's own settings. What the user has set stays as it is."""
    fixed, space = stack({}, changes).get("learner", {}), Space()
    own = {name: value for name, value in config.tables()["learner"].items() if name not in fixed}
    unused = "noise" if isinstance(config.scenario.spaces[1], spaces.Discrete) else "entropy"
    for name, factor in FACTORS.items():
        if name != unused and (value := own.get(name)):
            high = min(value * factor, max(value, 1.0)) if name in AT_MOST_ONE else value * factor
            space[f"learner.{name}"] = Range(value / factor, high, log=True)
    for name in HORIZONS:
        if (value := own.get(name, 1)) < 1:
            near = (round(1 - (1 - value) * factor, 9) for factor in HORIZON_FACTORS)
            space[f"learner.{name}"] = [option for option in near if option >= 0]
    if not space:
        raise InputError("There is nothing left to vary. Name some settings with --search.")
    return space


def check_space(
    given: Mapping[str, Any], configure: Callable[[dict[str, Any]], RunConfig]
) -> Space:
    """A tuple is a range, and a list holds choices. Each end and each choice must be valid."""
    space = Space()
    for key, values in given.items():
        if not isinstance(values, tuple):
            space[key] = options = choices(key, values)
            for option in options:
                configure({key: option})
            continue
        ends, log = values[:2], values[2:] == ("log",)
        numbers = all(isinstance(end, Real) for end in ends)
        if not (len(values) == 2 + log and numbers and ends[0] < ends[1]):
            raise InputError(
                f"'{key}': a range is a lower number, a higher one and perhaps 'log', "
                f"not {values!r}."
            )
        if log and ends[0] <= 0:
            raise InputError(f"'{key}': a log range must lie above zero.")
        # As checked, each end has its setting's type: 0 to 1 is no whole range for a discount.
        low, high = (setting(configure({key: end}).tables(), key) for end in ends)
        whole = isinstance(low, int) and isinstance(high, int)
        space[key] = Range(low, high, log) if whole else Range(float(low), float(high), log)
    return space
