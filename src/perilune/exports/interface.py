"""What an exported policy takes and gives, in words for a header or a model's metadata."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from gymnasium import spaces

from perilune.core.errors import InputError
from perilune.exports.policies import centre_of
from perilune.runs.evaluation import evaluate
from perilune.runs.fliers import flier_of
from perilune.sim.simulator import Space

if TYPE_CHECKING:
    from perilune.learners.policy import Policy
    from perilune.runs.run import Run
    from perilune.sim.mission import Mission


@dataclass(frozen=True)
class Interface:
    origin: str
    decision_period_s: float | None  # an outside environment does not say
    observations: list[str]  # each element's name, unit and range
    actions: list[str]  # the same, or each choice's name
    first_choice: int | None  # the number of the first, if the action is a choice
    centre: list[float] | None  # if any, it is taken off the observations, which are doubles

    @property
    def is_discrete(self) -> bool:
        return self.first_choice is not None

    @classmethod
    def of(cls, run: Run, policy: Policy, mission: Mission | None) -> Interface:
        space, names = policy.action_space, mission.action_names if mission else ()
        notes = onboard.notes if (onboard := mission and mission.definition.onboard) else {}
        inputs = mission.inputs if mission and not run.config.scenario.camera else []
        seen = tuple(one.description for one in inputs if not one.is_for_critic)
        names = tuple(
            f"{name} ({notes[key]})" if (key := f"action_{name}") in notes else name
            for name in names
        )
        if isinstance(space, spaces.Discrete):
            first: int | None = int(space.start)
            actions = list(names) or [f"action {space.start + n}" for n in range(space.n)]
        else:
            first, actions = None, _elements(space, names, "action")
        return cls(
            _origin(run, mission),
            mission.step_s if mission else None,
            _elements(policy.observation_space, seen, "element"),
            actions,
            first,
            centre_of(policy),
        )


def _origin(run: Run, mission: Mission | None) -> str:
    """With the verdict, since a policy that fails exports as well as any."""
    config = run.config
    origin = f"The {config.learner.name} policy of '{config.name}', seed {config.seed}."
    try:
        verdict = run.verdict
    except InputError:
        return f"{origin} Its training was not finished."
    if mission and verdict.mission_digest != mission.digest:  # its code has changed since
        verdict = evaluate(flier_of(run), None, verdict.first_seed)
    if verdict.success_rate is None:
        score = f"a mean return of {verdict.return_mean:.4g}"
    else:
        score = f"{verdict.success_rate:.1%} success"
    return f"{origin} It had {score} in {verdict.episodes:,} simulated episodes."


def _elements(space: Space, names: tuple[str, ...], noun: str) -> list[str]:
    if isinstance(space, spaces.Discrete):
        return [f"a whole number from {space.start} to {space.start + space.n - 1}"]
    names = names or tuple(f"{noun} {list(place)}" for place in np.ndindex(space.shape))
    return [
        f"{name}; in [{low:g},{high:g}]" if max(abs(low), abs(high)) < 1e38 else name
        for name, low, high in zip(
            names, space.low.ravel().tolist(), space.high.ravel().tolist(), strict=True
        )
    ]
