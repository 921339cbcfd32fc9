"""Each file in `samples` is a form that people bring. All hold one small motor, or one drag."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from perilune.formats.drag_file import read_drag

THRUST, DRAG = (Path(__file__).parent / "samples" / kind for kind in ("thrust", "drag"))
FIGURES = "total_impulse_n_s", "burn_time_s", "peak_thrust_n"
REFUSED = {
    "two-motors.eng": "holds 2 motors: I270, H135",
    "broken.eng": "line 3: '4OO' is not a number",
    "point-thousands.csv": "line 3: '1.200' may mean 1.2 or 1200, .* thousands separator",
}
EXACT = sorted({file.name for file in THRUST.iterdir()} - {*REFUSED, "whole-log.csv"})


@pytest.mark.parametrize("name", EXACT)
def test_a_burn_is_read_exactly_and_in_silence(cli, said, name):
    figures = json.loads(cli("motor", THRUST / name, "--json")[1])
    assert [figures[key] for key in FIGURES] == pytest.approx([405, 1.5, 400])
    assert figures.get("propellant_kg") == (0.21 if name in ("plain.eng", "comments.eng") else None)
    assert said == []


@pytest.mark.parametrize("name", REFUSED)
def test_a_doubtful_file_gets_one_line_that_names_the_cause(cli, name):
    status, out, error = cli("motor", THRUST / name)
    assert (status, out) == (1, "")
    assert re.fullmatch(f"perilune: .*{name}.*{REFUSED[name]}.*\n", error)


def test_the_second_of_two_motors_can_be_chosen(cli):
    out = cli("motor", THRUST / "two-motors.eng", "--name", "H135", "--json")[1]
    assert json.loads(out)["total_impulse_n_s"] == 202.5


def test_a_whole_log_gives_its_burn_and_says_what_was_cut_and_taken_off(cli, said):
    figures = json.loads(cli("motor", THRUST / "whole-log.csv", "--json")[1])
    impulse_n_s, burn_s, peak_n = (figures[key] for key in FIGURES)
    assert (impulse_n_s, peak_n) == pytest.approx((405, 400), rel=0.01)
    assert burn_s == pytest.approx(1.5, abs=0.1)
    (notice,) = said
    told = re.search(r"Cut (\S+) s .* and (\S+) s after .* tare of (\S+) N", notice).groups()
    assert list(map(float, told)) == pytest.approx([3, 7.5, 6], abs=0.25)


@pytest.mark.parametrize("name", sorted(file.name for file in DRAG.iterdir()))
def test_a_drag_table_gives_the_drag_with_the_brakes_shut(name):
    machs, coefficients = read_drag(DRAG / name)
    if name in ("plain.csv", "descending.csv"):
        assert np.interp([0, 0.5, 2], machs, coefficients) == pytest.approx([0.5, 0.44, 0.7])
    else:
        assert coefficients == pytest.approx(0.45)
