"""How much of the machine this process may use, and the threads that use it."""

import collections
import functools
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

CORES_VARIABLE = "PERILUNE_CORES"  # a worker's share, set by the process that starts it
MAX_THREADS = 8  # unless told: more spend longer waking and waiting than they save
Item = TypeVar("Item")
Result = TypeVar("Result")


def usable_cores() -> int:
    if share := os.environ.get(CORES_VARIABLE):
        return int(share)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@functools.cache
def pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(thread_name_prefix="perilune")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=pool.cache_clear)  # a child inherits no threads


def in_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """As `map`, for work that lets go of the GIL. Unlike a pool's own, it reads few items ahead."""
    if (threads := min(usable_cores(), MAX_THREADS)) == 1:
        yield from map(function, items)
        return
    running: collections.deque[Future[Result]] = collections.deque()
    for item in items:
        running.append(pool().submit(function, item))
        if len(running) > threads:
            yield running.popleft().result()
    yield from (future.result() for future in running)
