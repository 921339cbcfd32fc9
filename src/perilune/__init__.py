"""Perilune learns flight guidance in seconds, and shows that it works.

Importing it registers the Gymnasium environments. Numba and JAX load only when they are needed.
"""

from perilune.api import (
    evaluate,
    export,
    load_model,
    load_policy,
    motor,
    optimum,
    predict,
    replay,
    report,
    resume,
    sweep,
    train,
    tune,
    tune_jax,
)
from perilune.core.errors import PeriluneError
from perilune.missions.catalogue import register_environments

__all__ = [
    "PeriluneError",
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

register_environments()
