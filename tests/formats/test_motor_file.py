import json
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from vehicles import braked_rocket

import perilune
from perilune.core import input_files
from perilune.core.errors import InputError

REAL = Path(__file__).parents[2] / ".." / "shared" / "data" / "thrust"
POINTS = [(0, 0), (0.05, 200), (0.2, 400), (1, 300), (1.5, 0)]  # 405 N·s
HEADER = "I270 38 250 P 0.21 0.45 Example\n"
LBF = 4.4482216152605


def rows(form, per_s=1, per_n=1, late_s=0):
    return "".join(form.format(t=(t + late_s) * per_s, f=f * per_n) for t, f in POINTS)


def read(text, name="motor.csv", **options):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return perilune.motor(name, **options)


PLAIN, SPACED = rows("{t},{f}\n"), rows("{t} {f}\n")
RASP = HEADER + SPACED.partition("\n")[2]
ROCKSIM = (
    '<?xml version="1.0" encoding="ISO-8859-1"?>\n<engine-database><engine-list>\n'
    '<engine code="I270" propWt="210." initWt="450."><comments>21 °C</comments><data>\n'
    + rows('<eng-data t="{t}" f="{f}" m="0."/>\n')
    + "</data></engine></engine-list></engine-database>\n"
)


def with_masses(grams):
    """RockSim's file with a mass column, as a function of the share of the impulse that is left."""
    left = iter(1 - np.array([0, 5, 50, 330, 405]) / 405)
    text = re.sub(r'm="0\."', lambda _: f'm="{grams(next(left))}"', ROCKSIM)
    return text.replace("<engine ", '<engine auto-calc-mass="0" ')


