"""What the library has to say in passing. It logs; the command line prints the log."""

import functools
import logging

log = logging.getLogger("perilune")


@functools.cache  # once for each process
def announce_compiling() -> None:
    log.info("Compiling for this machine. It takes some seconds, and later runs reuse the result.")
