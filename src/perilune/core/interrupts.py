"""Ctrl-C, put off until the work can stop cleanly."""

import contextlib
import signal
import threading
from collections.abc import Iterator


@contextlib.contextmanager
def deferred_interrupt() -> Iterator[threading.Event]:
    """The first Ctrl-C sets the event, so that the round can end. A second one acts at once."""
    pressed = threading.Event()
    if (
        threading.current_thread() is not threading.main_thread()
        or (usual := signal.getsignal(signal.SIGINT)) is not signal.default_int_handler
    ):
        yield pressed
        return

    def defer(*_: object) -> None:
        pressed.set()
        signal.signal(signal.SIGINT, usual)

    signal.signal(signal.SIGINT, defer)
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, usual)
