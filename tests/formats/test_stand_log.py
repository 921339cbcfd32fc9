"""Known curves are buried in a stand's log, and must come out again."""

from pathlib import Path

import numpy as np
import pytest

import perilune
from perilune.core.errors import InputError

ROOT = Path(__file__).parents[2]
REAL = ROOT / ".." / "shared" / "data" / "thrust"
KESTREL = perilune.motor(ROOT / "examples" / "kestrel-motor.eng")
CURVES = {
    "Kestrel": np.c_[KESTREL.times_s, KESTREL.thrusts_n],
    "boost and sustain": [(0, 0), (0.05, 1000), (0.5, 900), (0.6, 80), (6, 80), (6.1, 0)],
    "a slow start": [(0, 0), (0.05, 60), (1, 60), (1.2, 1000), (3, 1000), (3.2, 0)],
    "progressive": [(0, 0), (3, 1000), (3.1, 0)],
    "a minute long": [(0, 0), (0.5, 1000), (60, 1000), (61, 0)],
}


def pulse(start_s, length_s, force_n):
    return lambda times_s, _: force_n * ((times_s >= start_s) & (times_s < start_s + length_s))


def logged(curve, idle_s=(5, 20), rate_hz=80, tare_n=12, noise_n=2, more=lambda *_: 0):
    """Ignition is at 0 s. `more` gives other forces from the time and the share burnt."""
    points_s, points_n = np.transpose(curve)
    times_s = np.arange(-idle_s[0], points_s[-1] + idle_s[1] + 0.5 / rate_hz, 1 / rate_hz)
    thrusts_n = np.interp(times_s, points_s, points_n, left=0, right=0)
    readings_n = thrusts_n + more(times_s, thrusts_n.cumsum() / thrusts_n.sum())
    readings_n += np.random.default_rng(0).normal(tare_n, noise_n, len(times_s))
    return read(np.c_[times_s + idle_s[0], readings_n])


def read(rows):
    np.savetxt("log.csv", rows, "%.5f", ",", header="time (s),force (N)")
    return perilune.motor("log.csv")


def assert_is(motor, curve):
    times_s, thrusts_n = np.transpose(curve)
    assert motor.total_impulse_n_s == pytest.approx(np.trapezoid(thrusts_n, times_s), rel=0.01)
    assert motor.burn_time_s == pytest.approx(times_s[-1], abs=0.1)


@pytest.mark.parametrize("curve", CURVES)
@pytest.mark.parametrize("idle_s", [(5, 20), (0, 5), (5, 0), (0.5, 0.5)])
@pytest.mark.parametrize(("tare_n", "noise_n"), [(12, 2), (-50, 2), (0, 2), (12, 0)])
def test_the_burn_is_found_whatever_the_idle_time_and_the_tare(curve, idle_s, tare_n, noise_n):
    assert_is(logged(CURVES[curve], idle_s, tare_n=tare_n, noise_n=noise_n), CURVES[curve])


STANDS = {
    "a fast logger": {"rate_hz": 2000, "noise_n": 9},
    "a heavy tare": {"tare_n": 300},
    "minutes of waiting": {"idle_s": (300, 120)},
    "drift": {"idle_s": (60, 60), "more": lambda times_s, _: 0.2 * times_s},
    "mains hum": {"rate_hz": 1000, "more": lambda times_s, _: 8 * np.sin(100 * np.pi * times_s)},
    "the propellant's weight": {"more": lambda _, burnt: -10.3 * burnt},
    "an igniter": {"more": pulse(-1.5, 0.1, 80)},
    "an ejection charge": {"more": pulse(12, 0.04, 1200)},
    "a glitch": {"more": pulse(-3.001, 0.0125, -80_000)},
    "a first row of nothing": {"more": pulse(-5.001, 0.0125, -12)},
}


@pytest.mark.parametrize("stand", STANDS)
def test_the_burn_is_found_on_a_real_stand(stand):
    assert_is(logged(CURVES["Kestrel"], **STANDS[stand]), CURVES["Kestrel"])


@pytest.mark.skipif(not REAL.is_dir(), reason="the real thrust curves are not beside this checkout")
@pytest.mark.parametrize(
    "name", ["Cesaroni_M1670.eng", "AeroTech_K828FJ.eng", "Cesaroni_M1101.eng"]
)
def test_a_real_motor_is_found_in_a_log(name):
    motor = perilune.motor(REAL / name)
    curve = np.c_[motor.times_s, motor.thrusts_n]
    assert_is(logged(curve, tare_n=40, noise_n=4), curve)


BURNS = CURVES | {
    "steady": [(0, 1000), (10, 1000)],
    "throttled down to the end": [(0, 1000), (3, 1000), (3.1, 400), (8, 400)],
    "throttled, from and to nothing": [
        *((0, 0), (0.1, 400), (2, 400), (2.1, 1000)),
        *((5, 1000), (5.1, 400), (8, 400), (8.1, 0)),
    ],
    "two pulses": [(0, 0), (0.1, 500), (1, 500), (1.1, 0), (4, 0), (4.1, 300), (5, 300), (5.1, 0)],
    "a long tail": [(0, 0), (0.1, 800), (4, 600), (4.3, 200), (6, 60), (9, 10), (11, 0)],
}


@pytest.mark.parametrize("burn", BURNS)
@pytest.mark.parametrize("rate_hz", [10, 1000])
def test_a_file_that_holds_only_the_burn_loses_none_of_it(said, burn, rate_hz):
    points_s, points_n = np.transpose(BURNS[burn])
    times_s = np.linspace(0, points_s[-1], round(points_s[-1] * rate_hz) + 1)
    rows = np.c_[times_s, np.interp(times_s, points_s, points_n)]
    motor = read(rows)
    np.testing.assert_allclose(np.c_[motor.times_s, motor.thrusts_n], rows, atol=1e-5)
    assert said == []


def test_a_published_curve_keeps_its_slow_ignition():
    Path("a.eng").write_text("I1 38 250 P 0.2 0.4 A\n0.01 2\n0.4 2\n0.5 400\n1.4 400\n1.5 2\n3 2\n")
    assert perilune.motor("a.eng").burn_time_s == 3


@pytest.mark.parametrize(
    ("stand", "message"),
    [
        ({"tare_n": 700}, "start and end near (699|700).* may be a tare or thrust"),
        ({"more": pulse(12, 2, 800)}, r"more than one burn or load, with none from 7\.6"),
        ({"more": pulse(-4, 2.5, 98)}, "more than one burn or load"),  # a calibration weight
    ],
)
def test_a_log_that_could_mean_two_things_is_refused(stand, message):
    with pytest.raises(InputError, match=message):
        logged(CURVES["Kestrel"], **stand)


@pytest.mark.parametrize("tare_n", [-12, 0, 12, 200])
def test_a_log_of_a_reversed_load_cell_is_refused(tare_n):
    with pytest.raises(InputError, match="sign reversed"):
        logged(CURVES["Kestrel"] * (1, -1), tare_n=tare_n)
