"""The public functions. Each imports what it needs when called, so that start-up stays quick."""

from perilune.api.evaluation import evaluate
from perilune.api.exports import export
from perilune.api.motors import motor
from perilune.api.optima import optimum
from perilune.api.prediction import load_model, predict
from perilune.api.replays import replay
from perilune.api.reports import report
from perilune.api.sweeps import sweep, tune
from perilune.api.training import load_policy, resume, train
from perilune.experiment.runtime import tune_jax

__all__ = [
    "evaluate",
    "export",
    "load_model",
    "load_policy",
    "motor",
    "optimum",
    "predict",
    "replay",
    "report",
    "resume",
    "sweep",
    "train",
    "tune",
    "tune_jax",
]
