"""An environment's pictures, rendered in a process of their own.

With no display, a library such as GLFW may abort its process, and no `except` can catch that.
"""

import contextlib
import pickle
import subprocess
import sys
import weakref
from collections.abc import Callable, Sequence
from typing import IO, Any

import numpy as np

from perilune.core.errors import PeriluneError
from perilune.sim.records import Array

CLOSING_S = 5  # for the environment to close in
# The pipes leave the standard streams, which an environment may use.
PROGRAM = f"""
import os, sys
requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
sys.path[:] = sys.argv[1:]
from {__name__} import serve
serve(requests, replies)
"""


class GymRenderer:
    """Flies an episode's actions again, and renders only the moments that are asked for."""

    def __init__(
        self, name: str, make: Callable[[], Any], seed: int, actions: Sequence[Any] | Array
    ) -> None:
        import cloudpickle

        # It carries a class from the user's script too.
        self._name, self._episode = name, cloudpickle.dumps((make, seed, actions))
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", PROGRAM, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        weakref.finalize(self, _stop, self._process)

    def frame(self, moment: int) -> Array:
        process = self._process
        assert process.stdin and process.stdout
        try:
            _send(process.stdin, (self._episode, moment))
            self._episode = b""  # once is enough
            reply = pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            reply = f"its renderer crashed (status {process.wait()}). It may need a display"
        if isinstance(reply, str):
            raise PeriluneError(f"{self._name} cannot be rendered: {reply.rstrip('.')}.")
        return reply


def _stop(process: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(OSError), process:  # closes its pipes, and reaps it
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.communicate(timeout=CLOSING_S)
        process.kill()


def _send(pipe: IO[bytes], content: object) -> None:
    pickle.dump(content, pipe)
    pipe.flush()


def serve(requests: IO[bytes], replies: IO[bytes]) -> None:
    """Answers each moment with its frame, or with why there is none. It ends with its parent."""
    episode, moment = pickle.load(requests)
    with contextlib.ExitStack() as closing:
        try:
            make, seed, actions = pickle.loads(episode)
            env = closing.enter_context(make())
            while True:  # from the start, whenever an earlier moment is asked for
                env.reset(seed=seed)
                taken = 0
                while moment >= taken:
                    for action in actions[taken:moment]:
                        env.step(action)
                    _send(replies, np.asarray(env.render(), np.uint8))
                    taken, (_, moment) = moment, pickle.load(requests)
        except Exception as error:  # whatever someone else's code raises
            while True:
                _send(replies, f"{type(error).__name__}: {' '.join(str(error).split())}")
                pickle.load(requests)
