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
    """Fly fresh episodes and give a verdict.

    Args:
        run: The run's folder or, with `pilot`, a mission.
        pilot: What flies in place of a learned policy: a scripted pilot's name, or your own
            function of an observation, which can be named as module:name.
        episodes: How many to fly; otherwise 1,000, or 100 of a gym:ID.
        seed: Episode k has this seed + k.
        simulator: Ours, or the Gymnasium environment that the mission mirrors.
        settings: Changes the world, and never a run's controller, as in `{"wind.enabled": True}`.
        nominal: Turn the vehicle's dispersions off.
        optimum: Also give the gap to the least propellant.
        trajectories: A .csv file for every step of every episode.
        overwrite: Replace a file that perilune did not write.
        ray: Share the episodes over this Ray cluster: its head's HOST:PORT, or auto.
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
        trajectories=None if trajectories is None else as_path(trajectories),
        overwrite=overwrite,
        ray=ray,
    )
