"""The verdict on a policy or a pilot."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from perilune.api.arguments import PathLike, as_path, flier_of
from perilune.core.errors import InputError, PeriluneError
from perilune.core.notices import log
from perilune.core.outputs import check_outputs

if TYPE_CHECKING:
    from perilune.runs.verdict import Verdict


def evaluate(
    run: PathLike,
    *,
    pilot: str | None = None,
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
    """Fly a run's policy, or a mission's scripted `pilot`. Episode k has `seed + k`.

    `settings` changes the mission for this evaluation. `nominal` turns its dispersions off.
    `optimum` adds the gap to the best possible flights. `trajectories` names a CSV file to write.
    `ray` is the address of a Ray cluster to share the episodes over.
    """
    from perilune.core.input_files import files_named
    from perilune.runs.episodes import check_episodes, monte_carlo
    from perilune.runs.verdict import Verdict

    if simulator not in ("perilune", "gymnasium"):
        raise InputError(f"simulator must be 'perilune' or 'gymnasium', not {simulator!r}.")
    if trajectories and simulator == "gymnasium":
        raise InputError("Trajectories are written from perilune's own simulator only.")
    if trajectories and Path(trajectories).suffix.lower() != ".csv":
        raise InputError(f"{trajectories}: the name of a trajectory file must end in .csv.")
    scenario, act = flier_of(run, pilot, settings or {}, nominal)
    solver = scenario.solver() if optimum else None
    episodes = scenario.verdict_episodes if episodes is None else episodes
    check_episodes(episodes, seed)
    if trajectories:
        from perilune.runs.flights import write_trajectories

        inputs = [file.path for file in files_named(scenario.settings).values()]
        check_outputs(as_path(trajectories), overwrite=overwrite, inputs=inputs)
        write_trajectories(as_path(trajectories), scenario, act, episodes, seed)
    reference = simulator == "gymnasium"
    if ray:
        from perilune.api.jobs import fly_on_cluster

        flown = fly_on_cluster(ray, run, scenario, pilot, episodes, seed, reference=reference)
    else:
        flown = monte_carlo(scenario, act, episodes, seed, reference=reference)
    verdict = Verdict.of(flown)
    try:
        if solver and flown.succeeded.any():
            return dataclasses.replace(verdict, **solver.gaps(seed, flown.succeeded, flown.metrics))
    except PeriluneError as error:  # the scores stand without it
        log.warning("There is no gap to give. %s", error)
    return verdict
