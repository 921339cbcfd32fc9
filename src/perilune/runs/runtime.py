"""How JAX and BLAS use the machine."""

import contextlib
import functools
import logging
import os
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import platformdirs
import threadpoolctl

from perilune.core.errors import InputError
from perilune.core.notices import log

_wanted: dict[str, object] = {}
_only_run = threading.Event()
_thread_pools = functools.cache(threadpoolctl.ThreadpoolController)  # finding them takes a while


def one_blas_thread() -> contextlib.AbstractContextManager[object]:
    """BLAS's own threads only get in the way of products as small as ours."""
    return _thread_pools().limit(limits=1, user_api="blas")


def tune_jax() -> None:
    """Set JAX up as the command line does. Call it before JAX has computed anything.

    Compiled programs are kept on disk, each call runs at once on the thread that makes it, and a
    GPU's memory is taken as needed. Settings that the environment already makes are left alone.
    """
    cache = platformdirs.user_cache_path("perilune") / "jax"
    options: dict[str, object] = {
        "jax_persistent_cache_min_compile_time_secs": 0,
        "jax_cpu_enable_async_dispatch": False,
    }
    try:
        cache.mkdir(parents=True, exist_ok=True)
        if os.access(cache, os.W_OK):
            options["jax_compilation_cache_dir"] = str(cache)
    except OSError:
        pass  # with nowhere to keep them, programs are compiled on every start

    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    _wanted.update(
        {name: value for name, value in options.items() if name.upper() not in os.environ}
    )
    apply_jax_settings()


def apply_jax_settings() -> None:
    """Do what `tune_jax` asked for, if JAX is loaded by now. Many runs never load it."""
    while _wanted and "jax" in sys.modules:
        name, value = _wanted.popitem()
        sys.modules["jax"].config.update(name, value)
        if name == "jax_compilation_cache_dir":
            _drop_damaged_entries(Path(str(value)))


@functools.cache  # once for each process
def _drop_damaged_entries(cache: Path) -> None:
    """JAX writes an entry in place. One that a kill cut short it would warn of, and never mend."""
    from jax._src import compilation_cache

    read = compilation_cache.get_executable_and_time

    def read_or_drop(key: str, *arguments: Any, **options: Any) -> Any:
        try:
            return read(key, *arguments, **options)
        except Exception:  # of zlib, Zstandard or XLA
            (cache / f"{key}-cache").unlink(missing_ok=True)
            return None, None  # a miss, so it is compiled and written again

    compilation_cache.get_executable_and_time = read_or_drop  # type: ignore[assignment]


def expect_one_run() -> None:
    """This process trains once at most, so a run on the CPU need not wake a GPU's driver."""
    _only_run.set()


def on_device(device: str, gains_from_gpu: bool) -> contextlib.AbstractContextManager[object]:
    """Has JAX compute on the "cpu" or the "gpu"; or, for "auto", on whichever is quicker."""
    if (jax := sys.modules.get("jax")) is None:
        return contextlib.nullcontext()
    wants_gpu = device == "gpu" or (device == "auto" and gains_from_gpu)
    if not wants_gpu and _only_run.is_set():
        jax.config.update("jax_platforms", "cpu")
    with _faults_of_plugins() as faults:
        cpu = jax.devices("cpu")[0]  # the first call starts every platform
    if wants_gpu:
        with contextlib.suppress(RuntimeError):
            return jax.default_device(jax.devices("gpu")[0])
        cure = 'For an NVIDIA card, run in the perilune folder: pip install ".[cuda]"'
        if faults:
            cure = f"It needs an NVIDIA card and a driver for CUDA 13, and says: {faults[0]}"
        if device == "gpu":
            raise InputError(f'learner.device is "gpu", but JAX finds none. {cure}')
        if faults:
            log.warning("Training on the CPU, since JAX finds no GPU. %s", cure)
    return jax.default_device(cpu)


@contextlib.contextmanager
def _faults_of_plugins() -> Iterator[list[str]]:
    """With the cuda extra and no GPU, as on a cluster's head, JAX would log a traceback."""
    faults: list[str] = []

    def passes(record: logging.LogRecord) -> bool:
        if record.exc_info:
            faults.append(" ".join(str(record.exc_info[1]).split()))
        return not record.exc_info

    bridge = logging.getLogger("jax._src.xla_bridge")
    bridge.addFilter(passes)
    try:
        yield faults
    finally:
        bridge.removeFilter(passes)
