"""Run folders that released versions wrote, each stopped part way, with its verdict at the time."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from exported import Compiled

import perilune
from perilune.core.input_files import FilePath
from perilune.core.tables import read_toml
from perilune.missions.rocket.model.motors import propulsion
from perilune.runs import migrations, search
from perilune.runs.config import configure
from perilune.runs.run import Run

FOLDER = Path(__file__).parents[1] / "stored"
STORED = sorted(FOLDER.glob("*/*"))


def each(paths):
    ids = [f"{path.parent.name}-{path.name}" for path in paths]
    return pytest.mark.parametrize("stored", paths, ids=ids, indirect=True)


@pytest.fixture
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / request.param.name)


@each([path for path in STORED if (path / "evaluation.json").exists()])
def test_a_stored_policy_flies_as_well_as_it_did(stored):
    """The seeds may sample other episodes now, so the means agree within their errors."""
    then = Run(stored).verdict
    now = perilune.evaluate(stored, episodes=then.episodes)
    error = np.hypot(then.return_std, now.return_std) / np.sqrt(then.episodes)
    assert now.return_mean == pytest.approx(then.return_mean, abs=4 * error, rel=0.01)
    if then.success_interval:
        assert now.success_interval[1] >= then.success_interval[0]


@each([path for path in STORED if path.name != "world-model"])
def test_a_stored_policy_is_exported(stored):
    policy, program = perilune.load_policy(stored), Compiled(perilune.export(stored, "policy"))
    observations = np.random.default_rng(0).uniform(-1, 1, (50, *policy.observation_space.shape))
    np.testing.assert_allclose(program(observations), policy(observations), atol=1e-3)


@each(STORED)
def test_a_stored_run_resumes_to_its_end(stored):
    before = Run(stored).metrics
    run = perilune.resume(stored, pictures=False)
    assert run.metrics[: len(before)] == before
    assert before[-1]["progress"] < run.metrics[-1]["progress"] == 1
    if stored.name != "hybrid" and (FOLDER / "0.3.0" / stored.name / "evaluation.json").exists():
        then = Run(FOLDER / "0.3.0" / stored.name)
        if run.config.tables() == then.config.tables():  # nothing that it had learned was lost
            assert (run.verdict.success_rate or 0) >= (then.verdict.success_rate or 0) - 0.1


@each([FOLDER / "0.3.0" / "hybrid"])
def test_files_that_are_now_refused_fly_in_a_stored_run_as_they_did(stored):
    vehicle = Run(stored).config.scenario.settings.vehicle
    assert propulsion(vehicle.stages[0])[:2] == pytest.approx((14.4 + 7.1, 0.5))
    assert np.loadtxt(vehicle.drag.text.splitlines()[1:], delimiter=",")[:, 1] == pytest.approx(
        [0.45, 0.5]
    )
    first = perilune.resume(stored, pictures=False).verdict
    assert perilune.resume(stored, pictures=False).verdict == first  # from a checkpoint of format 2


RSE = (
    '<engine code="a" auto-calc-mass="0" propWt="210" initWt="450">'
    '<eng-data t="0" f="400" m="900"/><eng-data t="1" f="400" m="0"/></engine>'
)


@pytest.mark.parametrize(
    ("name", "text", "propellant_kg", "expected"),  # dry mass, propellant and impulse in 0.3.0
    [
        ("a.csv", "0,0\n.05,200\n1,300\n1.5,\n", 0.2, (1, 0.2, 242.5)),
        ("a.csv", "0;0\n1;1.200\n2;950\n3;0\n", 0.2, (1, 0.2, 951.2)),
        ("a.eng", "I 38 250 P 0.21 0.45 A\n0.2 400\n1 300\n1.5 0\n", 0.5, (1.24, 0.5, 395)),
        ("a.rse", RSE, None, (1.24, 0.21, 400)),
    ],
)
def test_a_motor_that_only_format_1_took_keeps_its_figures(name, text, propellant_kg, expected):
    Path(name).write_text(text)
    tables = read_toml(FOLDER / "0.3.0" / "apogee" / "config.toml")
    stage = {"dry_mass_kg": 1, "motor": FilePath.read(name), "propellant_kg": propellant_kg}
    tables["vehicle"]["stages"] = [stage]
    model = type(Run(FOLDER / "0.3.0" / "apogee").config.scenario.settings.vehicle.stages[0])
    with pytest.raises(perilune.PeriluneError):
        propulsion(model(**stage))
    flown = propulsion(model(**migrations.settings(tables, "")["vehicle"]["stages"][0]))
    assert (*flown[:2], flown.thrust_n * flown.curve_s) == pytest.approx(expected, rel=0.005)


@pytest.mark.parametrize("path", STORED, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_stored_config_starts_a_new_run_of_todays_format(path):
    configure(path / "config.toml", {}).write(Path("again.toml"))
    assert read_toml(Path("again.toml"))["format"] == 2
    assert configure("again.toml", {}).scenario.kind == Run(path).config.scenario.kind


@each([FOLDER / "0.1.0" / "rocket"])
def test_a_stored_setting_that_does_nothing_is_dropped_and_not_refused(stored):
    config = stored / "config.toml"
    config.write_text(config.read_text().replace("spin_rad_s = 0.0", "spin_rad_s = 1e-4"))
    assert Run(stored).config.scenario.settings.planet.spin_rad_s == 1e-4
    assert configure(config, {}).scenario.settings.planet.spin_rad_s == 0
    assert perilune.evaluate(stored, episodes=2).episodes == 2


def test_a_stored_run_gains_no_default_that_its_mission_has_been_given_since():
    run = Run(FOLDER / "0.1.0" / "rocket")
    assert run.config.learner.first_discount is None
    assert configure(run.config.name, {}).learner.first_discount


def test_a_search_of_format_1_goes_on_with_the_same_settings_alone():
    path = FOLDER / "0.3.0" / "rocket" / "config.toml"
    marker = Path("tune.json")
    marker.write_text(json.dumps({"settings": read_toml(path), "space": {}, "parallel": 3}))
    other = {"settings": configure(path, {"seed": 9}).tables(), "space": {}}
    with pytest.raises(perilune.PeriluneError, match="settings"):
        search.keep_definition(marker, other, None, 8)
    same = {"settings": configure(path, {}).tables(), "space": {}}
    assert search.keep_definition(marker, same, None, 8) == 3


@each([FOLDER / "0.3.0" / "apogee"])
def test_a_stored_run_flies_though_a_new_one_of_its_vehicle_is_refused(stored):
    config = stored / "config.toml"
    config.write_text(config.read_text().replace("altitude_m = 3048", "altitude_m = 4048"))
    assert perilune.evaluate(stored, episodes=5).outcomes["too_low"] == 5
    with pytest.raises(perilune.PeriluneError, match="can reach"):
        perilune.train(config)
