import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

import perilune
from perilune.core.errors import InputError
from perilune.core.input_files import FilePath
from perilune.core.settings import Settings, check
from perilune.core.tables import read_toml, stack
from perilune.runs.config import RunConfig
from perilune.runs.run import Run
from perilune.sim import catalogue


class Stage(Settings):
    motor: FilePath


class Vehicle(Settings):
    stages: list[Stage]
    drag: float | FilePath = 0.4


@pytest.fixture
def vehicle_file():
    for folder in ("team/booster", "team/sustainer"):
        Path(folder).mkdir(parents=True)
        Path(folder, "motor.eng").write_text(f"{folder}\n")
    Path("team/vehicle.toml").write_text(
        'stages = [{motor = "booster/motor.eng"}, {motor = "sustainer/motor.eng"}]'
    )
    return Path("team/vehicle.toml")


def load(path, **changes):
    tables = {key: value for key, value in read_toml(path).items() if key in Vehicle.model_fields}
    return check(Vehicle, stack(tables, changes), str(path))


def make_run(vehicle):
    scenario = SimpleNamespace(kind="rocket", settings=vehicle)
    return Run.create(RunConfig("a", 0, scenario, Settings()), "run", overwrite=True).path


def copies(run):
    return sorted(file.read_text() for file in run.glob("inputs/*/*"))


def test_a_path_starts_from_its_file_and_a_change_from_the_current_folder(vehicle_file):
    Path("drag.csv").write_text("here")
    Path("team/drag.csv").write_text("there")
    vehicle = load(vehicle_file, drag="drag.csv")
    assert (vehicle.stages[0].motor.text, vehicle.drag.text) == ("team/booster\n", "here")


@pytest.mark.parametrize("key", ["stages[2].motor", "stages.2.motor"])
def test_one_stages_file_can_be_changed(vehicle_file, key):
    Path("new.eng").write_text("new")
    stages = load(vehicle_file, **{key: "new.eng"}).stages
    assert [stage.motor.text for stage in stages] == ["team/booster\n", "new"]
    with pytest.raises(InputError, match="a list of 2, counted from 1"):
        load(vehicle_file, **{key.replace("2", "0"): "new.eng"})


def test_a_path_from_windows_is_followed_or_its_escape_is_named(vehicle_file):
    vehicle_file.write_text(r"stages = [{motor = 'booster\motor.eng'}]")
    assert load(vehicle_file).stages[0].motor.text == "team/booster\n"
    vehicle_file.write_text(r'stages = [{motor = "booster\thrust.csv"}]')
    with pytest.raises(InputError, match="starts an escape"):
        load(vehicle_file)


def test_a_missing_file_is_named_with_its_key(vehicle_file):
    with pytest.raises(InputError, match=r"vehicle.toml: drag: none.csv: No such file"):
        load(vehicle_file, drag="none.csv")


def test_a_moved_run_keeps_two_files_of_one_name_when_the_originals_are_gone(vehicle_file):
    vehicle = load(vehicle_file)
    make_run(vehicle).rename("moved")
    shutil.rmtree("team")
    again = load(Path("moved/config.toml"))
    assert again == vehicle
    assert again.model_dump(mode="json") == vehicle.model_dump(mode="json")
    assert [stage.motor.text for stage in again.stages] == ["team/booster\n", "team/sustainer\n"]


def test_a_rocket_resumes_and_trains_again_from_its_moved_folder_alone():
    motor = shutil.copy(catalogue.presets()["air-brakes"].with_suffix(".eng"), "mine.eng")
    options = {"steps": 1, "pictures": False}
    first = perilune.train("air-brakes", settings={"vehicle.stages.1.motor": motor}, **options)
    verdict, moved = first.verdict, first.path.rename("moved")
    Path(motor).unlink()
    assert perilune.resume(moved, pictures=False).verdict == verdict
    again = perilune.train(moved / "config.toml", out=moved, overwrite=True, **options)
    assert again.verdict == verdict and len(copies(moved)) == 1


def test_overwriting_keeps_the_copies_in_use_and_the_users_own_files(vehicle_file):
    run = make_run(load(vehicle_file))
    make_run(load(run / "config.toml"))
    assert copies(run) == ["team/booster\n", "team/sustainer\n"]
    (run / "inputs/mine").mkdir()
    (run / "inputs/mine/notes.txt").write_text("mine")
    make_run(load(vehicle_file, stages=[{"motor": "team/booster/motor.eng"}]))
    assert copies(run) == ["mine", "team/booster\n"]


def test_an_edited_copy_is_refused_but_other_line_ends_are_no_edit(vehicle_file):
    config = make_run(load(vehicle_file)) / "config.toml"
    copy = load(config).stages[0].motor.path
    copy.write_bytes(b"team/booster\r\n")
    assert load(config).stages[0].motor.path == copy
    copy.write_text("another motor")
    with pytest.raises(InputError, match="has been edited"):
        load(config)
