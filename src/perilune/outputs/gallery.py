"""The pictures that training leaves in a run's folder."""

from perilune.experiment import run as folder
from perilune.experiment.evaluation import Flown
from perilune.experiment.flights import record
from perilune.outputs.charts import write_learning_curve
from perilune.outputs.replay import write_replay


def write_pictures(run: folder.Run, flown: Flown) -> None:
    config = run.config
    title = f"{config.name}, {config.learner.name}, seed {config.seed}"
    write_learning_curve(run.path / folder.CURVE, title, run.metrics)

    # A typical flight, not the best: the one with the median return.
    ranked = flown.tallies[:, flown.ledger.RETURN].argsort(kind="stable")
    seed = flown.first_seed + int(ranked[len(ranked) // 2])
    mission = config.scenario.mission
    flight = next(record(mission, run.policy.act, 1, seed))
    for name in (folder.FLIGHT, folder.PATH):
        write_replay(run.path / name, mission, flight, seed)
