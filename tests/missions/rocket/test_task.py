from pathlib import Path

import numpy as np
import pytest
from vehicles import moon_vehicle

import perilune
from perilune.core.errors import InputError
from perilune.missions.rocket.orbit.observation import ACCELERATION, PITCH, RATE, YAW
from perilune.runs.config import configure
from perilune.runs.episodes import monte_carlo

PRESETS = ["rocket", "rocket-3d", "apollo-ascent", "two-stage"]
TO_GO = 1  # its place in the observation


@pytest.mark.parametrize("preset", PRESETS)
def test_the_scripted_pilot_reaches_orbit(preset):
    assert perilune.evaluate(preset, pilot="zem-zev").success_rate > 0.95


def earned(throttle, steers=True):
    """The plain and the discounted return of the scripted pilot under another throttle."""
    config = configure("rocket", {"flight.observation": "full", "dispersions.enabled": False})
    driver = config.scenario.simulator(1, resets=False)
    pilot = config.scenario.pilot("zem-zev")
    rewards = []
    observation, ended = driver.reset(0), False
    while not ended:
        action = pilot.act(observation, None)[0] * steers
        action[0, 1] = throttle(observation[0], driver.states()[0]) - 1
        observation, reward, (ended,), *_ = driver.step(action)
        rewards.append(reward[0])
    return np.array(
        [sum(rewards), rewards @ config.learner.discount ** np.arange(len(rewards))]
    ), driver.outcome_name(0)


@pytest.mark.parametrize(
    ("throttle", "steers"),
    [
        (lambda seen, state: float(state.time_s < 5), False),
        (lambda seen, state: float(state.time_s < 3 or state.velocity_m_s[0] < -3), False),
        (
            lambda seen, state: (
                1.0 if state.time_s < 3 else 1 / seen[ACCELERATION] - 0.05 * state.velocity_m_s[0]
            ),
            False,
        ),
        (lambda seen, state: 0.0, False),
        (lambda seen, state: float(seen[TO_GO] > 0.02), True),
    ],
    ids=["one hop", "hopping", "hovering", "staying on the pad", "putting off the end"],
)
def test_nothing_earns_as_much_as_flying_to_orbit(throttle, steers):
    (honest, outcome), (cheating, its_outcome) = earned(lambda *_: 1.0), earned(throttle, steers)
    assert outcome == "orbit" != its_outcome
    assert (cheating < honest - 10).all()


def test_the_basic_observation_is_the_seven_numbers():
    basic, full = (
        configure("rocket", {"flight.observation": kind}).scenario for kind in ("basic", "full")
    )
    driver = basic.simulator(1, resets=False)
    observation = driver.reset(0)
    for _ in range(60):
        observation = driver.step(
            full.pilot("zem-zev").act(observation[:, 7:], None)[0]
        ).observation
    state = driver.states()
    row = {
        name: column[0]
        for name, column in basic.definition.columns(state, basic.mission.values).items()
    }
    expected = [
        *(row["altitude_m"] / 10_000 - 1, state.goal_altitude_m[0] / 10_000 - 1),
        *(row["horizontal_speed_m_s"] / 6000, row["vertical_speed_m_s"] / 3000),
        *(
            row["pitch_deg"] / 180,
            row["angle_of_attack_deg"] / 90,
            -state.rotor.spin_rad_s[0, 2] / (np.pi / 2),
        ),
    ]
    assert basic.mission.observation_space.shape == (7,)
    np.testing.assert_allclose(observation[0, :7], expected, rtol=1e-3)


def test_steering_means_the_same_at_any_roll():
    driver = configure(
        "rocket-3d", {"dispersions": {"misalignment_deg": 0, "wind_m_s": 0, "gust_m_s": 0}}
    ).scenario.simulator(50, resets=False)
    driver.reset(0)
    observations = driver.step(np.tile([-0.5, 0.25, 0, 0], (50, 1))).observation
    assert np.ptp(driver.states().azimuth_rad) > 5
    np.testing.assert_allclose(
        observations[:, [PITCH + RATE, YAW + RATE]], [[-0.5, 0.25]] * 50, atol=0.005
    )


