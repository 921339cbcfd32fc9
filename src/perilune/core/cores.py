"""How much of the machine this process may use."""

import os

CORES_VARIABLE = "PERILUNE_CORES"  # a worker's share, set by the process that starts it


def usable_cores() -> int:
    if share := os.environ.get(CORES_VARIABLE):
        return int(share)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
