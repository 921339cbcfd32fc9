"""Workers on this machine: fresh interpreters, each on a pair of pipes.

`multiprocessing` is no use here. Forking hangs once JAX is loaded, and spawning runs the user's
script again unless it has a `__main__` guard. loky's workers outlive a parent that is killed.
"""

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from perilune.core.cores import usable_cores
from perilune.runs.workers.base import (
    Job,
    Message,
    WorkerLostError,
    Workers,
    cores_environment,
    perform,
)

# Ctrl-C is the parent's to act on. The pipes leave the standard streams, which an environment may
# use; and on Windows, a thread that waits on standard input hangs the loading of NumPy's DLLs.
PROGRAM = f"""
import os, signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
sys.path[:] = sys.argv[1:]
from {__name__} import serve
serve(requests, replies)
"""
Process = subprocess.Popen[bytes]


class LocalWorkers(Workers):
    """A worker starts when it is first needed, and then keeps what it has imported and compiled."""

    def __init__(self, count: int | None) -> None:
        super().__init__(count or usable_cores())
        self._started: list[Process] = []
        self._idle: queue.SimpleQueue[Process] = queue.SimpleQueue()
        self._starting = threading.Lock()

    def attempt(self, job: Job, work: bytes) -> Iterator[Message]:
        try:
            worker = self._idle.get_nowait()
        except queue.Empty:
            worker = self._start()
        assert worker.stdin and worker.stdout
        try:
            _send(worker.stdin, (work, job.folder))
            while (message := pickle.load(worker.stdout))[0] not in ("result", "error"):
                yield message
        except (EOFError, OSError, pickle.UnpicklingError):
            status = worker.wait()
            why = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            raise WorkerLostError(str(why).lower()) from None
        self._idle.put(worker)
        yield message

    def _start(self) -> Process:
        with self._starting:
            if self.closing.is_set():
                raise WorkerLostError("stopped")
            worker = subprocess.Popen(
                [sys.executable, "-P", "-c", PROGRAM, *map(str, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | cores_environment(max(1, usable_cores() // self.count)),
            )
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


def _send(pipe: IO[bytes], content: object) -> None:
    pipe.write(pickle.dumps(content))
    pipe.flush()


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
        perform(*jobs.get(), lambda message: _send(replies, message))