def test_too_much_dynamic_pressure_is_no_success():
    verdict = perilune.evaluate(
        "rocket", pilot="zem-zev", episodes=20, settings={"vehicle.max_dynamic_pressure_pa": 500}
    )
    assert verdict.success_rate == 0 and verdict.metrics["peak_dynamic_pressure_pa"] > 500


@pytest.mark.parametrize(
    ("tolerance", "metric"),
    [
        ("altitude_tolerance_m", "altitude_error_m"),
        ("vertical_speed_tolerance_m_s", "vertical_speed_error_m_s"),
        ("turn_rate_tolerance_deg_s", "turn_rate_deg_s"),
        ("plane_tolerance_deg", "plane_error_deg"),
    ],
)
def test_an_orbit_is_judged_by_the_files_tolerances(tolerance, metric):
    rough = {"dispersions": {"position_bias_m": 50, "altitude_bias_m": 5, "speed_bias_m_s": 0.05}}
    usual = configure("rocket-3d", rough).scenario
    before = monte_carlo(usual, usual.pilot("zem-zev"), 40, 0)
    median = float(np.median(errors := before.metrics[metric]))
    strict = configure("rocket-3d", rough | {f"goal.{tolerance}": median}).scenario
    after = monte_carlo(strict.with_controller_of(usual), usual.pilot("zem-zev"), 40, 0)
    assert (after.succeeded == before.succeeded & (errors <= median)).all()
    assert 0 < after.succeeded.sum() < before.succeeded.sum()


def test_nominal_turns_every_dispersion_off():
    assert (
        perilune.evaluate("rocket-3d", pilot="zem-zev", episodes=5, nominal=True).return_std < 1e-9
    )
    assert perilune.evaluate("rocket-3d", pilot="zem-zev", episodes=5).return_std > 1


def test_a_users_vehicle_trains_with_no_tuning():
    vehicle = moon_vehicle(
        dry_kg=310, propellant_kg=420, thrust_n=3300, isp_s=285, altitude_m=40_000
    )
    run = perilune.train(vehicle)
    assert run.verdict.success_rate > 0.95 and len(run.pictures) == 4


def test_two_stages_learn_to_fly_to_the_cut_off_and_not_to_give_up():
    """With no `first_discount`, this seed still tumbles or falls back in every flight."""
    outcomes = perilune.train("two-stage", seed=2, steps=3_000_000, pictures=False).verdict.outcomes
    assert outcomes["orbit"] + outcomes["missed_orbit"] + outcomes["overstressed"] == 1000


@pytest.mark.parametrize(
    ("vehicle", "message"),
    [
        ({"thrust_n": 7000}, "cannot lift off: its thrust is 6,860 N and its weight 7,829 N"),
        ({"propellant_kg": 1500}, r"lacks the Δv: it has 1,464 m/s.*needs about 1,7\d\d m/s"),
        ({"altitude_m": 20}, "goal.altitude_m = 20"),
        ({"altitude_m": "2e4\nspeed_m_s = 1.68"}, "a circle needs 1,670"),
        ({"altitude_m": "2e4\n[flight]\ndeadline_s = 100"}, r"the engines need about 4\d\d s"),
        ({"isp_s": "310\nignition_delay_s = 3"}, "not to the first"),
        ({"dry_kg": -1}, r"vehicle.stages\[1\].dry_mass_kg = -1"),
        ({"isp_s": "310\nmass_flow_kg_s = 5"}, "give one of isp_s"),
        ({"isp_s": "310\nthrust = 5"}, "Did you mean 'thrust_n'"),
    ],
)
def test_an_impossible_vehicle_is_refused_with_the_figures(vehicle, message):
    with pytest.raises(InputError, match=f"moon.toml: .*{message}"):
        perilune.train(moon_vehicle(**vehicle))
    assert not Path("runs").exists()