TABLES = {
    "no header": PLAIN,
    "spaces": SPACED,
    "old line ends": PLAIN.replace("\n", "\r"),
    "ThrustCurve.org": '"motor:","I270"\n"contributor:","A, B"\n""\n"Time (s)","Thrust (N)"\n'
    + PLAIN,
    "OpenRocket": "# Simulation 1 (Up to date)\n# 5 data points written for 4 variables.\n#\n"
    "# Time (s),Thrust-to-weight ratio (\u200b),Thrust (N),Simulation time step (s)\n"
    + rows("{t},NaN,{f},0.01\n# Event BURNOUT occurred at t=1.5 seconds\n"),
    "openMotor": "Time(s),Kn,Chamber Pressure(Pa),Thrust(N),Mass Flow(G1;kg/s)\n"
    + rows("{t},210,3e6,{f},0.1\n"),
    "RASAero": "Time (sec),Stage,Stage Time (sec),CD,Thrust (lb),Weight (lb)\n"
    + rows("{t},S,0,0.4,{f},9\n", per_n=1 / LBF),
    "LabVIEW": "LabVIEW Measurement\t\nChannels\t1\t\nDelta_X\t0.05\t\n***End_of_Header***\t\t\n"
    "X_Value\tForce\tComment\n" + rows("{t}\t{f}\n"),
    "Arduino": "HX711 ready\nmillis,load_kg\n" + rows("{t},{f}\n", 1000, 1 / 9.80665, 73),
    "pandas": ",timeMs,thrustKN\n" + rows("7,{t},{f}\n", 1000, 1e-3),
    "a row of units": "Time,Thrust\n[µs],[kN]\n" + rows("{t},{f}\n", 1e6, 1e-3),
    "units in a remark": "Units: ms and lbf\nTime,Thrust\n" + rows("{t},{f}\n", 1000, 1 / LBF),
    "a unit in a title": "Thrust in lbf\nTime,Thrust\n" + rows("{t},{f}\n", per_n=1 / LBF),
    "a row of units above": "ms,lbf\nTime,Thrust\n" + rows("{t},{f}\n", 1000, 1 / LBF),
    "units of other things": "Mass units: kg\nTime,Thrust (N)\n" + PLAIN,
    "a weight above": "Weight: 2 kg\nTime,Thrust\n" + PLAIN,
    "a motor's name before": "Time,G80 thrust\n" + PLAIN,
    "a motor's name after": "Time,Thrust (I270W)\n" + PLAIN,
    "raw readings too": "time,raw thrust,force (N)\n" + rows("{t},8388,{f}\n"),
    "units in words": "Time in seconds,Thrust in pounds\n" + rows("{t},{f}\n", per_n=1 / LBF),
    "units after a slash": "t / ms\tF / N\n" + rows("{t}\t{f}\n", per_s=1000),
    "aligned": "Time (ms)   Net thrust (N)\n" + rows("{t:9} {f:9}\n", per_s=1000),
    "one space": "Time (ms) Thrust (N)\n" + rows("{t} {f}\n", per_s=1000),
    "known by units alone": "Voima [kN];Aika [s]\n" + rows("{f};{t}\n", per_n=1e-3),
    "placeholders": "x,y\n" + PLAIN,
    "both units": "time_s,thrust_n,thrust_lbf\n" + rows("{t},{f},1\n"),
    "date and time": "Date,Time,Thrust\n" + rows("2024-05-01,10:15:{t:06.3f},{f}\n", late_s=20),
    "timestamps": "timestamp,force\n" + rows("2024-05-01T10:15:{t:06.3f}Z,{f}\n", late_s=20),
    "decimal commas": "\ufeffsep=;\nZeit [s];Schub [N]\n" + rows("{t};{f}\r\n").replace(".", ","),
    "quoted commas": "Temps,Poussée\n" + rows('"{t}","{f}"\n').replace(".", ","),
    "thousands": "time (ms),thrust\n" + rows('"{t:,.0f}","{f:.1f}"\n', per_s=1000),
    "thousands with points": "t [ms];F\n0;0\n50;200,0\n200;400\n1.000;300\n1.500;0\n",
    "a summary above": "Burn time,Peak thrust\n1.5,400\n\nTime,Thrust\n" + PLAIN,
    "totals below": "time,thrust\n" + PLAIN + "1.6,\n,\nTotal impulse,405\n,1300\nEND\n",
    "a margin": ",,\n,time,thrust,\n" + rows(",{t},{f},\n"),
    "newest first": "".join(reversed(PLAIN.splitlines(keepends=True))),
    "a drifting tail": PLAIN + "1.6,-12\n2.5,−15\n",
    "a line break in a title": '"Stand B\n1,2\nsecond try",\nTime,Thrust\n' + PLAIN,
    "line breaks in remarks": "Time,Thrust,Note\n" + rows('{t},{f},"a ""puff""\r\n9,9"\r\n'),
    "a line break in a heading": '"Time\n(ms)","Thrust\n(N)"\n' + rows("{t},{f}\n", per_s=1000),
    "inches in remarks": "Time,Thrust,Note\n" + rows('{t},{f},a 3" case\n'),
    "three decimals and spaces": "ms N\n0 0\n50 200\n200 400.000\n1000 300\n1500 0\n",
    "another code page": ("21 °C\nTime,Thrust\n" + PLAIN).encode("cp1252"),
}
ENGINES = {
    "plain.eng": RASP,
    "LOUD.ENG": RASP.upper(),
    "renamed.txt": "; from a download\n" + RASP,
    "remarks.eng": "; 21 °C\n;\n\n" + RASP.replace("\n", " ; so\r\n\r\n") + ";\x1a",
    "commas.eng": RASP.replace(".", ","),
    "points-with-commas.eng": HEADER + PLAIN,
    "spaces-in-names.eng": "Pro38 I270 38 250 6-10-14 0.21 0.45 Our Team 2024\n" + SPACED,
    "no-maker.eng": "I270\t38\t250\t0\t.21\t.45\n" + SPACED,
    "title.eng": "Static test\n" + HEADER + "Time Thrust\n" + SPACED,
    "plain.rse": ROCKSIM,
    "twice.eng": RASP + RASP,
    "stale-header.rse": with_masses(lambda left: 210 * left).replace('"210."', '"99."'),
    "whole-masses.rse": with_masses(lambda left: 240 + 210 * left).replace('Wt="', 'X="', 1),
    "no-header-masses.rse": re.sub(r' \w+Wt=".*?"', "", with_masses(lambda left: 240 + 210 * left)),
    "ignored-column.rse": with_masses(lambda left: 99 * left).replace('mass="0"', 'mass="1"'),
    "renamed.eng": "\n" + ROCKSIM,
}


