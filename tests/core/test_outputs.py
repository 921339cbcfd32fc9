"""The guard on outputs, through every command that writes one."""

import io
import shutil
from pathlib import Path

import pytest
from matplotlib.figure import Figure
from PIL import Image

import perilune
from perilune.core.errors import InputError
from perilune.missions.herding.value_map import write_value_map

STORED = Path(__file__).parents[1] / "stored"


def theirs(suffix):
    """A sound file of this kind, by another program."""
    content = io.BytesIO()
    if suffix == ".png":
        Figure().savefig(content)
    elif suffix == ".gif":
        Image.new("P", (4, 4)).save(content, "GIF", comment="Mine")
    texts = {
        ".csv": b"episode,time_s,action,my_score\r\n0,0.0,1,5\r\n",
        ".html": b"<!doctype html><p>Notes on files that were Written by perilune",
    }
    return content.getvalue() or texts.get(suffix, b"int main(void) { return 0; }")


@pytest.mark.parametrize(
    "line",
    [
        "evaluate --episodes 1 --trajectories a.csv",
        "report --episodes 2 --out a.html",
        *(f"replay --out a.{suffix}" for suffix in ("gif", "mp4", "PNG", "html")),
        *(f"export --out a.{suffix}" for suffix in ("c", "h", "onnx")),
    ],
)
def test_anothers_file_is_replaced_only_on_request_and_our_own_in_silence(cli, lander_run, line):
    command, *options = line.split()
    path = Path(options[-1])
    path.write_bytes(content := theirs(path.suffix.lower()))
    status, out, error = cli(command, lander_run, *options)
    assert (status, out, list(Path().iterdir()), path.read_bytes()) == (1, "", [path], content)
    assert f"{path} exists, and perilune did not write it" in error and "--overwrite" in error
    assert cli(command, lander_run, *options, "--overwrite")[0] == 0
    assert path.read_bytes() != content
    assert cli(command, lander_run, *options)[0] == 0


def test_a_runs_own_pictures_are_ours(run_copy):
    for name in ("curve.png", "path.png", "timeline.png"):
        before = (run_copy / name).read_bytes()
        perilune.replay(run_copy, run_copy / name, seed=5000)
        assert (run_copy / name).read_bytes() != before


@pytest.mark.parametrize("name", ["a.png", "a.gif"])
def test_a_prediction_spares_a_file_in_the_place_of_its_sheet_or_its_film(name):
    Path(name).write_bytes(theirs(Path(name).suffix))
    with pytest.raises(InputError, match=f"{name} exists, and perilune did not write it"):
        perilune.predict(STORED / "0.2.0" / "world-model", out="a.png")


def test_a_value_map_is_guarded_too():
    Path("a.png").write_bytes(theirs(".png"))
    with pytest.raises(InputError, match="did not write it"):
        write_value_map("a.png", 0, 0)
    write_value_map("a.png", 0, 0, overwrite=True)
    write_value_map("a.png", 0, 0)


def test_an_input_of_the_command_or_a_folder_is_never_replaced(run_copy):
    for file in (Path(__file__).parents[2] / "examples").glob("kestrel*"):
        shutil.copy(file, ".")
    with pytest.raises(InputError, match=r"kestrel-drag\.csv is an input of this command"):
        perilune.evaluate(
            "kestrel.toml", pilot="predictor", trajectories="kestrel-drag.csv", overwrite=True
        )
    with pytest.raises(InputError, match="is an input of this command"):
        perilune.export(run_copy, run_copy / "config.toml", format="onnx", overwrite=True)
    Path("a.c").mkdir()
    with pytest.raises(InputError, match=r"a\.c exists, and is not a file"):
        perilune.export(run_copy, "a", overwrite=True)
