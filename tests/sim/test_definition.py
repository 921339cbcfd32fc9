"""A user's own mission, from the example that the docs show."""

import importlib
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

import perilune
from perilune.core.errors import InputError
from perilune.runs.config import configure

RANDOM = "50 + __import__('random').random()"
EXAMPLE = Path(__file__).parents[2] / "examples" / "hopper.py"


@pytest.fixture
def hopper(tmp_path, monkeypatch):
    """Writes the example into the current folder, with these words replaced."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def write(*pairs):
        text = EXAMPLE.read_text()
        for old, new in pairs:
            assert old in text
            text = text.replace(old, new)
        Path("hopper.py").write_text(text)
        sys.modules.pop("hopper", None)
        importlib.invalidate_caches()

    write()
    return write


def test_it_trains_is_judged_replayed_reported_and_exported(hopper):
    run = perilune.train("hopper:probe", steps=600_000)
    assert run.verdict.success_rate > 0.95 and len(run.pictures) == 4
    hopper(("height_m: float\n    climb_m_s", "climb_m_s: float\n    height_m"))
    assert perilune.evaluate(run).return_mean == run.verdict.return_mean  # it goes by the names
    heavy = perilune.evaluate(run, settings={"params.gravity_m_s2": 6})
    assert heavy.outcomes["crashed"] == 1000
    assert perilune.replay(run, "flight.html") == "landed"
    perilune.report([run], "report.html")
    perilune.export(run, "policy.onnx", format="onnx")
    session, seen = onnxruntime.InferenceSession("policy.onnx"), np.float32([[20, -8], [90, 0]])
    exported = session.run(None, {session.get_inputs()[0].name: seen})[0]
    np.testing.assert_allclose(exported, perilune.load_policy(run)(seen), atol=1e-4)


def test_with_choices_for_actions_the_q_table_flies_it(hopper):
    hopper(('{"throttle": (0, 1)}', '["coast", "burn"]'))
    run = perilune.train("hopper:probe", learner="q-table", steps=2_000_000, pictures=False)
    assert run.verdict.success_rate > 0.8


def test_a_free_fall_follows_its_closed_form_and_an_edit_is_never_stale(hopper):
    for step_s in (0.2, 0.1):
        hopper(("* 0.2", f"* {step_s}"))
        simulator = configure("hopper:probe", {}).scenario.simulator(3, resets=False)
        before = simulator.reset(0)[:, 1].copy()
        after = simulator.step(np.zeros((3, 1))).observation[:, 1]
        np.testing.assert_allclose(after - before, -1.62 * step_s, atol=1e-5)


@pytest.mark.parametrize(
    ("named", "pair", "message"),
    [
        ("hoper:probe", ("", ""), "cannot import 'hoper'"),
        ("hopper:step", ("", ""), "no Definition named 'step'"),
        ("hopper:probe", ("if state.height_m", "if state.hight_m"), "line 33: .*hight_m"),
        ("hopper:probe", ("action[0]", "action[1]"), "hopper.py, line 30: IndexError"),
        ("hopper:probe", ("= action[0]", "= float(repr(1))"), "cannot be compiled"),
        ("hopper:probe", ("    throttle =", "    params.thrust_m_s2 ="), "line 30: .*read-only"),
        ("hopper:probe", ("uniform(stream, 50.0, 100.0)", RANDOM), "one seed gave two"),
        ("hopper:probe", ("-10.0, 0.0)", "-10.0, 0.0)\n    return state"), "return nothing"),
        ("hopper:probe", (", Outcome.FLYING", ""), r"must return \(float, Outcome\)"),
        ("hopper:probe", ("height_m: float", "height_m: float = 9.0"), "cannot have a default"),
        ("hopper:probe", ("thrust_m_s2: float", "thrust_m_s2"), "needs a type"),
        ("hopper:probe", ('{"throttle": (0, 1)}', '"burn"'), "actions must be like"),
        ("hopper:probe", ("(0, 1)}", "(1, 0)}"), "actions must be like"),
        ("hopper:probe", ("CRASHED = 2", "CRASHED = 5"), "counts from FLYING"),
    ],
)
def test_a_mistake_gets_one_message_and_leaves_no_folder(hopper, named, pair, message):
    hopper(pair)
    with pytest.raises(InputError, match=message):
        perilune.train(named)
    assert not Path("runs").exists()


def test_postponed_annotations_and_array_params_work(hopper):
    imports = "from __future__ import annotations\nfrom typing import Annotated\nimport numpy"
    table = "class Params(Record):\n    table: Annotated[numpy.ndarray, float, 2] = (1, 2)"
    hopper(("from enum", f"{imports}\nfrom enum"), ("class Params(Record):", table))
    values = configure("hopper:probe", {"params.thrust_m_s2": 2}).scenario.mission.values
    assert (values.table.tolist(), values.thrust_m_s2) == ([1, 2], 2)


def test_a_misspelt_param_is_refused_with_the_nearest(hopper):
    with pytest.raises(InputError, match="gravity_m_s2"):
        configure("hopper:probe", {"params.gravity": 1})


def test_an_index_out_of_bounds_is_an_error_in_a_batch_of_any_size(hopper):
    hopper(("action[0]", "action[int(state.climb_m_s < -9.98)]"))
    simulator = configure("hopper:probe", {}).scenario.simulator(4096, resets=True, threads=2)
    simulator.reset(0)
    with pytest.raises(InputError, match="IndexError"):
        simulator.step(np.zeros((4096, 1)))