@pytest.mark.parametrize("form", TABLES)
def test_a_table_gives_the_same_curve_however_it_is_saved(form):
    motor = read(TABLES[form])
    np.testing.assert_allclose(np.c_[motor.times_s, motor.thrusts_n], POINTS, atol=1e-9)
    assert motor.propellant_kg is None


@pytest.mark.parametrize("name", ENGINES)
def test_an_engine_file_gives_the_same_motor_however_it_is_saved(name):
    motor = read(ENGINES[name], name)
    np.testing.assert_allclose(np.c_[motor.times_s, motor.thrusts_n], POINTS)
    assert (motor.propellant_kg, motor.loaded_kg) == pytest.approx((0.21, 0.45))
    assert motor.name.endswith("I270")


def test_an_engine_file_starts_from_nothing_and_a_table_from_its_first_row():
    assert read("\ufeff1 100\n2 100\n", "bare.eng").total_impulse_n_s == 150
    assert read("1 100\n2 100\n").total_impulse_n_s == 100


def test_a_long_burn_is_read_once_its_unit_is_given():
    assert read("time (s),thrust\n0,100\n400,100\n").burn_time_s == 400


def test_a_long_log_may_lack_some_readings():
    log = "".join(f"{row / 100},{'' if row % 2 else 10},1\n" for row in range(201))
    assert read("time,thrust,pressure\n" + log).total_impulse_n_s == pytest.approx(20)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.eng", RASP.replace("400", "4OO"), "line 3: '4OO' is not a number"),
        ("a.eng", RASP.replace("0.2 400", "0.2"), "line 3: expected a time and a thrust"),
        ("a.eng", RASP.replace(" P", ""), "line 1: expected a time and a thrust, or a header"),
        ("a.eng", RASP.replace("0.21 0.45", "210 450"), "line 1: .* masses in grams"),
        ("a.eng", RASP.replace("0.21 0.45", "0.45 0.21"), "cannot hold 0.45 kg"),
        ("a.eng", RASP + SPACED, "line 6: the time goes back"),
        ("a.eng", RASP + RASP.replace("400", "410"), r"I270#1 \(line 1\), I270#2 \(line 6\)"),
        ("a.eng", HEADER, "has no thrust curve"),
        ("a.eng", "", "no motor"),
        ("a.rse", ROCKSIM[:-30], "line 9: not valid XML"),
        ("a.rse", '<!DOCTYPE a [<!ENTITY b "c">]><a/>', "entities"),
        ("a.csv", "time,thrust (stone)\n" + PLAIN, "line 1: unknown unit 'stone'"),
        ("a.csv", "time_ticks,thrust\n" + PLAIN, "unknown unit 'ticks'"),
        ("a.csv", "time,thrust\ns,mV\n" + PLAIN, "line 2: unknown unit 'mv'"),
        ("a.csv", "Units: kg, m, s\ntime,thrust\n" + PLAIN, "line 1: .* thrust's unit in doubt"),
        ("a.csv", "Units: g, s, N\ntime,thrust\n" + PLAIN, "line 1: .* thrust's unit in doubt"),
        ("a.csv", "Units: s, tonnes\ntime,thrust\n" + PLAIN, "line 1: .* thrust's unit in doubt"),
        ("a.csv", "Mass units: kg\ntime,thrust\n" + PLAIN, "line 1: .* thrust's unit in doubt"),
        ("a.csv", "time,thrust\n" + rows("{t},{f}\n", per_s=1000), "seconds or milliseconds"),
        ("a.csv", "time,thrust\n0.0,0\n100.4,400\n1500.2,0\n", "seconds or milliseconds"),
        ("a.csv", rows("{t},{f}\n", per_n=-1) + "1.6,0.2\n", "line 3: .* sign reversed"),
        ("a.csv", PLAIN.replace("1.5", "l.5"), "line 5: 'l.5' is not a number"),
        ("a.csv", "time,pressure_bar\n" + PLAIN, "line 1: .* names time and thrust"),
        ("a.csv", "time,thrust 1,thrust 2\n" + rows("{t},{f},1\n"), "both 'thrust 1' and"),
        ("a.csv", rows("{t},{f},1\n"), "3 columns, and no header"),
        ("a.csv", "time,thrust\n" + PLAIN.replace(".", ","), "line 3: expected 2 columns"),
        ("a.csv", "0;0\n1;1,200\n2;0\n", "line 2: '1,200' may mean 1.2 or 1200"),
        ("a.csv", PLAIN.replace("400", ""), "line 3: a number is missing"),
        ("a.csv", PLAIN.replace("400", "inf"), "line 3: 'inf' is not a number"),
        ("a.csv", PLAIN.replace("0.2,", "#DIV/0!,"), "line 3: .* not a row of numbers"),
        ("a.csv", "O" + PLAIN[1:], "line 1: 'O,0' is neither two numbers"),
        ("a.csv", PLAIN + "2", "line 6: expected 2 columns"),
        ("a.csv", "0,0\n1,-5\n", "never above zero"),
        pytest.param("a.csv", "0,0\n" * 2_000_001, "at most 2,000,000 lines", id="too long"),
        ("a.csv", "0,5\n", "two or more times"),
        ("a.csv", PLAIN.encode("utf-16"), "save it as CSV UTF-8"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_line(name, text, message):
    with pytest.raises(InputError, match=f"^{name}.*{message}"):
        read(text, name)


def test_one_of_several_motors_must_be_chosen():
    both = RASP + "H135 29 250 P 0.1 0.22 Example\n" + rows("{t} {f}\n", per_n=0.5)
    with pytest.raises(InputError, match=r"2 motors: I270, H135.* motor_name"):
        read(both, "two.eng")
    assert perilune.motor("two.eng", name="h135").total_impulse_n_s == pytest.approx(202.5)
    with pytest.raises(InputError, match="no motor is named 'H153'"):
        perilune.motor("two.eng", name="H153")


def test_motors_of_one_name_are_told_apart_by_number():
    both = RASP + HEADER + rows("{t} {f}\n", per_n=0.5)
    Path("two.eng").write_text(both)
    assert perilune.motor("two.eng", name="I270#2").total_impulse_n_s == pytest.approx(202.5)
    with pytest.raises(InputError, match="2 motors: I270#1"):
        perilune.motor("two.eng", name="I270")


def test_a_line_is_counted_past_a_quoted_line_break():
    with pytest.raises(InputError, match="line 6: '4OO'"):
        read('"Stand B\nsecond try"\nTime,Thrust\n' + PLAIN.replace("400", "4OO"))


def test_a_mass_column_that_burns_otherwise_gives_its_total_and_says_so(said):
    assert read(with_masses(lambda left: 300 * left**2), "a.rse").propellant_kg == 0.3
    assert "in proportion to impulse" in said[0]


def test_a_hybrids_curve_is_read_and_its_fuel_alone_is_not_flown(said):
    hybrid = RASP.replace("0.21 0.45", "0.02856 0.26856")
    assert read(hybrid, "a.eng").total_impulse_n_s == pytest.approx(405)
    assert "1,446 s" in said.pop()
    with pytest.raises(InputError, match=r"1,446 s.* Give the stage its propellant_kg"):
        perilune.evaluate(braked_rocket(motor=hybrid), pilot="coast")
    assert said == []
    # With its oxidiser it is the plain motor, and may weigh more than the file says.
    assert perilune.motor("a.eng").flown_masses_kg("a.eng", 0.3) == pytest.approx((0.24, 0.3))


def test_a_stage_may_not_hold_more_propellant_than_its_motor_weighs():
    with pytest.raises(InputError, match=r"0.5, which is more than the whole motor weighs: 0.45"):
        perilune.evaluate(braked_rocket('motor = "motor.eng"\npropellant_kg = 0.5'), pilot="coast")


def test_a_file_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(input_files, "MAX_INPUT_BYTES", len(PLAIN))
    assert read(PLAIN).peak_thrust_n == 400
    with pytest.raises(InputError, match="at most"):
        read(PLAIN + "\n")


@given(st.sampled_from([*ENGINES.items(), ("a.csv", TABLES["OpenRocket"])]), st.data())
def test_a_damaged_file_gives_a_sound_motor_or_a_message(tmp_path_factory, sample, data):
    name, text = sample
    at, cut = data.draw(st.integers(0, len(text))), data.draw(st.integers(0, 9))
    text = text[:at] + data.draw(st.text('01-.,;"e \n\t#<', max_size=3)) + text[at + cut :]
    try:
        motor = read(text, tmp_path_factory.mktemp("damaged") / name)
    except InputError as error:
        assert name in str(error)
    else:
        assert motor.times_s[0] == 0 and (np.diff(motor.times_s) >= 0).all()
        assert motor.thrusts_n.min() >= 0 and motor.total_impulse_n_s > 0


@pytest.mark.skipif(not REAL.is_dir(), reason="the real thrust curves are not beside this checkout")
@pytest.mark.parametrize(
    ("name", "impulse_n_s"),
    [
        ("Cesaroni_M1670.eng", 6026.35),
        ("Cesaroni_M1101.eng", 5199.60),
        ("AeroTech_K828FJ.eng", 2072.10),
        ("AeroTech_L2775ST-PS.eng", 3145.16),
        ("rse_motor_example_file.rse", 39.78),
        ("mandioca_thrust_curve.csv", 9251.72),
        ("test124_Thrust_Curve.csv", 24778.62),
        ("hedy_thrust_euroc_launch.csv", 11597.04),
    ],
)
def test_real_files_give_their_known_impulse(name, impulse_n_s):
    assert perilune.motor(REAL / name).total_impulse_n_s == pytest.approx(impulse_n_s, abs=0.005)


def test_the_command_sums_up_a_motor(cli):
    read(RASP, "a.eng")
    figures = json.loads(cli("motor", "a.eng", "--json")[1])
    assert (figures["name"], figures["impulse_class"]) == ("I270", "I")
    names = "total_impulse_n_s", "burn_time_s", "peak_thrust_n", "propellant_kg"
    assert [figures[name] for name in names] == [405, 1.5, 400, 0.21]
    read(PLAIN, "a.csv")
    assert "propellant_kg" not in json.loads(cli("motor", "a.csv", "--json")[1])
    assert "405" in cli("motor", "a.csv")[1]
    assert cli("motor", "b.eng") == (1, "", "perilune: b.eng: No such file or directory.\n")


def test_a_last_time_with_no_thrust_is_refused_unless_the_burn_is_over():
    assert read(PLAIN + "2,\n").total_impulse_n_s == pytest.approx(405)
    with pytest.raises(InputError, match="line 5: a number is missing"):
        read(PLAIN.replace("1.5,0", "1.5,"))


def test_a_file_is_read_the_same_in_a_runs_folder():
    Path("inputs/0123456789ab").mkdir(parents=True)
    with pytest.raises(InputError, match="line 5: a number is missing"):
        read(PLAIN.replace("1.5,0", "1.5,"), "inputs/0123456789ab/a.csv")
