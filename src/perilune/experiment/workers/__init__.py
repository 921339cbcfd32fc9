"""Runs jobs in other processes: on this machine's cores, or on a Ray cluster."""

from perilune.core.errors import check_count
from perilune.experiment.workers.base import MAX_WORKERS, Job, JobError, Tell, Workers
from perilune.experiment.workers.cluster import RayWorkers
from perilune.experiment.workers.local import LocalWorkers

__all__ = ["Job", "JobError", "Tell", "Workers", "hire"]


def hire(count: int | None, ray: str | None) -> Workers:
    """`count` workers, or else one for each core."""
    if count is not None:
        check_count("workers", count, MAX_WORKERS)
    return LocalWorkers(count) if ray is None else RayWorkers(count, ray)
