"""Workers on a Ray cluster. No disk is shared: a job's folder goes with it, and comes back."""

import importlib.metadata
import logging
import os
import queue
import socket
import tempfile
import threading
import time
import urllib.parse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from perilune.core import files
from perilune.core.errors import InputError, PeriluneError, import_extra
from perilune.runs.run import CHECKPOINT, EVALUATION
from perilune.runs.workers.base import (
    MAX_WORKERS,
    Job,
    JobError,
    Message,
    WorkerLostError,
    Workers,
    cores_environment,
    perform,
)

SEND_BACK_EVERY_S = 15.0  # the most training that a lost node or an interruption can cost
CONNECT_TIMEOUT_S = 5.0

Files = dict[str, bytes]  # by their paths within a folder


class RayWorkers(Workers):
    """Each job is a Ray task of one CPU. A program that is already connected stays connected."""

    def __init__(self, count: int | None, address: str) -> None:
        self._ray = ray = import_extra("ray", "cluster", "--ray")
        self._connected_here = not ray.is_initialized()
        if self._connected_here:
            _connect(ray, address)
        self._resources = ray.cluster_resources()
        super().__init__(count or min(max(int(self._resources.get("CPU", 0)), 1), MAX_WORKERS))
        # The retries are ours, so that they start from the latest checkpoint.
        self._cpu_task = ray.remote(num_cpus=1, max_retries=0)(_cpu_task)
        # JAX keeps its card until the process ends, so that process takes no second job.
        self._gpu_task = ray.remote(num_cpus=1, num_gpus=1, max_calls=1, max_retries=0)(_task)
        self._running: set[Any] = set()
        self._starting = threading.Lock()
        self._version = _version()

    def attempt(self, job: Job, work: bytes) -> Iterator[Message]:
        errors = self._ray.exceptions
        if job.needs_gpu and not self._resources.get("GPU"):
            raise JobError("This Ray cluster has no GPU.")
        contents = _changed_files(job.folder, {})
        given = work, job.folder, contents, self._version, SEND_BACK_EVERY_S
        with self._starting:
            if self.closing.is_set():
                raise WorkerLostError("stopped")
            stream = (self._gpu_task if job.needs_gpu else self._cpu_task).remote(*given)
            self._running.add(stream)
        try:
            for reference in stream:
                kind, content = self._ray.get(reference)
                if kind == "files":
                    _write_files(job.folder, content)
                else:
                    yield kind, content
        except errors.RayTaskError as error:  # such as a node without perilune
            raise JobError(f"On a Ray node: {str(error).strip().splitlines()[-1]}") from None
        except errors.RayError as error:
            raise WorkerLostError(type(error).__name__) from None
        finally:
            with self._starting:
                self._running.remove(stream)

    def stop(self) -> None:
        with self._starting:
            for stream in self._running:
                self._ray.cancel(stream, force=True)

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        if self._connected_here:
            self._ray.shutdown()


def _connect(ray: Any, address: str) -> None:
    if address != "auto":
        _knock(address)
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise PeriluneError(
            f"Cannot join the Ray cluster at {address}. Run this on one of its nodes. "
            f"Ray says: {' '.join(str(error).split())}"
        ) from None


def _knock(address: str) -> None:
    """Ray itself would keep trying a wrong address for minutes."""
    try:
        parts = urllib.parse.urlsplit(f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not (host and port):
        raise InputError(f"'{address}' is no Ray address. Give the head's HOST:PORT, or auto.")
    try:
        socket.create_connection((host, port), CONNECT_TIMEOUT_S).close()
    except OSError as error:
        raise InputError(
            f"No Ray cluster answers at {address}: {error.strerror or error}."
        ) from None


def _version() -> str:
    return importlib.metadata.version("perilune")


def _changed_files(folder: Path, seen: dict[Path, object]) -> Files:
    """Those that differ from `seen`, which is brought up to date."""
    changed = {}
    for path in folder.rglob("*"):
        if path.is_file() and not path.name.startswith("."):
            status = path.stat()
            if seen.get(path) != (stamp := (status.st_ino, status.st_mtime_ns, status.st_size)):
                changed[path.relative_to(folder).as_posix()] = path.read_bytes()
                seen[path] = stamp
    return changed


def _write_files(folder: Path, contents: Files) -> None:
    """In the order that training keeps: the checkpoint and the verdict vouch for the rest."""
    for name in sorted(contents, key=lambda name: (name == EVALUATION, name == CHECKPOINT)):
        files.write(folder / name, contents[name])


def _cpu_task(*given: Any) -> Iterator[Message]:
    """Ray shows every card to a task that asked for none, and all such would take the first."""
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    yield from _task(*given)


def _task(
    work: bytes, home: Path, contents: Files, version: str, every_s: float
) -> Iterator[Message]:
    """On a node: does the job in a folder of its own, and streams back what it writes there."""
    if version != _version():
        yield "error", JobError(f"{socket.gethostname()} has perilune {_version()}, not {version}.")
        return
    os.environ.update(cores_environment(1))
    messages: queue.SimpleQueue[Message] = queue.SimpleQueue()
    seen: dict[Path, object] = {}
    due_s = time.monotonic() + every_s

    def send(message: Message) -> None:
        nonlocal due_s
        kind, content = message
        if kind == "error":  # this folder is about to go, so the message names the one at home
            content.args = (str(content).replace(str(folder), str(home)),)
        # The job waits in this call, so its files agree with each other.
        if kind in ("result", "error") or (kind == "share" and time.monotonic() >= due_s):
            messages.put(("files", _changed_files(folder, seen)))
            due_s = time.monotonic() + every_s
        messages.put(message)

    with tempfile.TemporaryDirectory(prefix="perilune-job-") as scratch:
        folder = Path(scratch)
        _write_files(folder, contents)
        _changed_files(folder, seen)
        worker = threading.Thread(target=perform, args=(work, folder, send), daemon=True)
        worker.start()
        while True:
            yield (message := messages.get())
            if message[0] in ("result", "error"):
                break
        worker.join()
