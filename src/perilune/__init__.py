"""Perilune learns flight guidance in seconds, and shows that it works.

Importing it registers the Gymnasium environments. Numba and JAX load only when they are needed.
"""

# ruff: noqa: E402
from perilune.core.interrupts import guard_start_of_command

guard_start_of_command()  # before the imports that take time

from perilune.api.environments import make, make_vec
from perilune.api.evaluation import evaluate
from perilune.api.exports import export
from perilune.api.motors import motor
from perilune.api.optima import optimum
from perilune.api.prediction import load_model, predict
from perilune.api.replays import replay
from perilune.api.reports import report
from perilune.api.sweeps import sweep
from perilune.api.training import load_policy, resume, train
from perilune.api.tuning import tune
from perilune.core.errors import PeriluneError
from perilune.runs.runtime import tune_jax
from perilune.sim.catalogue import register_environments

__all__ = [
    "PeriluneError",
    "evaluate",
    "export",
    "load_model",
    "load_policy",
    "make",
    "make_vec",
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

register_environments()
