"""The pictures that training leaves in a run's folder."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from perilune.core.errors import PeriluneError
from perilune.core.notices import log
from perilune.runs import run as folder
from perilune.runs.episodes import Episodes
from perilune.runs.fliers import Flier
from perilune.runs.flights import record
from perilune.sim.flight import Flight

if TYPE_CHECKING:
    from perilune.learners.world_model.scoring import Scorer


class RunGallery:
    def write_model_pictures(self, run: folder.Run, scorer: Scorer) -> None:
        from perilune.reports.predictions import write_predictions

        write_predictions(run.path / folder.PREDICTION_SHEET, scorer)

    def write_flight_pictures(self, flier: Flier, flown: Episodes) -> None:
        from perilune.reports.replay import write_replay

        # A typical flight, not the best: the one with the median return.
        ranked = flown.returns.argsort(kind="stable")
        seed = flown.first_seed + int(ranked[len(ranked) // 2])
        (flight,) = record(flier.scenario, flier.controller, 1, seed)
        run = flier.run
        assert run

        with ThreadPoolExecutor(1) as other:  # Pillow lets go of the GIL for much of a film's work
            charts = other.submit(_write_charts, run, flight)
            rendering = flier.scenario.rendering(flight)
            try:
                for name in (folder.FLIGHT, folder.PATH):
                    write_replay(run.path / name, flight, rendering)
            except (
                PeriluneError
            ) as error:  # such as an environment that cannot render: the run stands
                log.warning("No film of the flight. %s", error)
            charts.result()


def _write_charts(run: folder.Run, flight: Flight) -> None:
    from perilune.reports import charts

    config, charted = run.config, run.config.scenario.charted
    title = f"{config.name}, {config.learner.name}, seed {config.seed}"
    if rows := run.metrics:
        charts.write_learning_curve(run.path / folder.CURVE, title, rows, charted.metric)
    title = f"{config.name}, the episode of seed {flight.seed}: {flight.outcome.replace('_', ' ')}"
    columns = config.scenario.columns(flight)
    best = None
    try:
        if config.scenario.has_optimum:
            best = config.scenario.solver().of_episode(flight.seed).columns
    except PeriluneError as error:
        log.warning("The charts show no optimal flight. %s", error)
    charts.write_timeline(run.path / folder.TIMELINE, title, columns, flight.actions, charted, best)
