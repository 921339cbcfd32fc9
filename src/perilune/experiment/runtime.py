"""JAX's settings for a process that is ours to set up."""

import os
import sys

import platformdirs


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
    os.environ.setdefault("PJRT_NPROC", "1")  # our products are too small to split among threads
    for name, value in options.items():
        if name.upper() not in os.environ:
            os.environ[name.upper()] = str(value)  # read when JAX is imported
            if "jax" in sys.modules:
                sys.modules["jax"].config.update(name, value)
