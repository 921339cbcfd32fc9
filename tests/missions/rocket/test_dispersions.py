import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from vehicles import APPROACH

from perilune.missions.rocket.model.actuators import close_gap
from perilune.runs.config import configure
from perilune.runs.flights import record

SHARED = {"thrust_percent": 1, "dry_mass_percent": 2, "drag_percent": 10, "wind_m_s": 5}
SHARED |= {"gust_m_s": 1, "misalignment_deg": 0.1, "start_tilt_deg": 1, "actuator_lag_s": 0.05}
SHARED |= {"altitude_noise_m": 0.5, "altitude_bias_m": 0.4, "actuator_rate_percent": 20}
SHARED |= {"acceleration_noise_m_s2": 0.1, "acceleration_bias_m_s2": 0.05}
NAVIGATED = {"position_noise_m": 1, "position_bias_m": 2, "speed_noise_m_s": 0.1}
NAVIGATED |= {"speed_bias_m_s": 0.2, "attitude_noise_deg": 0.1, "attitude_bias_deg": 0.3}
NAVIGATED |= {"turn_rate_noise_deg_s": 0.05, "turn_rate_bias_deg_s": 0.02}
STARTS = {"start_altitude_m": 50, "start_position_m": 80, "start_speed_m_s": 2}
LAG = {"vehicle.actuator_lag_s": 0.05}
SLOW = LAG | {"vehicle.throttle_time_s": 20.0}
IN_AIR = {"planet.atmosphere": "exponential"}
# Each goal's preset, its changes, and every dispersion that it takes.
GOALS = [
    ("rocket", SLOW, SHARED | NAVIGATED),
    ("mars-descent", SLOW | IN_AIR | APPROACH, SHARED | NAVIGATED | STARTS),
    ("air-brakes", LAG, SHARED),
]
each_goal = pytest.mark.parametrize(("preset", "changes", "spreads"), GOALS)


@each_goal
def test_no_dispersion_changes_the_controller(preset, changes, spreads):
    calm, rough = (
        configure(preset, changes | {"dispersions": given}).scenario.params["onboard"]
        for given in ({"enabled": False}, spreads)
    )
    assert calm == rough


@each_goal
def test_the_samples_fill_their_ranges(preset, changes, spreads):
    scenario = configure(preset, changes | {"dispersions": spreads}).scenario
    driver = scenario.simulator(2000, resets=False)
    driver.reset(0)
    sampled = scenario.sampled(driver.snapshot(np.arange(2000)))
    widths = {name: np.ptp(values) for name, values in sampled.items()}
    expected = {name: 2 * spreads[name] for name in widths.keys() & spreads.keys()}
    expected |= {"wind_downrange_m_s": 10, "start_tilt_downrange_deg": 2}
    assert len(expected) >= 9
    assert {name: widths[name] for name in expected} == pytest.approx(expected, rel=0.02)
    errors_m = [driver.states().sensor_errors[:, 0, 0].copy()]
    for _ in range(9):
        driver.step(np.zeros((2000, *scenario.mission.action_space.shape)))
        errors_m.append(driver.states().sensor_errors[:, 0, 0].copy())
    assert np.std(errors_m - sampled["altitude_bias_m"]) == pytest.approx(0.5, rel=0.02)


def test_the_engine_is_cut_by_what_the_sensors_say():
    """So a speed that reads high by some amount ends the burn that much too slow."""
    scenario = configure("apollo-ascent", {"dispersions.speed_bias_m_s": 3}).scenario
    for flight in record(scenario, scenario.pilot("zem-zev"), 3, 0):
        (bias_m_s,) = scenario.sampled(flight.snapshots[:1])["downrange_speed_bias_m_s"]
        speed_m_s = scenario.columns(flight)["horizontal_speed_m_s"][-1]
        assert speed_m_s == pytest.approx(1679.24 - bias_m_s, abs=0.3)


@given(st.floats(-2, 2), st.floats(0.1, 20), st.floats(0.01, 1), st.floats(0.01, 1))
def test_an_actuator_follows_its_differential_equation(gap, rate, lag_s, time_s):
    gaps, step_s = [gap], time_s / 4000
    for _ in range(4000):
        gaps.append(gaps[-1] - step_s * min(max(gaps[-1] / lag_s, -rate), rate))
    assert close_gap(gap, rate, lag_s, time_s) == pytest.approx((gaps[-1], np.mean(gaps)), abs=2e-3)
