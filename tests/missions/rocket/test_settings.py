import re
from functools import reduce

import numpy as np
import pytest

from perilune.core.errors import InputError
from perilune.core.tables import flattened, stack
from perilune.runs.config import configure
from perilune.sim.loading import check_scenario, read_mission

SOLID = {"flight.planar": False}
SPINNING = {"planet.rotates": True, "launch": {"latitude_deg": 20, "azimuth_deg": 70}}
STEADY_GYROS = {"dispersions": {"turn_rate_noise_deg_s": 0, "turn_rate_bias_deg_s": 0}}
FALLING = {"start": {"downrange_m": 0, "downrange_speed_m_s": 0}, "dispersions.start_speed_m_s": 0}
VARIANTS = {
    "orbit in air": ("rocket", {"flight.observation": "full"}),
    "orbit, bare": ("rocket-3d", {"vehicle": {"drag": 0, "normal_force_per_rad": 0}}),
    "orbit, airless": ("apollo-ascent", {"vehicle.thruster_turn_deg_s2": 2}),
    "orbit, staged": ("two-stage", {"vehicle.gimbal_rate_deg_s": 20}),
    "landing, airless": ("mars-descent", FALLING),
    "landing in 3D": ("mars-descent", SOLID, STEADY_GYROS),
    "landing in air": ("mars-descent", SOLID, SPINNING, {"planet.atmosphere": "exponential"}),
    "apogee": ("air-brakes",),
    "apogee in 3D": ("air-brakes", SOLID, {"planet.atmosphere": "exponential"}),
    "apogee, spinning": ("air-brakes", SPINNING, {"vehicle.air_brake_time_s": 0}),
    "apogee, no brakes": ("air-brakes", {"vehicle.air_brake_area_m2": 0, "goal.altitude_m": 3339}),
}
# Other values to try, where a tenth more or less is not enough to meet a limit, or there is none.
TRIED = {
    "deadline_s": [5, 2000],
    "max_dynamic_pressure_pa": [3e4],
    "speed_m_s": [1680, 3000, 7790],
    "sea_level_thrust_n": [13_000, 15_000, 9e5, 4.9e6],
    "spin_rad_s": [1e-5],
    "air_brake_area_m2": [0.008],
    "air_brake_lockout_s": [1],
    "throttle_time_s": [5],
    "pressure_centre_m": [-0.5],
    "thruster_turn_deg_s2": [1],
    "thruster_roll_deg_s2": [1e-3],
}


def scenario_of(tables):
    return check_scenario(tables, "test")


def flights(scenario):
    """The inputs, torques and results of the law's flight, and of one with wild actions."""
    driver, pilot = scenario.simulator(2, resets=False), scenario.pilot(scenario.pilots[0])
    (seen, space), rng = scenario.spaces, np.random.default_rng(0)
    observations, flying, taken = driver.reset(0), np.ones(2, bool), []
    while flying.any():
        actions = pilot.act(observations, None)[0]
        actions[1] = np.where(rng.random(space.shape) < 0.5, space.low, space.high)
        observations, _, ended, *_ = driver.step(actions)
        flying &= ~ended
        taken += [
            observations[:, : seen.shape[0]].flatten(),
            driver.states().thruster_n_m.flatten(),
        ]
    ledger, tallies = driver.ledger, driver.take_tallies()
    precision = tallies[:, ledger.first_term + ledger.reward_terms.index("precision")]
    return np.concatenate([*taken, precision, tallies[:, -len(ledger.metrics) :].ravel()])


def others(key, value):
    if isinstance(value, bool):
        return [not value]
    usual = [value * 0.9, value * 1.001] if value else [0.3]
    return TRIED.get(key.rpartition(".")[2], []) + usual


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_setting_is_called_idle_exactly_when_it_changes_no_flight(variant):
    preset, *changes = VARIANTS[variant]
    tables = read_mission(preset)[1]
    # A dispersion that is turned on would shift the random stream, so all are on to begin with.
    spreads = {key: 0.1 for key, value in scenario_of(tables).settings.dispersions if not value}
    tables = reduce(
        stack, [{"dispersions": spreads, "vehicle.actuator_lag_s": 0.2}, *changes], tables
    )
    base = scenario_of(tables)
    usual, tried, wrong = flights(base), 0, []
    for key, value in flattened(base.settings.model_dump()).items():
        if not isinstance(value, float | bool | None) or key == "dispersions.enabled":
            continue
        is_listed = is_felt = None
        for other in others(key, value):
            try:
                changed = scenario_of(stack(tables, {key: other}))
                flown = flights(changed)
            except InputError:
                continue
            is_listed = key in flattened(stack({}, changed.settings.idle_settings()))
            if is_felt := flown.shape != usual.shape or not np.allclose(flown, usual, 1e-9, 1e-9):
                break
        tried += is_felt is not None
        if is_felt is not None and is_felt == is_listed:
            wrong.append(f"{key} is {'felt' if is_felt else 'idle'}")
    assert not wrong and tried > 35


@pytest.mark.parametrize(
    "preset", ["rocket", "rocket-3d", "apollo-ascent", "two-stage", "mars-descent", "air-brakes"]
)
def test_no_preset_gives_an_idle_setting(preset):
    tables = read_mission(preset)[1]
    assert not flattened(tables).keys() & scenario_of(tables).settings.idle_settings().keys()


@pytest.mark.parametrize(
    ("preset", "key", "value"),
    [
        ("apollo-ascent", "dispersions.wind_m_s", 5),
        ("apollo-ascent", "launch.latitude_deg", 20),
        ("mars-descent", "vehicle.stages[1].sea_level_thrust_n", 13_000),
        ("air-brakes", "planet.sound_m_s", 300),
        ("air-brakes", "dispersions.azimuth_deg", 10),
    ],
)
def test_an_idle_setting_is_refused(preset, key, value):
    with pytest.raises(InputError, match=f"{re.escape(key)} would change nothing"):
        configure(preset, {key: value})


def test_another_goals_setting_is_passed_over_at_its_default():
    theirs = {"goal.pad_radius_m": 10.0, "flight.observation": "full", "vehicle.gimbal_deg": 0}
    plain, given = (configure("air-brakes", one).scenario.settings for one in ({}, theirs))
    assert plain == given


@pytest.mark.parametrize(
    ("preset", "changes", "message"),
    [
        ("rocket", {"launch.rail_m": 4}, 'launch.rail_m is for goal.kind = "apogee", not "orbit"'),
        (
            "rocket",
            {"start.altitude_m": 4},
            'start.altitude_m is for goal.kind = "landing", not "orbit"',
        ),
        ("air-brakes", {"vehicle.gimbal_deg": 3}, 'goal.kind = "orbit" or "landing", not "apogee"'),
        (
            "rocket",
            {"goal.kind": "hover"},
            "rocket: goal.kind = 'hover': .* orbit, landing, apogee",
        ),
        ("mars-descent", {"goal.kind": "landng"}, "goal.kind = 'landng'"),
        ("apollo-ascent", {"goal": 5}, "'goal' is a table of settings"),
    ],
)
def test_a_setting_of_another_goal_is_refused_with_that_goal(preset, changes, message):
    with pytest.raises(InputError, match=message):
        configure(preset, changes)
