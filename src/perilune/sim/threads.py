"""Shares a compiled loop over slots among threads, in a way that survives `fork`.

Numba's `prange` is no use here: its GNU OpenMP layer aborts in a forked child. And waking a
sleeping thread takes as long as stepping a thousand slots. So the caller posts chunks of slots on
a board and starts on them at once, and helpers take chunks too, then watch for a moment for more.
"""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from perilune.core.cores import MAX_THREADS, pool, usable_cores
from perilune.sim.compiling import kernel
from perilune.sim.records import Array

SLOTS_PER_CHUNK = 64
MIN_SLOTS_PER_THREAD = 512
WATCH_LOOPS = 400_000  # about 0.2 ms, and as much again for each 32 chunks
_UNFINISHED, _FAILED, _FIRST_CHUNK = 0, 1, 8  # on the board; the chunks have their own cache line


def _cell(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    board = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(board.data, [arguments[1]])


def _atomic(operation: str) -> Callable[[Array, int, int], int]:
    def change(typing: Any, board: Any, index: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            cell = _cell(context, builder, signature, arguments)
            return builder.atomic_rmw(operation, cell, arguments[2], "acq_rel")

        return types.int64(board, types.intp, types.int64), emit

    return intrinsic(change)


_swap, _add = _atomic("xchg"), _atomic("add")


@intrinsic  # type: ignore[untyped-decorator]
def _load(typing: Any, board: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(_cell(context, builder, signature, arguments), "acquire", 8)

    return types.int64(board, types.intp), emit


def shared_kernel(work: Callable[..., None]) -> Callable[..., None]:
    """The kernel that a `ThreadPool` runs, made from a compiled `work(start, stop, arrays)`."""

    def share(board: Array, first: int, *arrays: Array) -> None:
        leading, chunks, idle = first == 0, len(board) - _FIRST_CHUNK, 0
        if leading:
            _swap(board, _UNFINISHED, chunks)
            for place in range(len(board) - 1, _FIRST_CHUNK - 1, -1):
                _swap(board, place, 1)
        while _load(board, _UNFINISHED) if leading else idle < WATCH_LOOPS * (1 + len(board) // 32):
            idle += 1
            if _load(board, _FAILED):
                return
            if not _load(board, _UNFINISHED):
                continue
            idle += len(board)
            for turn in range(first, first + chunks):  # its own place first keeps a cache warm
                chunk = turn if turn < chunks else turn - chunks
                if _load(board, _FIRST_CHUNK + chunk) and _swap(board, _FIRST_CHUNK + chunk, 0):
                    start = chunk * SLOTS_PER_CHUNK
                    work(start, min(start + SLOTS_PER_CHUNK, len(arrays[0])), arrays)
                    _add(board, _UNFINISHED, -1)
                    idle = 0

    return kernel(share)


class ThreadPool:
    """Runs a shared kernel on the same arrays again and again. The first has a row a slot."""

    def __init__(self, share: Callable[..., None], threads: int | None, *arrays: Array) -> None:
        slots = len(arrays[0])
        chunks = -(-slots // SLOTS_PER_CHUNK)
        paying = min(usable_cores(), MAX_THREADS, slots // MIN_SLOTS_PER_THREAD)
        threads = min(threads or paying, chunks)
        self._share, self._arrays = share, arrays
        self._board = np.zeros(_FIRST_CHUNK + chunks, np.int64)
        self._firsts = [chunks * helper // threads for helper in range(1, threads)]
        self._errors: list[BaseException] = []
        self._helpers: dict[tuple[ThreadPoolExecutor, int], Future[None]] = {}

    def run(self) -> None:
        for first in self._firsts:
            helper = self._helpers.get((pool(), first))
            if helper is None or helper.done():
                helper = pool().submit(self._share, self._board, first, *self._arrays)
                helper.add_done_callback(self._pass_on_error)
                self._helpers[pool(), first] = helper
        self._share(self._board, 0, *self._arrays)
        if self._errors:
            raise self._errors[0]

    def _pass_on_error(self, helper: Future[None]) -> None:
        """Its chunk will never be finished, so the caller must stop waiting for it."""
        if error := helper.exception():
            self._errors.append(error)
            self._board[_FAILED] = 1
