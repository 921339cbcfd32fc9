"""Workers on this machine: fresh interpreters, each on a pair of pipes.

`multiprocessing` is no use here. Forking hangs once JAX is loaded, and spawning runs the user's
script again unless it has a `__main__` guard. loky's workers outlive a parent that is killed.
"""

import contextlib
import os
import pickle
import queue
import signal
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from perilune.core.children import Child, send, start_child
from perilune.core.cores import usable_cores
from perilune.runs.workers.base import (
    Job,
    Message,
    WorkerLostError,
    Workers,
    cores_environment,
    perform,
)


class LocalWorkers(Workers):
    """A worker starts when it is first needed, and then keeps what it has imported and compiled."""

    def __init__(self, count: int | None) -> None:
        super().__init__(count or usable_cores())
        self._started: list[Child] = []
        self._idle: queue.SimpleQueue[Child] = queue.SimpleQueue()
        self._starting = threading.Lock()

    def attempt(self, job: Job, work: bytes) -> Iterator[Message]:
        try:
            worker = self._idle.get_nowait()
        except queue.Empty:
            worker = self._start()
        assert worker.stdin and worker.stdout
        try:
            send(worker.stdin, (work, job.folder))
            while (message := pickle.load(worker.stdout))[0] not in ("result", "error"):
                yield message
        except (EOFError, OSError, pickle.UnpicklingError):
            status = worker.wait()
            why = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            raise WorkerLostError(str(why).lower()) from None
        self._idle.put(worker)
        yield message

    def _start(self) -> Child:
        with self._starting:
            if self.closing.is_set():
                raise WorkerLostError("stopped")
            cores = cores_environment(max(1, usable_cores() // self.count))
            worker = start_child(__name__, env=os.environ | cores)
            self._started.append(worker)
        return worker

    def stop(self) -> None:
        with self._starting:
            for worker in self._started:
                worker.kill()  # a run's files are whole at every moment

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        for worker in self._started:
            with contextlib.suppress(BrokenPipeError), worker:  # closes its pipes, and reaps it
                pass


def serve(requests: IO[bytes], replies: IO[bytes]) -> None:
    """The life of a worker. It ends with its parent, even in mid-job."""
    jobs: queue.SimpleQueue[tuple[bytes, Path]] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                jobs.put(pickle.load(requests))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        perform(*jobs.get(), lambda message: send(replies, message))
