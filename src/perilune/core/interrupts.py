"""Ctrl-C, put off until the work can stop cleanly."""

import _thread
import contextlib
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from types import FrameType

STOPPED, EXIT_INTERRUPTED = "Stopped.", 130
# Interrupted as it loads, an extension module may print a traceback or raise an ImportError. And
# an exception in one of LLVM's callbacks is printed and lost.
FRAGILE = ("<frozen importlib", "llvmlite")


def guard_start_of_command() -> None:
    """`perilune` and `python -m perilune` import the package before any `try` of ours begins."""
    program = sys.orig_argv[-len(sys.argv)] if sys.argv[:1] == ["-m"] else "".join(sys.argv[:1])
    is_command = program.removesuffix(".exe").rpartition(os.sep)[2] == "perilune"
    if is_command and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _exit_at_once)


def _exit_at_once(*_: object) -> None:
    """Before a command's work, and after it, there is nothing to save."""
    with contextlib.suppress(OSError):
        os.write(2, f"{STOPPED}\n".encode())
    os._exit(EXIT_INTERRUPTED)


@contextlib.contextmanager
def interrupt_between_imports() -> Iterator[None]:
    """For a command's work. The first Ctrl-C waits for an import to end; a second acts at once."""
    if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:  # as in a background job
        yield
        return
    signal.signal(signal.SIGINT, _interrupt_when_safe)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, _exit_at_once)


def _interrupt_when_safe(_: int, frame: FrameType | None) -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if not _is_fragile(frame):
        raise KeyboardInterrupt

    def wait(main: int) -> None:
        while _is_fragile(sys._current_frames().get(main)):
            time.sleep(0.005)
        _thread.interrupt_main()

    threading.Thread(target=wait, args=[threading.get_ident()], daemon=True).start()


def _is_fragile(frame: FrameType | None) -> bool:
    while frame and not any(part in frame.f_code.co_filename for part in FRAGILE):
        frame = frame.f_back
    return frame is not None


@contextlib.contextmanager
def deferred_interrupt() -> Iterator[threading.Event]:
    """The first Ctrl-C sets the event, so that the round can end. A second one acts at once."""
    pressed = threading.Event()
    usual = signal.getsignal(signal.SIGINT)
    raises = usual in (signal.default_int_handler, _interrupt_when_safe)
    if not raises or threading.current_thread() is not threading.main_thread():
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
