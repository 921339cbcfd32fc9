"""What a user's mission shares with ours, from the example that the docs show."""

import copy
import csv
import dataclasses
import importlib
import os
import pickle
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
from exported import Compiled, fly_on_board
from gymnasium.utils.env_checker import check_env

import perilune
from perilune.core.errors import InputError
from perilune.own import Vector
from perilune.runs.config import configure
from perilune.runs.run import Run

EXAMPLES = Path(__file__).parents[2] / "examples"
QUICK = {"steps": 100_000, "pictures": False, "settings": {"learner.slots": 64}}


@pytest.fixture
def example(tmp_path, monkeypatch):
    """Writes an example into the current folder, with these words replaced, and imports it."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def write(name, *pairs):
        text = (EXAMPLES / f"{name}.py").read_text()
        for old, new in pairs:
            assert old in text
            text = text.replace(old, new)
        Path(f"{name}.py").write_text(text)
        sys.modules.pop(name, None)
        importlib.invalidate_caches()
        return importlib.import_module(name)

    return write


def stopped_half_way(mission):
    def stop(row):
        if row["progress"] > 0.4:
            os.kill(os.getpid(), signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        perilune.train(mission, out="stopped", progress=stop, **QUICK)
    return Run("stopped")


def test_a_hover_is_judged_at_its_time_limit_and_learned_within_its_own_budget(example):
    example("hover")
    run = perilune.train("hover:hover")
    assert run.config.learner.discount == 0.97 and len(run.pictures) == 4
    assert run.verdict.success_rate > 0.95 and list(run.verdict.metrics) == ["miss_m"]
    assert run.policy.observation_space.shape == (6,)  # the wind is the critic's alone
    header = perilune.export(run, "policy")[0].read_text()
    assert "velocity_m_s[2] (in units of 3); in [-2,2]" in header and "wind" not in header


def test_success_at_the_time_limit_is_a_truncation_through_every_interface(example):
    hover = example("hover")
    env, envs = perilune.make(hover.hover), perilune.make_vec("hover:hover", 3)
    check_env(env.unwrapped, skip_render_check=True)
    seen, batch, action = env.reset(seed=5)[0], envs.reset(seed=5)[0], np.zeros(3)
    for _ in range(100):
        hover.pd(seen, hover.Params, action)
        seen, _, terminated, truncated, info = env.step(action.clip(-1, 1))
        batch, _, ended, cut, infos = envs.step(np.tile(action, (3, 1)))
    assert (terminated, truncated, info) == (False, True, {"is_success": True, "outcome": "held"})
    assert (ended[0], cut[0], infos["is_success"][0]) == (False, True, True)
    np.testing.assert_array_equal(batch[0], seen)
    for twin in (copy.deepcopy(env), pickle.loads(pickle.dumps(env.unwrapped))):
        np.testing.assert_array_equal(twin.reset(seed=1)[0], env.reset(seed=1)[0])


def test_make_takes_a_vehicle_file_with_changes_and_a_time_limit():
    Path("mine.toml").write_text('mission = "lander"\n[engines]\ncontinuous = true\n')
    env = perilune.make("mine.toml", max_episode_steps=2, world={"gravity_m_s2": -5})
    env.reset(seed=0)
    assert [env.step([0, 0])[3] for _ in range(2)] == [False, True]
    assert perilune.make("lander").spec.max_episode_steps == 1000


def test_dispersions_fill_their_ranges_and_are_named_as_the_cause_of_failures(example):
    example("hover")
    wide = {"dispersions.wind_n": 1.5}  # the pilot's gain of 4 N/m holds 0.2 m up to 0.8 N
    verdict = perilune.evaluate("hover:hover", pilot="pd", settings=wide)
    assert verdict.success_rate == pytest.approx(0.8 / 1.5, abs=0.05)
    assert verdict.percentiles["miss_m"]["max"] == pytest.approx(1.5 / 4, abs=0.005)
    assert verdict.failure_analysis["factors"][0]["name"] == "wind_n"
    assert perilune.evaluate("hover:hover", pilot="pd", nominal=True).metrics["miss_m"] < 1e-3


def test_a_pilot_in_a_runs_world_keeps_the_params_that_it_was_made_with(example):
    example("hover")
    run = perilune.train("hover:hover", **QUICK)
    heavy = {"params.mass_kg": 2.0, "params.wind_n": 0.4}
    misses_m = [
        perilune.evaluate(named, pilot="pd", settings=heavy, nominal=True).metrics["miss_m"]
        for named in (run, "hover:hover")
    ]
    assert misses_m == pytest.approx([0.4 / 4, 0.4 / 8], abs=0.005)


def test_array_fields_are_observed_and_written_by_default(example):
    example("hover", ("    observe=observe,\n", ""))
    names = configure("hover:hover", {}).scenario.names.inputs
    assert names == (
        *(f"{v}[{i}]" for v in ("offset_m", "velocity_m_s") for i in range(3)),
        "miss_m",
    )
    perilune.evaluate("hover:hover", pilot=lambda _: [1, 0, 0], episodes=1, trajectories="f.csv")
    rows = list(csv.DictReader(Path("f.csv").read_text().splitlines()))
    assert set(names) < rows[0].keys() and float(rows[1]["velocity_m_s[0]"]) > 0.2


def test_swapped_fields_resume_to_the_very_same_policy(example):
    example("hopper")
    whole, run = perilune.train("hopper:probe", **QUICK), stopped_half_way("hopper:probe")
    assert "unfinished" in perilune.evaluate(run, episodes=1).warnings[0]
    example("hopper", ("height_m: float\n    climb_m_s", "climb_m_s: float\n    height_m"))
    resumed = perilune.resume(run, pictures=False)
    np.testing.assert_equal(resumed.policy.to_arrays(), whole.policy.to_arrays())
    assert resumed.verdict.warnings == perilune.evaluate(run, episodes=1).warnings == []


def test_a_new_field_restarts_the_episodes_and_is_not_observed(example):
    example("hopper")
    run = stopped_half_way("hopper:probe")
    example("hopper", ("    height_m: float\n", "    fuel_kg: float\n    height_m: float\n"))
    assert perilune.resume(run, pictures=False).names.inputs == ("height_m", "climb_m_s")


@pytest.mark.parametrize(
    ("pair", "message"),
    [
        (
            ('add("offset_m"', 'add("place_m"'),
            r"input 'offset_m\[0\]', which the mission no longer",
        ),
        (("unit=3.0)", "unit=30.0)"), "in units of 3, which are now 30"),
        (('"x": (-1, 1), "y"', '"y": (-1, 1), "x"'), "the policy has the actions"),
        (('"x": (-1, 1)', '"x": (-2, 2)'), "other observations or actions"),
    ],
)
def test_a_change_that_cannot_be_followed_is_refused(example, pair, message):
    example("hover")
    run = stopped_half_way("hover:hover")
    before = (run.path / "checkpoint.safetensors").read_bytes()
    example("hover", pair)
    for use in (perilune.resume, perilune.evaluate, perilune.export):
        with pytest.raises(InputError, match=message):
            use(run.path)
    assert (run.path / "checkpoint.safetensors").read_bytes() == before


def test_on_board_code_flies_in_the_simulator_as_it_does_in_c(example):
    example("altimeter")
    run = perilune.train("altimeter:probe", steps=1_500_000, pictures=False)
    program = Compiled(perilune.export(run, "policy"))
    assert program.call("self_test") == 0
    verdict, worst = fly_on_board(run, program, 50, 0)
    assert verdict.success_rate > 0.9 and worst < 1e-3
    with pytest.raises(InputError, match="filter_gain would change nothing"):
        perilune.evaluate(run, settings={"params.filter_gain": 0.1})


def test_a_param_may_be_named_as_an_attribute_of_numpys(example):
    names = ("gravity_m_s2", "std"), ("thrust_m_s2", "mean"), ("climb_m_s", "size")
    example("hopper", *names)
    falling = perilune.evaluate(
        "hopper:probe", pilot=lambda _: [0], episodes=5, settings={"params.std": 50}
    )
    assert falling.metrics["size"] < -70


def test_an_array_of_the_wrong_length_for_its_field_names_its_line(example):
    example(
        "hover",
        (
            "    for axis in range(3):\n        state.offset_m[axis] =",
            "    state.offset_m = 1.0, 2.0\n    state.miss_m =",
        ),
    )
    with pytest.raises(InputError, match=r"hover.py, line \d+"):
        perilune.train("hover:hover")


def test_a_number_times_a_vector_is_a_vector():
    for number in (2, 2.0, np.float64(2)):
        assert number * Vector(1, 2, 3) == Vector(2, 4, 6)


def test_threads_change_nothing_in_a_users_mission(example):
    hover = dataclasses.replace(example("hover").hover, time_limit_steps=3)
    steps = []
    for threads in (1, 2):
        envs = perilune.make_vec(hover, 4096, threads=threads)
        envs.reset(seed=0)
        steps.append([envs.step(np.ones((4096, 3)))[0] for _ in range(5)])
    np.testing.assert_array_equal(*steps)


def test_beside_on_board_code_observe_gives_the_critics_inputs(example):
    truth = 'observe=lambda state, params, observation: observation.add("true", state.climb_m_s),'
    example("altimeter", ("    step=step,", f"    step=step, {truth}"))
    scenario = configure("altimeter:probe", {}).scenario
    assert scenario.names.inputs == ("height_m", "climb_m_s", "critic.true")
    simulator = scenario.simulator(1, resets=False)
    simulator.reset(0)
    _, filtered, true = [simulator.step([[0.0]]).observation[0] for _ in range(10)][-1]
    assert true == pytest.approx(-3.24) and 10 * filtered == pytest.approx(true, abs=1)


def test_a_run_resumes_under_a_shorter_time_limit_and_a_poorer_reward(example):
    example("hover")
    run = stopped_half_way("hover:hover")
    before, rounds = run.policy.to_arrays(), len(run.metrics)
    example("hover", ("steps=100,", "steps=2,"), ("return 1 / (1 +", "return -9 + 1 / (1 +"))
    perilune.resume(run, pictures=False)
    assert run.metrics[rounds + 1]["length_mean"] == 2
    assert not np.array_equal(run.policy.to_arrays()["network.bias.0"], before["network.bias.0"])


def test_an_earlier_run_follows_edits_as_a_pilot_an_export_and_with_a_param_removed(example):
    unused = "    wind_n: float = 0.0\n"
    example("hover", (unused, f"{unused}    colour: float = 1.0\n"))
    run = perilune.train("hover:hover", **QUICK).path
    first = '    observation.add("offset_m", state.offset_m, unit=3.0)\n'
    example("hover", (first, ""), ("    observation.for_c", f"{first}    observation.for_c"))
    flown = perilune.evaluate("hover:hover", pilot=perilune.load_policy(run))
    assert flown.return_mean == perilune.evaluate(run).return_mean == Run(run).verdict.return_mean
    example("hover", ("miss_m < 0.2", "miss_m < 99"), ("miss_m > 20", "miss_m > 1e9"))
    success = perilune.evaluate(run).success_rate
    assert success > Run(run).verdict.success_rate
    assert f"had {success:.1%} success" in perilune.export(run, "policy")[0].read_text()
    example("hover", (unused, f"{unused}    color: float = 1.0\n"))
    with pytest.raises(InputError, match=r"lost params.colour, and gained params.color"):
        perilune.evaluate(run)


def test_a_constant_that_only_the_controller_reads_cannot_be_changed_for_a_run(example):
    scale = "    wind_n: float = 0.0\n"
    example(
        "hover",
        (scale, f"{scale}    scale_m: float = 3.0\n"),
        ("unit=3.0)", "unit=params.onboard.scale_m)"),
    )
    run = stopped_half_way("hover:hover")
    with pytest.raises(InputError, match="scale_m would change nothing"):
        perilune.evaluate(run, settings={"params.scale_m": 20})


@pytest.mark.parametrize(
    ("pair", "message"),
    [
        (("        action[axis] = wanted", "        return wanted"), "must fill in its action"),
        (("        action[axis] = wanted", "        action = wanted"), "must fill in its action"),
        (("(STEP_S / params.mass_kg)", "STEP_S"), "'mass_kg' would change nothing"),
        (("unit=3.0)", "unit=params.mass_kg)"), "Take them from params.onboard"),
        (
            ("    wind_n: float", "    onboard: float = 0.0\n    wind_n: float"),
            "'onboard' is taken",
        ),
    ],
)
def test_a_mistake_that_would_fly_in_silence_is_refused(example, pair, message):
    example("hover", pair)
    with pytest.raises(InputError, match=message):
        perilune.train("hover:hover")
