"""Compilation with Numba, and a disk cache that cannot go stale.

Numba keys its cache on the file of the outermost function alone, so it misses an edit to a callee
or a constant elsewhere. We name each kernel after a digest of all the code and values it reaches.
"""

import contextlib
import dis
import enum
import hashlib
import itertools
import sys
import weakref
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# Division by zero gives infinity, as in NumPy, and a multiplication may fuse with an addition.
# A wrapper for C, which nothing here calls, would hold a second copy of each function.
OPTIONS = {"error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}
_VERSIONED = {"numba", *sys.stdlib_module_names}  # the cache already goes by their versions

_waiting: list[Callable[[], object]] = []
_registered: weakref.WeakSet[FunctionType] = weakref.WeakSet()


def before_compiling(teach_numba: Callable[[], object]) -> None:
    """Put this off until the next kernel, so that a mission is declared without importing Numba."""
    _waiting.append(teach_numba)


def compiled(function: Function) -> Function:
    """Let kernels call this function. Called from Python, it stays plain Python."""
    return _marked(function, forceinline=True)


def checked(function: Function) -> Function:
    """As `compiled`, for a user's code: an index out of bounds is an error."""
    return _marked(function, boundscheck=True)


def _marked(function: Function, **options: bool) -> Function:
    def register() -> None:
        from numba.extending import register_jitable

        register_jitable(**options, **OPTIONS)(function)

    if isinstance(function, FunctionType) and function not in _registered:
        _registered.add(function)
        before_compiling(register)
    return function


def digest(*values: object) -> str:
    """Of all the code and constants that these values reach."""
    return hashlib.sha256(repr([OPTIONS, *_contents(values, set())]).encode()).hexdigest()[:24]


def names_in(*functions: object, unless_of: str) -> set[str]:
    """The names and texts in all the code that these reach, but for attributes of that name."""
    reached: set[Any] = set()
    list(_contents(functions, reached))
    codes, names = [function.__code__ for function in reached], set()
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
        words = (str(step.argval) for step in dis.get_instructions(code))
        names |= {word for before, word in itertools.pairwise(words) if before != unless_of}
    return names


def kernel(function: Any) -> Any:
    """An entry point from Python: compiled on its first call, cached on disk, free of the GIL."""
    import numba

    from perilune.sim.extensions import TAUGHT

    while _waiting:
        _waiting.pop(0)()
    entry = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    stand_in = FunctionType(_stand_in.__code__, globals())
    # The name picks the cache's files, so processes that compile different missions never race.
    entry.__qualname__ = stand_in.__qualname__ = f"{function.__name__}_{digest(function, TAUGHT)}"
    dispatcher = numba.njit(nogil=True, **OPTIONS)(entry)
    dispatcher.is_perilune_kernel, dispatcher.py_func = True, stand_in
    with contextlib.suppress(RuntimeError):  # no folder is writable: compile on every start
        dispatcher.enable_caching()
    dispatcher.py_func = entry
    return dispatcher


def _stand_in() -> None:
    """What the cache is keyed on. A closure would add its pickle, which differs by process."""


def _contents(value: Any, seen: set[object]) -> Iterator[object]:
    """All that Numba freezes into machine code on meeting this value."""
    value = getattr(value, "__wrapped__", value)  # see through Numba's own decorators
    if isinstance(value, FunctionType | type) and str(value.__module__).split(".")[0] in _VERSIONED:
        yield value.__name__
    elif isinstance(value, FunctionType):
        if value not in seen:
            seen.add(value)
            yield str(value.__module__).encode()  # which the cache imports when it loads the code
            for part in (value.__code__, value.__defaults__, *_referents(value)):
                yield from _contents(part, seen)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_varnames, *value.co_names
        yield from _contents(value.co_consts, seen)
    elif isinstance(value, tuple):
        yield len(value), getattr(value, "_fields", None)
        for item in value:
            yield from _contents(item, seen)
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, value.tobytes()
    elif isinstance(value, enum.EnumType):
        yield value.__members__
    elif isinstance(value, type):  # a named tuple, whose operators may be compiled too
        own = [item for item in vars(value).values() if _module_of(item) == value.__module__]
        yield value.__name__, getattr(value, "_fields", None), getattr(value, "_field_defaults", 0)
        yield from _contents(tuple(own), seen)
    elif not isinstance(value, ModuleType):
        yield getattr(value, "__name__", value)


def _module_of(value: Any) -> str | None:
    return value.__module__ if isinstance(value, FunctionType) else None


def _referents(function: FunctionType) -> Iterator[object]:
    """The closure's values, the globals that the code names, and what it names in modules."""
    names = list(_names(function.__code__))
    yield from (cell.cell_contents for cell in function.__closure__ or ())
    scopes = [function.__globals__]
    for scope in scopes:
        for value in (scope[name] for name in names if name in scope):
            if not isinstance(value, ModuleType):
                yield value
            elif value is not np and all(vars(value) is not known for known in scopes):
                scopes.append(vars(value))


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
