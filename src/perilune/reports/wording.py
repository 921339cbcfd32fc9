"""Figures and findings in words, the same in the terminal and on the page."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from perilune.core import shell

if TYPE_CHECKING:
    from perilune.runs.factors import Factor
    from perilune.runs.verdict import Verdict

DIGITS, MOST_DIGITS = 4, 7
LONGEST_SETTING = 160  # characters; a thrust curve is cut short
PLAIN_WORD = re.compile(r"(?!(true|false|inf|nan|none)$)[a-z][\w./\\:-]*", re.I)  # no TOML value
FEW_EPISODES = 100  # with fewer failures, or successes, only a strong link can show


def number(value: float, digits: int = DIGITS) -> str:
    whole = 10 ** (digits - 1) <= abs(value) < 1e12
    return f"{value:.0f}" if whole else f"{value + 0.0:.{digits}g}"


def numbers(values: Sequence[float]) -> list[str]:
    """With enough digits to show how they differ."""
    size, spread = max(map(abs, values)), max(values) - min(values)
    digits = math.ceil(math.log10(size / spread)) + 2 if spread else DIGITS
    return [number(value, min(max(digits, DIGITS), MOST_DIGITS)) for value in values]


def share(value: float) -> str:
    """A percentage that reads 0% or 100% only when it is."""
    margin = min(value, 1 - value)
    decimals = max(1, math.ceil(-math.log10(margin) - 2 - 1e-9)) if margin > 0 else 1
    return f"{value:.{decimals}%}"


def gap(value: float | None) -> str:
    return "" if value is None else f"{value:+.2%}"


def setting(value: Any) -> str:
    if value is None:
        return "not set"
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= LONGEST_SETTING else f"{text[:LONGEST_SETTING]}…"


def options(changes: Mapping[str, Any], nominal: bool, pilot: str | None = None) -> str:
    """What to type so that another command flies the same episodes."""
    words = (["--pilot", pilot] if pilot else []) + ["--nominal"] * nominal
    return shell.command(*words, *_flags(changes))


def _flags(changes: Mapping[str, Any], within: str = "--") -> Iterator[str]:
    for key, value in changes.items():
        if isinstance(value, Mapping):
            yield from _flags(value, f"{within}{key}.")
        elif isinstance(value, str) and PLAIN_WORD.fullmatch(value):
            yield from (within + key, value)
        else:  # with this separator, JSON is TOML
            yield within + key
            yield json.dumps(value, separators=(",", "="), ensure_ascii=False, default=str)


def percentile(key: str) -> str:
    return {"min": "least", "p50": "median", "max": "most"}.get(key, f"{key[1:]}%")


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def finding(verdict: Verdict) -> str:
    """What the search for the causes of failure came to."""
    if (analysis := verdict.failure_analysis) is None:
        return "The causes of failure were not looked for."
    failures = verdict.episodes - verdict.successes
    tested = counted(len(analysis["tested"]), "sampled quantity", "sampled quantities")
    caveat = "Noise in flight, or quantities in combination, may be the cause."
    if (fewer := min(failures, verdict.successes)) < FEW_EPISODES:
        few = counted(fewer, *(["failure"] if fewer == failures else ["success", "successes"]))
        caveat = f"With {few}, only a strong link could show: fly more episodes."
    named = counted(len(analysis["factors"]), "goes", "go")
    return {
        "factors": f"Of {tested}, {named} with failure more than chance explains:",
        "nothing": f"Of {tested}, none goes with failure more than chance explains. {caveat}",
        "no_failures": "No episode failed, so nothing can go with failure.",
        "no_successes": "Every episode failed, so nothing sets the failures apart.",
        "no_draws": "No sampled quantity is known to vary, so none can go with failure.",
        "unjudged": "This environment does not say what success is, so no episode is a failure.",
    }[analysis["finding"]]


def factor_range(factor: Factor) -> str:
    low, *high = numbers(factor["bounds"])
    ranges = {
        "below": "{} or less",
        "above": "{} or more",
        "between": "from {} to {}",
        "outside": "{} or less, or {} or more",
    }
    return f"{factor['name']} {ranges[factor['where']].format(low, *high)}"


def factor_rates(factor: Factor) -> str:
    chance = f"p = {factor['p_value']:.1g}" if factor["p_value"] >= 1e-6 else "p < 1e-06"
    return (
        f"{factor['failures']:,} of {factor['episodes']:,} failed, "
        f"{share(factor['failure_rate'])} against {share(factor['failure_rate_elsewhere'])} "
        f"elsewhere ({chance})"
    )
