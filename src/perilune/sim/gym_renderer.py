"""An environment's pictures, rendered in a process of their own.

With no display, a library such as GLFW may abort its process, and no `except` can catch that.
"""

import contextlib
import io
import itertools
import pickle
import subprocess
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO, Any

import numpy as np

from perilune.core.children import Child, send, start_child
from perilune.core.errors import PeriluneError
from perilune.sim.records import Array

CLOSING_S = 5  # for the environment to close in


class GymRenderer:
    """Flies an episode's actions again, and renders only the moments that are asked for."""

    def __init__(
        self, name: str, make: Callable[[], Any], seed: int, actions: Sequence[Any] | Array
    ) -> None:
        import cloudpickle

        # It carries a class from the user's script too.
        self._name, self._episode = name, cloudpickle.dumps((make, seed, actions))
        self._process = start_child(__name__, stderr=subprocess.DEVNULL)
        self._unread = 0
        weakref.finalize(self, _stop, self._process)

    def frames(self, moments: Iterable[int]) -> Iterator[Array]:
        """In rising order. Each is rendered while the caller works on the one before."""
        process, wanted = self._process, list(map(int, moments))
        assert process.stdin and process.stdout
        try:
            for _ in range(self._unread):  # of an earlier call
                pickle.load(process.stdout)
            send(process.stdin, (self._episode, wanted))
            for unread in reversed(range(len(wanted))):
                self._unread = unread
                if isinstance(reply := pickle.load(process.stdout), str):
                    break
                yield reply
            else:
                return
        except (EOFError, OSError, pickle.UnpicklingError):
            reply = f"its renderer crashed (status {process.wait()}). It may need a display"
        raise PeriluneError(f"{self._name} cannot be rendered: {reply.rstrip('.')}.")


def _stop(process: Child) -> None:
    with contextlib.suppress(OSError), process:  # closes its pipes, and reaps it
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.communicate(timeout=CLOSING_S)
        process.kill()


def serve(requests: io.BufferedReader, replies: IO[bytes]) -> None:
    """Sends the frames asked for, or why there are none. It ends when its input does."""
    while requests.peek():
        episode, moments = pickle.load(requests)
        try:
            make, seed, actions = pickle.loads(episode)
            with contextlib.closing(make()) as env:
                env.reset(seed=seed)
                for taken, moment in itertools.pairwise([0, *moments]):
                    for action in actions[taken:moment]:
                        env.step(action)
                    send(replies, np.asarray(env.render(), np.uint8))
        except Exception as error:  # whatever someone else's code raises
            send(replies, f"{type(error).__name__}: {' '.join(str(error).split())}")
            return
