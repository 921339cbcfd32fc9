"""Runs jobs in other processes: on this machine's cores, or on a Ray cluster."""

from perilune.core.cores import usable_cores
from perilune.core.errors import check_count
from perilune.runs.workers.base import MAX_WORKERS, Job, JobError, Tell, Workers
from perilune.runs.workers.cluster import RayWorkers
from perilune.runs.workers.local import LocalWorkers

__all__ = ["Job", "JobError", "Tell", "Workers", "hire"]
MAX_LOCAL_WORKERS = 64  # or two for each core; each takes about half a gigabyte


def hire(count: int | None, ray: str | None) -> Workers:
    """`count` workers, or else one for each core."""
    if count is not None:
        most = max(MAX_LOCAL_WORKERS, 2 * usable_cores()) if ray is None else MAX_WORKERS
        check_count("workers", count, most)
    return LocalWorkers(count) if ray is None else RayWorkers(count, ray)
