"""A fresh interpreter that serves requests over a pair of pipes."""

import pickle
import subprocess
import sys
from typing import IO, Any

Child = subprocess.Popen[bytes]

# Ctrl-C is the parent's to act on. The pipes leave the standard streams, which an environment may
# use; and on Windows, a thread that waits on standard input hangs the loading of NumPy's DLLs.
PROGRAM = """
import importlib, os, signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
sys.path[:] = sys.argv[2:]
importlib.import_module(sys.argv[1]).serve(requests, replies)
"""


def start_child(module: str, **options: Any) -> Child:
    """It calls the module's `serve(requests, replies)`. The options are `Popen`'s."""
    command = [sys.executable, "-P", "-c", PROGRAM, module, *map(str, sys.path)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)


def send(pipe: IO[bytes], content: object) -> None:
    pipe.write(pickle.dumps(content, pickle.HIGHEST_PROTOCOL))
    pipe.flush()
