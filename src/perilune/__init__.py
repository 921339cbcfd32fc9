"""Perilune learns flight guidance in seconds, and shows that it works.

Importing it registers the Gymnasium environments. Numba and JAX load only when they are needed.
"""

from perilune.api import evaluate, load_policy, optimum, replay, resume, train, tune_jax
from perilune.core.errors import PeriluneError
from perilune.missions.catalogue import register_environments

__all__ = [
    "PeriluneError",
    "evaluate",
    "load_policy",
    "optimum",
    "replay",
    "resume",
    "train",
    "tune_jax",
]

register_environments()
