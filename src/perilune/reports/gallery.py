"""The pictures that training leaves in a run's folder. One that cannot be made is left out."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from perilune.reports import charts
from perilune.reports.parts import optional
from perilune.runs import run as folder
from perilune.runs.episodes import Episodes
from perilune.runs.fliers import Flier
from perilune.runs.flights import record
from perilune.sim.flight import Flight

if TYPE_CHECKING:
    from perilune.learners.world_model.scoring import Scorer

CURVE_LEGEND = {"training, exploring": "c0 faint", "validation": "c0 bold"}


class RunGallery:
    def write_model_pictures(self, run: folder.Run, scorer: Scorer) -> None:
        with optional("No pictures of the model's predictions."):
            from perilune.reports.predictions import write_predictions

            write_predictions(run.path / folder.PREDICTION_SHEET, scorer)

    def write_flight_pictures(self, flier: Flier, flown: Episodes) -> None:
        run = flier.run
        assert run
        # Pillow lets go of the GIL for much of a film's work.
        with ThreadPoolExecutor(1) as other, optional("No film of the flight."):
            from perilune.reports.replay import write_replay

            other.submit(_write_curve, run)
            # A typical flight, not the best: the one with the median return.
            ranked = flown.returns.argsort(kind="stable")
            seed = flown.first_seed + int(ranked[len(ranked) // 2])
            (flight,) = record(flier.scenario, flier.controller, 1, seed)
            other.submit(_write_timeline, run, flight)
            rendering = flier.scenario.rendering(flight)
            for name in (folder.FLIGHT, folder.PATH):
                write_replay(run.path / name, flight, rendering)


@optional("No learning curve.")
def _write_curve(run: folder.Run) -> None:
    from perilune.reports import png

    config, history = run.config, charts.History("", run.metrics, "c0")
    if curves := charts.learning_curves([history], config.scenario.charted.metric):
        title = f"{config.name}, {config.learner.name}, seed {config.seed}"
        png.write_side_by_side(
            run.path / folder.CURVE, title, charts.ChartSet(curves, CURVE_LEGEND)
        )


@optional("No timeline of the flight.")
def _write_timeline(run: folder.Run, flight: Flight) -> None:
    from perilune.reports import png

    scenario, optimal = run.config.scenario, None
    if scenario.has_optimum:
        with optional("The charts show no optimal flight."):
            optimal = scenario.solver().of_episode(flight.seed).columns
    charted, columns = scenario.charted, scenario.columns(flight)
    shown = charts.timeline(flight.actions, charted.action_names, columns, charted.columns, optimal)
    outcome = flight.outcome.replace("_", " ")
    title = f"{run.config.name}, the episode of seed {flight.seed}: {outcome}"
    png.write_stacked(run.path / folder.TIMELINE, title, shown)
