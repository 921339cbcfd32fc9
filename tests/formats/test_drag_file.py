import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from perilune.core.errors import InputError
from perilune.core.input_files import FilePath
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
    "brakes in a column of their own": "Mach,Cd,Cd with brakes\n" + rows("{m},{c},1.4\n"),
    "brakes open first": "Mach;Flap angle (°);Cd\n" + rows("{m};60;1.4\n{m};0;{c}\n"),
    "angles that differ little": "Mach,Alpha,Cd\n" + rows("{m},0,{c}\n{m},2,{c}01\n"),
    "Reynolds numbers too": "Mach,Re,Cd,Source\n" + rows("{m},{m}e6,{c},CFD\n"),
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
        ("pos,mach,cd\n" + rows("0,{m},{c}\n1,{m},0.8\n"), "depends on 'pos'"),
        ("mach,cd,state\n" + rows("{m},{c},shut\n{m},0.8,open\n"), "depends on 'state'"),
        ("x,mach,cd\n" + rows("0,{m},{c}\n") + "1,0.2,1.2\n1,0.5,1.2\n", "depends on 'x'"),
        ("brakes,mach,cd\n" + rows("0.5,{m},{c}\n1,{m},1.4\n"), "no row has the air brakes shut"),
        (rows("{m},{c}\n") + rows("{m},1.4\n"), "line 5: Mach 0.1 has a drag of both 0.5 and 1.4"),
        (",Mach,Cd,Base\n" + rows("{m},{c},0.1\n"), "line 1: the header starts with an empty"),
        ("10,0.5\n200,0.4\n", "line 2: a Mach number lies between"),
        ("0.1,0.5\n0.2,-0.4\n", "line 2: a drag coefficient cannot be negative"),
    ],
)
def test_a_table_of_something_else_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_wide_header_over_narrow_rows_takes_no_memory_for_each_row():
    header = "mach,cd" + "".join(f",c{place}" for place in range(1500))
    Path("drag.csv").write_text(header + "".join(f"\n{row / 5000},0.4" for row in range(5000)))
    file = FilePath.read("drag.csv")
    tracemalloc.start()
    try:
        assert len(read_drag(file)[0]) == 5000
        assert tracemalloc.get_traced_memory()[1] < 200 * len(file.content)
    finally:
        tracemalloc.stop()


def flight():
    """Time, Mach number, altitude, thrust and drag: 0.35 under power, then 0.45, then 25."""
    boost = [(0.15 * step, 0.09 * step, 9 * step, 300, 0.35) for step in range(10)]
    coast = [(1.5 + step / 2, 0.85 - step / 25, 100 + 50 * step, 0, 0.45) for step in range(21)]
    return boost + coast + [(12 + step, 0.02, 1090 - step, 0, 25) for step in range(99)]


FLIGHTS = {
    "RASAero": (
        "Time (sec),Stage,Stage Time (sec),Mach Number,Angle of Attack (deg),CD,CL,Thrust (lb),"
        "Weight (lb),Drag (lb),Altitude (ft)\n",
        "{0},S,{0},{1},0,{4},0,{3},9,4,{2}\n",
    ),
    "no thrust": ("Time,Altitude,Mach,Cd\n", "{0},{2},{1},{4}\n"),
    "no time": ("Mach,Thrust (N),Cd\n", "{1},{3},{4}\n"),
    "nothing else": ("", "{1},{4}\n"),
}


@pytest.mark.parametrize("form", FLIGHTS)
def test_a_simulated_flight_gives_the_drag_of_its_coast_and_says_so(said, form):
    header, row = FLIGHTS[form]
    machs, coefficients = read(header + "".join(row.format(*point) for point in flight()))
    assert coefficients == pytest.approx(0.45)
    assert machs[[0, -1]] == pytest.approx([0.05, 0.85])
    assert "used the 21 of 130 rows" in said[0]


@pytest.mark.skipif(not REAL.is_dir(), reason="the real drag tables are not beside this checkout")
@pytest.mark.parametrize("heading", ["deployment_level", "extension (%)"])
def test_a_real_table_by_brake_opening_gives_its_teams_table_for_shut_brakes(heading):
    folder = REAL.parent / "flights" / "camoes"
    text = (folder / "drag_airbrakes.csv").read_text().replace("deployment_level", heading)
    shut = np.loadtxt(folder / "drag_coefficient_power_off.csv", delimiter=",")
    np.testing.assert_allclose(np.transpose(read(text)), shut, atol=2e-4)


@pytest.mark.skipif(not REAL.is_dir(), reason="the real drag tables are not beside this checkout")
@pytest.mark.parametrize(
    ("name", "coefficient"), [("calisto", 0.3812), ("hedy", 0.383), ("erebus11", 0.524)]
)
def test_real_files_give_their_known_drag_at_half_the_speed_of_sound(name, coefficient):
    assert np.interp(0.5, *read_drag(REAL / f"{name}.csv")) == pytest.approx(coefficient, abs=5e-5)
