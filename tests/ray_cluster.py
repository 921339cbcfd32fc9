"""A real Ray cluster on this machine: a head and a second node, of one core each.

It listens on loopback alone, and reaches no other host.
"""

import contextlib
import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import platformdirs

START_TIMEOUT_S = 120
# For the nodes, and for every program that connects to them.
ENVIRONMENT = {
    # Despite its name this holds on Linux too. Without it Ray swaps 127.0.0.1 for the machine's
    # outward address, which it finds with a socket aimed at a public host.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    # The head posts a report even to say that reports are off. This is no URL, so it cannot.
    "RAY_USAGE_STATS_REPORT_URL": "off",
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),
}
# The `ray` command. To start a second node it needs that first variable as Linux has it by default,
# so it is told its own address instead of looking for it. The processes that it starts keep the 0.
RAY = """
import os
from unittest import mock

with mock.patch.dict(os.environ, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="1"):
    from ray.scripts.scripts import main
with mock.patch("ray._private.services.node_ip_address_from_perspective", return_value="127.0.0.1"):
    main()
"""


class Cluster(NamedTuple):
    address: str
    nodes: list  # the head's `ray start`, and the second node's
    homes: list  # of each node; its jobs' folders are made there


@contextlib.contextmanager
def ray_cluster(gpus=0, **environment):
    """The head declares `gpus`, which Ray hands out whether or not they exist."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address = f"127.0.0.1:{port}"
    with contextlib.ExitStack() as stack:
        # Not under pytest's folder: the path of a Unix socket must be short.
        root = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ray")))
        roles = {
            root / "head": [
                "--head",
                f"--port={port}",
                "--include-dashboard=false",
                "--no-monitor",
                f"--num-gpus={gpus}",
            ],
            root / "node": [f"--address={address}", "--num-gpus=0"],
        }
        nodes = [
            stack.enter_context(_node(home, [*role, f"--temp-dir={root}"], environment))
            for home, role in roles.items()
        ]
        yield Cluster(address, nodes, list(roles))


@contextlib.contextmanager
def _node(home, role, environment):
    home.mkdir()
    # Without this file the head asks the clouds' metadata addresses where it is running.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    own = {
        "HOME": str(home),
        "TMPDIR": str(home),
        "XDG_CACHE_HOME": str(platformdirs.user_cache_path()),  # keeps JAX's compiled programs
        "PYTHONUNBUFFERED": "1",
    }
    options = [
        "--block",
        "--node-ip-address=127.0.0.1",
        "--num-cpus=1",
        "--object-store-memory=100000000",
        "--min-worker-port=0",  # any free port
        "--max-worker-port=0",
        "--dashboard-agent-listen-port=0",
        "--disable-usage-stats",
    ]
    with (log := home / "log").open("w") as output:
        node = subprocess.Popen(
            [sys.executable, "-c", RAY, "start", *role, *options],
            env=os.environ | ENVIRONMENT | own | environment,
            cwd=home,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        deadline_s = time.monotonic() + START_TIMEOUT_S
        while "block forever" not in log.read_text():
            assert node.poll() is None and time.monotonic() < deadline_s, log.read_text()
            time.sleep(0.1)
        yield node
    finally:
        if node.returncode is None:
            kill(node.pid)
        node.wait()


def kill(pid):
    """A node and all that it started, as a power cut would."""
    from ray._private.services import psutil  # Ray's own copy

    node = psutil.Process(pid)
    for process in [node, *node.children(recursive=True)]:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
