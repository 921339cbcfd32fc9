import json
import re
import shutil
from pathlib import Path

import gymnasium
import numpy as np
import onnx
import pytest
from exported import CROSS_COMPILER, Compiled, Onnx, build_for_cortex_m4
from exported import run as run_program
from gymnasium.spaces import Box, Discrete

import perilune
from perilune.core.errors import InputError
from perilune.learners.grid import Grid
from perilune.learners.network_policy import SetPolicy
from perilune.learners.scaling import Moments
from perilune.learners.set_network import Architecture
from perilune.learners.table_policy import TablePolicy
from perilune.learners.world_model.model import WorldModel
from perilune.learners.world_model.policy import FramePolicy
from perilune.runs.run import Run

INF = np.inf
MIXED = Box(np.float32([-2, 0, -INF, 1, 3]), np.float32([2, 10, INF, INF, 3]))


def assert_same_actions(got, wanted):
    assert got.dtype.kind == ("i" if wanted.ndim == 1 and wanted.dtype.kind == "i" else "f")
    np.testing.assert_allclose(got.reshape(wanted.shape), wanted, atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    ("observations", "actions", "options"),
    [
        (Box(-INF, INF, (8,)), Discrete(4), {}),
        (Box(-INF, INF, (2, 3)), MIXED, {"activation": "relu"}),
        (Discrete(7, start=-2), Discrete(3, start=-1), {}),
        (Box(-INF, INF, (1,)), Box(-1, 1, (1,)), {"widths": (1,)}),
        (Box(-INF, INF, (3,)), Box(0, 9, (2, 2), np.int64), {}),
        (Box(-INF, INF, (3,)), Discrete(1), {}),
    ],
    ids=["choice", "bounds", "one-hot", "narrow", "whole numbers", "no choice"],
)
def test_a_network_acts_as_it_did_far_past_its_normalisation(
    exported, run_of, random_network, observations, actions, options
):
    run = run_of(random_network(observations, actions, **options))
    observations.seed(0)
    seen = np.array([observations.sample() for _ in range(300)])
    if isinstance(observations, Box):
        seen[:100] *= 100
    assert_same_actions(exported(run)(seen), perilune.load_policy(run)(seen))


@pytest.mark.parametrize("visited", [1, 150])
def test_a_table_chooses_as_it_did_on_either_side_of_every_edge(exported, run_of, visited):
    rng = np.random.default_rng(1)
    grid = Grid(np.array([-1000.3, 0, -0.7]), np.array([0.007, 3.3, 10]), np.array([9, 1, 30]))
    cells = rng.choice(270, visited, replace=False)
    values = rng.integers(0, 3, (visited, 3)) * (visited > 1)  # with ties
    run = run_of(TablePolicy(Box(-INF, INF, (3,)), Discrete(3, start=5), grid, cells, values))
    places = rng.integers(-1, grid.cells + 2, (3000, 3))
    edges = np.float32(grid.low + places / grid.cells_per_unit)
    seen = np.r_[
        edges, *(np.nextafter(edges, np.float32(way)) for way in (-INF, INF)), edges * 1e30
    ]
    assert_same_actions(exported(run)(seen), perilune.load_policy(run)(seen))


@pytest.mark.parametrize("kind", ["network", "table"])
@pytest.mark.parametrize(("offset", "takes"), [(6_371_000, "double"), (30, "float")])
def test_an_export_takes_doubles_only_where_floats_would_lose_the_signal(
    exported, run_of, random_network, kind, offset, takes
):
    rng, space = np.random.default_rng(0), Box(-INF, INF, (2,), np.float64)
    seen = rng.uniform(-0.1, 0.1, (300, 2)) + np.array([offset, 0])
    if kind == "table":
        grid = Grid(np.array([offset - 0.1, -0.1]), np.array([20.0, 20.0]), np.array([4, 4]))
        policy = TablePolicy(space, Discrete(3), grid, np.arange(16), rng.random((16, 3)))
    else:
        policy = random_network(space, Box(-1, 1, (1,)))
        policy.scaler = Moments.empty(2).including(seen.T).scaler(dtype=np.float64)
    run = run_of(policy)
    wanted = perilune.load_policy(run)(seen)
    nudged = perilune.load_policy(run)(seen + np.array([0.05, 0]))
    assert (wanted != nudged).mean() > 0.2
    assert_same_actions(exported(run)(seen), wanted)
    assert f"_act(const {takes} *" in perilune.export(run, "words")[0].read_text()


def fly_beside(env, act, policy, seed):
    """The exported policy flies, and the loaded one must agree at every step."""
    observation, _ = env.reset(seed=seed)
    total, ended = 0.0, False
    while not ended:
        action = act(np.array([observation]))
        assert_same_actions(action, policy(np.array([observation])))
        observation, reward, terminated, truncated, _ = env.step(action[0])
        total, ended = total + reward, terminated or truncated
    return total


def test_the_exported_lander_lands(exported, lander_run):
    act, env = exported(lander_run), gymnasium.make("perilune/Lander-v0")
    policy = perilune.load_policy(lander_run)
    assert np.mean([fly_beside(env, act, policy, seed) for seed in range(5)]) > 200


