import json

import numpy as np
import pytest
from vehicles import APPROACH, moon_vehicle

import perilune
from perilune.runs.config import configure

pytest.importorskip("casadi", reason="the optimal extra is not installed")

FULL_THROTTLE = {
    "dry_mass_kg": 20e3,
    "propellant_kg": 280e3,
    "thrust_n": 5e6,
    "exhaust_speed_m_s": 2000,
}


@pytest.mark.parametrize(
    ("mission", "settings", "known"),
    [
        ("apollo-ascent", {}, {"propellant_kg": 2193.45, "time_s": 427.16}),
        ("rocket", {}, {"propellant_kg": 243_038}),
        ("rocket", {"vehicle.stages": [FULL_THROTTLE]}, {"propellant_kg": 244_135}),
        ("mars-descent", {}, {"propellant_kg": 390.4}),
        ("mars-descent", APPROACH, {"propellant_kg": 186.2}),
    ],
)
def test_the_known_optima_are_found(mission, settings, known):
    found = perilune.optimum(mission, settings=settings)
    assert {name: found[name] for name in known} == pytest.approx(known, rel=5e-4)


def test_the_command_solves_a_users_file(cli):
    found = json.loads(cli("optimal", moon_vehicle(), "--json")[1])
    assert found["propellant_kg"] == pytest.approx(2158.7, rel=5e-4)
    assert found["delta_v_m_s"] == pytest.approx(
        310 * 9.80665 * np.log(4800 / (4800 - found["propellant_kg"]))
    )


def test_the_two_stage_optimum_rides_its_limit_and_beats_the_pilot():
    best = configure("two-stage", {}).scenario.solver().nominal()
    flown = perilune.evaluate(
        "two-stage", pilot="zem-zev", episodes=1, nominal=True
    ).success_metrics
    assert best.columns["dynamic_pressure_pa"].max() == pytest.approx(35_000, rel=1e-3)
    assert 0.9 * flown["delta_v_m_s"] < best.figures["delta_v_m_s"] < flown["delta_v_m_s"]


def test_the_interpolated_gap_is_that_to_each_flights_own_optimum():
    solver = configure("rocket", {}).scenario.solver()
    for seed in range(3):
        verdict = perilune.evaluate("rocket", pilot="zem-zev", episodes=1, seed=seed, optimum=True)
        exact = (
            verdict.metrics["propellant_kg"] / solver.of_episode(seed).figures["propellant_kg"] - 1
        )
        assert verdict.optimum_gap == pytest.approx(exact, abs=1e-4) and exact > 0


def test_too_little_propellant_for_the_best_flight_is_said_plainly():
    with pytest.raises(
        perilune.PeriluneError, match=r"holds 1,930 kg of propellant, .* burn 1,9\d\d kg"
    ):
        perilune.optimum(moon_vehicle(propellant_kg=1930))


def test_a_search_that_does_not_converge_says_so(monkeypatch, cli):
    from perilune.missions.rocket.optimal import shooting

    monkeypatch.setitem(shooting.IPOPT, "max_iter", 2)
    status, out, err = cli("optimal", "apollo-ascent")
    assert (status, out) == (1, "") and "did not converge: maximum iterations exceeded" in err


def test_a_mission_without_an_optimum_is_refused(cli):
    assert "no optimum for the mission 'lander'" in cli("optimal", "lander")[2]
    assert "orbit or landing" in cli("optimal", "air-brakes")[2]


def test_a_landing_costs_the_same_from_any_side():
    turned = {"downrange_m": 720, "crossrange_m": 960}
    turned |= {"downrange_speed_m_s": -24, "crossrange_speed_m_s": -32}
    settings = {"start": APPROACH["start"] | turned, "flight.planar": False}
    found = perilune.optimum("mars-descent", settings=settings)
    assert found["propellant_kg"] == pytest.approx(186.2, rel=5e-4)


def test_a_landings_gap_is_to_the_optimum_from_its_own_start():
    spreads = {"start_altitude_m": 100, "start_position_m": 100, "start_speed_m_s": 3}
    scenario = configure("mars-descent", APPROACH | {"dispersions": spreads}).scenario
    solver = scenario.solver()
    own = solver.of_episode(4).figures
    gaps = solver.gaps(4, np.array([True]), {name: np.array([own[name]]) for name in own})
    assert abs(own["propellant_kg"] / solver.nominal().figures["propellant_kg"] - 1) > 0.003
    assert gaps["optimum_gap"] == pytest.approx(0, abs=0.001)


def test_a_stage_that_is_not_needed_is_not_burnt():
    lower = {"dry_mass_kg": 1400, "propellant_kg": 2400, "thrust_n": 16_000, "isp_s": 310}
    spare = lower | {"dry_mass_kg": 500, "propellant_kg": 500}
    found = perilune.optimum(moon_vehicle(), settings={"vehicle.stages": [lower, spare]})
    assert found["propellant_kg"] == pytest.approx(2158.7, rel=5e-4)


def test_a_coast_saves_propellant_and_keeps_to_the_deadline():
    vehicle = moon_vehicle(isp_s="310\nmin_throttle = 0", altitude_m=80_000)
    found = perilune.optimum(vehicle, settings={"flight.deadline_s": 1200})
    assert found["time_s"] == pytest.approx(1200, rel=1e-4)
    assert (
        found["propellant_kg"]
        < perilune.optimum(moon_vehicle(altitude_m=80_000))["propellant_kg"] - 50
    )
