from functools import reduce

import numpy as np
import pytest
from vehicles import APPROACH

import perilune
from perilune.core.errors import InputError
from perilune.core.tables import stack
from perilune.runs.config import configure
from perilune.runs.episodes import monte_carlo
from perilune.runs.flights import record

NOMINAL = {"dispersions.enabled": False}
SIDEWAYS = {"flight.planar": False, "start": {"crossrange_m": -700, "crossrange_speed_m_s": 15}}
STAGE = {"dry_mass_kg": 1455, "propellant_kg": 450, "thrust_n": 13_260, "isp_s": 200.48}


def scenario_of(*changes):
    return configure("mars-descent", reduce(stack, changes, {})).scenario


def ending_from(act=(0, 0), **start):
    """Of a lander that starts just above the ground."""
    scenario = scenario_of(NOMINAL, {"flight.decision_s": 1.0})
    driver = scenario.simulator(1, resets=False)
    driver.reset(0)
    state, radius_m = driver.states()[0], scenario.mission.values.radius_m
    arc_rad, tilt_rad = start.get("off_m", 0) / radius_m, np.radians(start.get("tilt_deg", 0))
    state.position_m = (radius_m + start["up_m"]) * np.array([np.cos(arc_rad), np.sin(arc_rad), 0])
    state.velocity_m_s = start["climb_m_s"], start.get("across_m_s", 0), 0
    state.rotor.attitude = np.cos(tilt_rad / 2), 0, 0, np.sin(tilt_rad / 2)
    return driver.outcome_name(0) if driver.step([act]).terminated[0] else "flying"


@pytest.mark.parametrize(
    ("start", "outcome"),
    [
        ({"climb_m_s": -1.9, "off_m": 9.9, "tilt_deg": 9.9}, "landed"),
        ({"climb_m_s": -2.1}, "crashed"),
        ({"climb_m_s": -1.5, "across_m_s": 1.5}, "crashed"),
        ({"climb_m_s": -1, "off_m": 10.1}, "missed_pad"),
        ({"climb_m_s": -1, "tilt_deg": 10.1}, "tipped_over"),
    ],
)
def test_a_touch_down_is_judged_by_its_place_speed_and_tilt(start, outcome):
    assert ending_from(up_m=0.001, **start) == outcome


@pytest.mark.parametrize(("up_m", "outcome"), [(0.37, "crashed"), (0.40, "flying")])
def test_a_dip_into_the_ground_inside_a_decision_is_found(up_m, outcome):
    """At full thrust it sinks by 0.385 m, and is above its start again by the decision's end."""
    sink_m_s = np.sqrt(2 * (13_260 / 1905 - 3.7132) * 0.385)
    assert ending_from((0, 1), up_m=up_m, climb_m_s=-sink_m_s, across_m_s=30) == outcome


@pytest.mark.parametrize("rotates", [False, True])
def test_it_starts_where_the_file_says_and_points_against_its_velocity(rotates):
    scenario = scenario_of(
        SIDEWAYS, {"planet.rotates": rotates, "launch.latitude_deg": 20 * rotates}
    )
    (flight,) = record(scenario, scenario.pilot("coast"), 1, 0)
    first = {name: column[0] for name, column in scenario.columns(flight).items()}
    expected = {"altitude_m": 1500, "downrange_m": 2000, "crossrange_m": -700}
    expected |= {"vertical_speed_m_s": -75, "downrange_speed_m_s": 100, "crossrange_speed_m_s": 15}
    expected["pitch_deg"] = np.degrees(np.arctan2(75, -100))
    expected["yaw_deg"] = np.degrees(np.arcsin(-15 / np.linalg.norm([75, 100, 15])))
    assert {name: first[name] for name in expected} == pytest.approx(expected)
    assert flight.outcome == "crashed"


@pytest.mark.parametrize(
    "changes",
    [
        [],
        [APPROACH],
        [APPROACH, SIDEWAYS, {"planet.rotates": True, "planet.atmosphere": "exponential"}],
        [APPROACH, {"vehicle": {"thruster_turn_deg_s2": 0, "gimbal_deg": 6}}],
    ],
)
def test_the_scripted_pilot_lands(changes):
    scenario = scenario_of(*changes)
    assert monte_carlo(scenario, scenario.pilot("zem-zev"), 50, 0).succeeded.mean() > 0.9


@pytest.mark.parametrize(
    "instead",
    [
        lambda state, up_m: (0, -1),
        lambda state, up_m: (0, 1),
        lambda state, up_m: (0, -0.1 * state.velocity_m_s[0]),
        lambda state, up_m: (0, -0.1 * (state.velocity_m_s[0] + 1 + up_m / 12)),
    ],
    ids=["falling", "climbing", "hovering", "landing off the pad"],
)
def test_nothing_earns_as_much_as_landing(instead):
    scenario, returns = scenario_of(APPROACH, NOMINAL), {}
    pilot, radius_m = scenario.pilot("zem-zev"), scenario.mission.values.radius_m
    for honest in (True, False):
        driver, rewards, ended = scenario.simulator(1, resets=False), [], False
        observation = driver.reset(0)
        while not ended:
            state = driver.states()[0]
            up_m = np.linalg.norm(state.position_m) - radius_m
            action = pilot.act(observation, None)[0] if honest else [instead(state, up_m)]
            observation, reward, (ended,), *_ = driver.step(action)
            rewards.append(reward[0])
        assert (driver.outcome_name(0) == "landed") == honest
        returns[honest] = np.array([sum(rewards), rewards @ 0.998 ** np.arange(len(rewards))])
    assert (returns[False] < returns[True] - 10).all()


def test_a_pad_may_lie_as_far_below_the_datum_as_gale_crater():
    changes = APPROACH | {"launch.elevation_m": -4500, "planet.atmosphere": "exponential"}
    verdict = perilune.evaluate("mars-descent", pilot="zem-zev", episodes=10, settings=changes)
    assert verdict.success_rate == 1


def test_a_users_lander_trains_with_no_tuning():
    run = perilune.train("mars-descent", steps=2_500_000, settings=APPROACH, pictures=False)
    assert run.verdict.success_rate > 0.95


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"vehicle.payload_kg": 3000}, "thrust is 13,260 N, and even empty it weighs 16,54. N"),
        ({"start.downrange_speed_m_s": 600}, r"lacks the Δv: it has 530 m/s, .* more than 61\d"),
        ({"start.vertical_speed_m_s": -150}, r"starts 1,500 m up, and needs more than 2,0\d\d m"),
        ({"vehicle.stages": [STAGE]}, "one stage, with a min_throttle below 1"),
        (
            {"planet": {"radius_m": 5e3, "mu_m3_s2": 1e6}, "launch.elevation_m": -5e3},
            "over halfway down to the planet's centre",
        ),
        ({"start.crossrange_m": 5}, "needs flight.planar = false"),
        ({"goal.altitude_m": 5}, 'goal.altitude_m is for goal.kind = "orbit" or "apogee"'),
        (
            {"goal.kind": "orbit", "goal.altitude_m": 5e4},
            'start.altitude_m is for goal.kind = "landing"',
        ),
    ],
)
def test_an_impossible_landing_is_refused_with_the_figures(changes, message):
    with pytest.raises(InputError, match=message):
        perilune.train("mars-descent", settings=changes)