@pytest.mark.parametrize("actions", ["robots", "waypoint"])
def test_a_network_over_a_set_plays_a_whole_game(exported, run_of, actions):
    changes = {"autopilot": {"actions": actions}, "arena": {"robots": 7, "deadline_s": 30}}
    env = gymnasium.make("perilune/Herding-v0", **changes)
    seen, rng = env.observation_space, np.random.default_rng(0)
    sizes = [seen.shape[0], 12, 12, gymnasium.spaces.flatdim(env.action_space)]
    network = Architecture(seen.members).new(rng, sizes, 1.0)
    scaler = Moments.empty(sizes[0]).scaler()
    run = run_of(
        SetPolicy(seen, env.action_space, scaler, network, seen.members), "herding", **changes
    )
    act = exported(run)
    fly_beside(env, act, run.policy, 0)
    scattered = rng.normal(size=(200, sizes[0]))  # half of the robots are out of play
    assert_same_actions(act(scattered), run.policy(scattered))


@pytest.fixture(scope="module")
def frozen_lake_run(tmp_path_factory):
    return perilune.train(
        "gym:FrozenLake-v1",
        learner="q-table",
        steps=10_000,
        settings={"environment.is_slippery": False, "learner.round_steps": 1000},
        out=tmp_path_factory.mktemp("runs") / "lake",
        pictures=False,
    )


def test_an_exported_table_crosses_the_frozen_lake(exported, frozen_lake_run):
    env = gymnasium.make("FrozenLake-v1", is_slippery=False)
    assert fly_beside(env, exported(frozen_lake_run), frozen_lake_run.policy, 0) == 1


def test_an_onnx_model_is_valid_and_says_what_it_takes(lander_run):
    files = perilune.export(lander_run, "models/lander.onnx")
    model, session = onnx.load(files[0]), Onnx(files).session
    onnx.checker.check_model(model, full_check=True)
    ports = [(port.type, port.shape) for port in session.get_inputs() + session.get_outputs()]
    assert ports == [("tensor(float)", ["batch", 8]), ("tensor(int64)", ["batch"])]
    said = {entry.key: json.loads(entry.value) for entry in model.metadata_props}
    assert (said["decision_period_s"], said["actions"][2]) == (0.02, "main")
    assert Onnx(files)(np.zeros((0, 8))).shape == (0,)


def test_the_header_names_each_input_and_output_and_the_period(cli, lander_run):
    assert cli("export", lander_run, "--format", "c", "--out", "c/2-land")[0] == 0
    header = Path("c/2-land.h").read_text()
    assert "int policy_2_land_act(const float *observation);" in header
    assert re.search(r"observation\[4\] +angle_rad", header)
    assert re.search(r"returns 2 +main", header) and "period: 0.02 s" in header
    assert re.findall("#include (.*)", Path("c/2-land.c").read_text()) == [
        '"2-land.h"',
        "<math.h>",
        "<stdint.h>",
    ]


def test_a_name_cannot_escape_its_comment_and_a_nan_gives_an_action_in_bounds(
    compiler, run_of, random_network
):
    policy = random_network(Box(-1, 1, (2,)), Box(2, 3, (1,)))
    run = run_of(policy, "gym:NotInstalled-v0", name="a */ #error /* ??/\n\\ é")
    assert 2 <= Compiled(perilune.export(run))([[np.nan, INF]])[0, 0] <= 3


@pytest.mark.skipif(not CROSS_COMPILER, reason="gcc-arm-none-eabi is not installed")
def test_the_c_builds_for_a_cortex_m4_with_no_heap_and_no_doubles(lander_run):
    program, size_bytes = build_for_cortex_m4(perilune.export(lander_run))
    symbols = run_program("arm-none-eabi-nm", program)
    assert "tanhf" in symbols and not re.search("malloc|sbrk|__aeabi_d", symbols)
    assert size_bytes < 16_000


def test_a_policy_with_memory_is_refused_by_name(cli, run_of):
    run = run_of(FramePolicy(WorldModel({}, Discrete(4), 3), None), "lander-pixels")
    status, _, error = cli("export", run)
    assert status == 1 and "a world-model run cannot be exported, because it has memory" in error
    assert list(Path().iterdir()) == [run.path]


def test_a_model_replaces_our_own_by_any_name_and_nobody_elses(run_copy):
    Path("model").touch()
    for _ in range(2):
        assert perilune.export(run_copy, "model", format="onnx") == [Path("model")]
    theirs = Path("model").read_bytes().replace(b"perilune", b"pytorch2")
    Path("theirs.onnx").write_bytes(theirs)
    with pytest.raises(InputError, match="perilune did not write it"):
        perilune.export(run_copy, "theirs.onnx")
    assert Path("theirs.onnx").read_bytes() == theirs


def test_an_earlier_policys_test_vectors_go_and_a_users_own_tests_stay(run_copy):
    shutil.copy(perilune.export(run_copy, "ours")[1], "ours_test.c")
    Path("mine_test.c").write_text("int main(void) { return 0; }")
    perilune.export(run_copy, "ours"), perilune.export(run_copy, "mine")
    assert [path.name for path in Path().glob("*_test.c")] == ["mine_test.c"]


def test_only_an_earlier_export_is_overwritten(run_copy):
    assert perilune.export(run_copy, "main.c") == perilune.export(run_copy, "main")
    Path("main.c").write_text("int main(void) { return 0; }")
    with pytest.raises(InputError, match=r"main\.c exists, and perilune did not write it"):
        perilune.export(run_copy, "main")
    with pytest.raises(InputError, match="is an input of this command"):
        perilune.export(run_copy, run_copy / "policy.safetensors", format="onnx")
    with pytest.raises(InputError, match="no name for the format 'c'"):
        perilune.export(run_copy, "main.onnx", format="c")
    assert Path("main.c").read_text().startswith("int main") and Run(run_copy).policy
