"""The verdict on a policy or a pilot."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

from perilune.api.arguments import PathLike, Pilot, as_path
from perilune.core.errors import InputError

if TYPE_CHECKING:
    from perilune.runs.verdict import Verdict


def evaluate(
    run: PathLike,
    *,
    pilot: Pilot = None,
    episodes: int | None = None,
    seed: int = 0,
    simulator: Literal["perilune", "gymnasium"] = "perilune",
    settings: Mapping[str, Any] | None = None,
    nominal: bool = False,
    optimum: bool = False,
    trajectories: PathLike | None = None,
    overwrite: bool = False,
    ray: str | None = None,
) -> Verdict:
    """Fly a run's policy, or a `pilot` in a run's or a mission's world. Episode k has `seed + k`.

    A pilot is a scripted one's name, `module:name`, or a function of an observation.
    `settings` changes the mission for this evaluation. `nominal` turns its dispersions off.
    `optimum` adds the gap to the best possible flights. `trajectories` names a CSV file to write.
    `ray` is the address of a Ray cluster to share the episodes over.
    """
    from perilune.runs import evaluation
    from perilune.runs.fliers import flier_of

    if simulator not in ("perilune", "gymnasium"):
        raise InputError(f"simulator must be 'perilune' or 'gymnasium', not {simulator!r}.")
    return evaluation.evaluate(
        flier_of(run, pilot, settings, nominal),
        episodes,
        seed,
        reference=simulator == "gymnasium",
        optimum=optimum,
        trajectories=as_path(trajectories) if trajectories else None,
        overwrite=overwrite,
        ray=ray,
    )
