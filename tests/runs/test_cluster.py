"""On a real head and a second node. The last test kills that node."""

import dataclasses
import json
import os
import shutil
import socket
import sys
from pathlib import Path

import hazards
import pytest
from hazards import MISSION, quick
from ray_cluster import ENVIRONMENT, ray_cluster

import perilune
from perilune.sim.catalogue import presets

PATHS = os.pathsep.join([str(Path(hazards.__file__).parent), *filter(None, sys.path)])
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Ray joins nodes on Linux only")


@pytest.fixture(scope="module")
def cluster():
    # Ray's own patience with a silent node is half a minute.
    impatient = {"RAY_health_check_period_ms": "300", "RAY_health_check_failure_threshold": "3"}
    with ray_cluster(gpus=1, PYTHONPATH=PATHS, **impatient) as started:
        yield started


@pytest.fixture
def client(python, cluster):
    """Runs a user's program, in which `RAY` is the cluster's address."""
    start = f"import perilune; from hazards import *; RAY = {cluster.address!r}\n"
    return lambda code: python(start + code, PYTHONPATH=PATHS, **ENVIRONMENT)


def policies(folder):
    found = sorted(Path(folder).rglob("policy.safetensors"))
    return {path.relative_to(folder): path.read_bytes() for path in found}


def test_an_address_where_nothing_listens_is_refused(cli):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        status, _, error = cli("sweep", MISSION, "--ray", f"127.0.0.1:{silent.getsockname()[1]}")
    assert (status, "No Ray cluster answers" in error) == (1, True)


def test_a_killed_workers_run_goes_on_and_a_failure_stops_no_other(client, tmp_path):
    line = f"sweep {MISSION} --learner q-table --steps 1000 --learner.round_steps 100 --seeds 1"
    line += " --learner.validations 1 --grid environment.fault=raises,dies-once --no-pictures"
    printed = client(f"""
from perilune.cli.main import main
from perilune.runs.workers import cluster
cluster.SEND_BACK_EVERY_S = 0
options = ["--environment.notes", "{tmp_path}", "--ray", RAY, "--out", "s", "--json"]
assert main({line.split()} + options) == 1
""")
    failed, retried = (row["runs"][0] for row in json.loads(printed)["rows"])
    assert "the valve stuck" in failed["error"]
    assert retried["verdict"]["success_rate"] == 1
    assert (tmp_path / "pid").exists()
    assert int((tmp_path / "steps").read_text()) < hazards.STEPS
    unbroken = perilune.train(MISSION, **quick())
    assert policies("s/environment.fault=dies-once/seed-0") == policies(unbroken.path)


def test_a_search_equals_the_local_one_and_keeps_the_programs_connection(client):
    options = {"trials": 5, "seeds": 2, "confirm": 1, "score": "return", **quick()}
    options["search"] = {"environment.knob": (-5.0, 5.0)}
    client(f"""
import ray; ray.init(RAY)
perilune.tune(MISSION, ray=RAY, out="ray", **{options})
assert ray.is_initialized()
""")
    local = perilune.tune(MISSION, workers=2, out="local", **options)
    trials = json.loads(Path("ray/results.json").read_text())["trials"]
    assert trials == [dataclasses.asdict(trial) for trial in local.trials]
    assert Path("ray/best.toml").read_text() == local.best.read_text()


def test_an_evaluation_equals_the_local_one(client, lander_run):
    options = {"episodes": 1001, "seed": 5, "settings": {"wind.enabled": True}}
    printed = client(f"""
import os; os.environ["RAY_ADDRESS"] = RAY
print(perilune.evaluate("{lander_run.path}", ray="auto", **{options}).to_json())
""")
    assert printed == perilune.evaluate(lander_run, **options).to_json()


def test_a_vehicles_files_travel_with_it(client):
    for file in presets()["air-brakes"].parent.glob("air-brakes.*"):
        shutil.copy(file, ".")  # the nodes work in other folders, so they cannot find these
    options = {"pilot": "predictor", "episodes": 20}
    local = perilune.evaluate("air-brakes", **options)
    printed = client(f"print(perilune.evaluate('air-brakes.toml', ray=RAY, **{options}).to_json())")
    assert printed == local.to_json()


def test_only_a_job_that_asks_for_a_gpu_sees_one_and_it_has_a_process_to_itself(client):
    printed = client("""
import json, os, pathlib
from perilune.runs.workers import Job, hire

def seen(*_):
    return os.environ.get("CUDA_VISIBLE_DEVICES"), os.getpid()

with hire(2, RAY) as workers:
    jobs = [Job(seen, pathlib.Path(), gpu) for gpu in (False, False, True, True, False, False)]
    print(json.dumps([future.result() for future in [*map(workers.submit, jobs)]]))
""")
    cards, pids = zip(*json.loads(printed), strict=True)
    assert cards == ("", "", "0", "0", "", "")
    assert pids.count(pids[2]) == pids.count(pids[3]) == 1


def test_a_sweep_that_loses_a_node_equals_the_local_one(client, cluster):
    options = {"seeds": 3, "steps": 400_000, "pictures": False}
    warned = client(f"""
import logging, pathlib, ray_cluster, sys
logging.getLogger("perilune").addHandler(logging.StreamHandler(sys.stdout))
victims = [{cluster.nodes[1].pid}]
locks = lambda: set(pathlib.Path("{cluster.homes[1]}").glob("perilune-job-*/.lock"))
stale = locks()  # of the worker that an earlier test killed

def kill_in_mid_run(_):
    if victims and locks() - stale:
        ray_cluster.kill(victims.pop())

perilune.sweep("lander", ray=RAY, out="ray", progress=kill_in_mid_run, **{options})
""")
    assert "Its job runs again" in warned
    perilune.sweep("lander", out="local", **options)
    assert len(policies("ray")) == 3
    assert policies("ray") == policies("local")
