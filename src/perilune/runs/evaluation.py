"""The verdict on a controller: its Monte Carlo, and its gap to the optimum."""

import dataclasses
from pathlib import Path

from perilune.core.errors import InputError, PeriluneError
from perilune.core.input_files import files_named
from perilune.core.notices import log
from perilune.core.outputs import check_outputs
from perilune.runs.episodes import Episodes, check_episodes, monte_carlo
from perilune.runs.fliers import Flier
from perilune.runs.flights import write_trajectories
from perilune.runs.verdict import Verdict
from perilune.sim.optimum import Solver


def evaluate(
    flier: Flier,
    episodes: int | None,
    seed: int,
    *,
    reference: bool = False,
    optimum: bool = False,
    trajectories: Path | None = None,
    overwrite: bool = False,
    ray: str | None = None,
) -> Verdict:
    """The `reference` is Gymnasium's simulator in place of ours."""
    scenario = flier.scenario
    solver = scenario.solver() if optimum else None
    episodes = scenario.verdict_episodes if episodes is None else episodes
    check_episodes(episodes, seed)
    if trajectories:
        if reference:
            raise InputError("Trajectories are written from perilune's own simulator only.")
        if trajectories.suffix.lower() != ".csv":
            raise InputError(f"{trajectories}: the name of a trajectory file must end in .csv.")
        inputs = [file.path for file in files_named(scenario.settings).values()]
        check_outputs(trajectories, overwrite=overwrite, inputs=inputs)
        write_trajectories(trajectories, scenario, flier.controller, episodes, seed)
    if ray:
        from perilune.runs.cluster_flights import fly_on_cluster

        flown = fly_on_cluster(ray, flier, episodes, seed, reference=reference)
    else:
        flown = monte_carlo(scenario, flier.controller, episodes, seed, reference=reference)
    verdict = flier.verdict(flown)
    try:
        return with_gaps(verdict, flown, solver) if solver else verdict
    except PeriluneError as error:  # the scores stand without it
        log.warning("There is no gap to give. %s", error)
        return verdict


def with_gaps(verdict: Verdict, flown: Episodes, solver: Solver) -> Verdict:
    if not flown.succeeded.any():
        return verdict
    gaps = solver.gaps(flown.first_seed, flown.succeeded, flown.metrics)
    return dataclasses.replace(verdict, **gaps)  # type: ignore[arg-type]
