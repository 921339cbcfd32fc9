from pathlib import Path

import numpy as np
import pytest

from perilune.core.errors import InputError
from perilune.formats.drag_file import read_drag

REAL = Path(__file__).parents[2] / ".." / "shared" / "data" / "drag"
POINTS = [(0.1, 0.5), (0.4, 0.42), (0.6, 0.46), (1.1, 0.7)]


def rows(form):
    return "".join(form.format(m=m, c=c) for m, c in POINTS)


def read(text):
    Path("drag.csv").write_text(text, encoding="utf-8")
    return read_drag("drag.csv")


TABLES = {
    "no header": rows("{m},{c}\n"),
    "falling and repeated": "Mach,Cd\n1.1,7e-1\n0.6,0.46\n0.4,0.41\n0.4,0.43\n0.1,0.5\n",
    "swapped": "C_D [-];Ma [-]\n" + rows("{c};{m}\n").replace(".", ","),
    "RASAero": "Mach,Alpha,CD,CD Power-Off,CD Power-On,CA Power-Off,CNalpha (0 to 4 deg),CP\n"
    + rows("{m},0,{c},{c},0.3,0.3,0,1e6\n")
    + rows("{m},2,0.9,0.9,0.8,0.8,0.2,1e6\n"),
    "OpenRocket": "# Time (s),Drag force (N),Axial drag coefficient (\u200b),"
    "Drag coefficient (\u200b),Mach number (\u200b),Angle of attack (°)\n"
    + rows("1,20,0.1,{c},{m},{c}\n")
    + "# Event APOGEE occurred at t=9 seconds\n9,3,NaN,NaN,0.01,NaN\n"
    + "10,3,40,40,0.02,90\n" * 100,
    "a flight with no remarks": "Time (s),Altitude (ft),Mach number (?),Drag coefficient (?)\n"
    + rows("1,{m},{m},{c}\n")
    + "9,0.5,0.02,40\n",
    "its parts too": "Mach,Base drag coefficient,Total Cd\n" + rows("{m},0.1,{c}\n"),
    "coasting": "Mach,Cd powered,Cd coast\n" + rows("{m},0.3,{c}\n"),
    "brakes too": "deployment_level,mach,cd\n" + rows("0,{m},{c}\n") + rows("1,{m},1.4\n"),
    "power on first": "Mach #,Cd (power on),Cd (power off)\n" + rows("{m},0.3,{c}\n"),
}


@pytest.mark.parametrize("form", TABLES)
def test_a_table_gives_the_same_drag_however_it_is_saved(form):
    np.testing.assert_allclose(np.transpose(read(TABLES[form])), POINTS)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Speed (m/s),Cd\n10,0.5\n20,0.4\n", "line 1: .* names mach number and drag coefficient"),
        ("Mach,Drag (N)\n0.1,5\n0.2,20\n", "line 1: unknown unit 'n'"),
        ("Mach,Drag\n0.1,5\n0.5,120\n1,450\n", "at most 10, and these are around 120"),
        ("deployment,mach,cd\n0,0.1,0\n1,0.1,0.4\n", "above 0 .* around 0"),
        ("10,0.5\n200,0.4\n", "line 2: a Mach number lies between"),
        ("0.1,0.5\n0.2,-0.4\n", "line 2: a drag coefficient cannot be negative"),
    ],
)
def test_a_table_of_something_else_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.skipif(not REAL.is_dir(), reason="the real drag tables are not beside this checkout")
@pytest.mark.parametrize(
    ("name", "coefficient"), [("calisto", 0.3812), ("hedy", 0.383), ("erebus11", 0.524)]
)
def test_real_files_give_their_known_drag_at_half_the_speed_of_sound(name, coefficient):
    assert np.interp(0.5, *read_drag(REAL / f"{name}.csv")) == pytest.approx(coefficient, abs=5e-5)
