"""What both kinds of worker share: the queue of jobs, the retries, and doing a job.

A job is a function of one folder. It is pickled on its way to a worker, and never stored.
"""

import abc
import dataclasses
import gc
import logging
import pickle
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self

import cloudpickle

from perilune.core.cores import CORES_VARIABLE
from perilune.core.errors import PeriluneError
from perilune.core.notices import log
from perilune.runs.runtime import own_process

ATTEMPTS = 3  # a job that takes down this many workers is taken to be the cause
MAX_WORKERS = 4096
CORES_VARIABLES = (CORES_VARIABLE, "PJRT_NPROC", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")

Tell = Callable[[float], None]  # called now and then with the share of the work that is done
Message = tuple[str, Any]  # from a worker: "share" or "notice", and at last "result" or "error"


class JobError(PeriluneError):
    """A job failed. Its notes hold the traceback, if the fault was not one of input."""


class WorkerLostError(Exception):
    """The process that had the job is gone."""


@dataclasses.dataclass
class Job:
    work: Callable[[Path, Tell], Any]
    folder: Path  # all that the work reads and writes
    needs_gpu: bool = False
    share: float = 0.0


class Workers(abc.ABC):
    """Does `count` jobs at a time, in the order given. Leaving the `with` block ends them all."""

    def __init__(self, count: int) -> None:
        self.count = count
        self.closing = threading.Event()
        self._threads = ThreadPoolExecutor(count, "perilune-job")
        self._said: set[tuple[int, str]] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.closing.set()
        self._threads.shutdown(wait=False, cancel_futures=True)
        self.stop()
        self._threads.shutdown()

    @abc.abstractmethod
    def attempt(self, job: Job, work: bytes) -> Iterator[Message]:
        """Hand the pickled work to a worker, and yield what it says until it has done."""

    @abc.abstractmethod
    def stop(self) -> None:
        """End every attempt at once."""

    def submit(self, job: Job) -> Future[Any]:
        """The future holds the work's result, or a `JobError`."""
        return self._threads.submit(self._see_through, job)

    def _see_through(self, job: Job) -> Any:
        try:
            work = cloudpickle.dumps(job.work)  # which carries a class from the user's script too
        except (TypeError, pickle.PicklingError) as error:
            raise JobError(f"The job cannot be sent to another process: {error}.") from None
        losses = 0
        while True:
            try:
                return self._follow(job, self.attempt(job, work))
            except WorkerLostError as loss:
                losses += 1
                if losses == ATTEMPTS or self.closing.is_set():
                    raise JobError(f"Its worker was lost {losses} times: {loss}.") from None
                log.warning("A worker was lost: %s. Its job runs again: %s", loss, job.folder)

    def _follow(self, job: Job, messages: Iterator[Message]) -> Any:
        for kind, content in messages:
            if kind == "share":
                job.share = content
            elif kind == "notice" and content not in self._said:  # all have much the same to say
                self._said.add(content)
                log.log(*content)
        if kind == "error":
            raise content
        return content


def cores_environment(cores: int) -> dict[str, str]:
    """Holds a worker's simulators, XLA and BLAS to its share of the machine."""
    return dict.fromkeys(CORES_VARIABLES, str(cores))


class _Forwarder(logging.Handler):
    def __init__(self, send: Callable[[Message], None]) -> None:
        super().__init__()
        self.send = send

    def emit(self, record: logging.LogRecord) -> None:
        self.send(("notice", (record.levelno, record.getMessage())))


def perform(work: bytes, folder: Path, send: Callable[[Message], None]) -> None:
    """Do a job in a worker."""
    own_process(_Forwarder(send))
    try:
        send(("result", pickle.loads(work)(folder, lambda share: send(("share", share)))))
    except PeriluneError as error:
        send(("error", JobError(str(error))))
    except (Exception, SystemExit) as error:  # whatever someone else's environment raises
        failure = JobError(f"{type(error).__name__}: {error}")
        failure.add_note(traceback.format_exc())
        send(("error", failure))
    gc.collect()
    gc.freeze()  # what is left is modules and compiled code: the next search can skip them
