from pathlib import Path

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from vehicles import SMALL_MOTOR, braked_rocket

import perilune
from perilune.core.errors import InputError
from perilune.missions.rocket.apogee import filter, observation
from perilune.missions.rocket.apogee.records import Estimate
from perilune.missions.rocket.model.vehicle import drag_coefficient
from perilune.physics.atmosphere import us_1976
from perilune.runs.config import configure
from perilune.runs.episodes import monte_carlo
from perilune.runs.flights import record
from perilune.sim.controller import Law
from perilune.sim.observation import Observation
from perilune.sim.records import Fields

ROUGH = {
    "vehicle.air_brake_time_s": 0.5,
    "dispersions": {"thrust_percent": 3, "drag_percent": 5, "wind_m_s": 8}
    | {"altitude_noise_m": 1, "acceleration_noise_m_s2": 0.3},
}
NOMINAL = {"dispersions.enabled": False}


def flown(mission, changes, act, seed=0):
    scenario = configure(mission, changes).scenario
    (flight,) = record(scenario, scenario.pilot(act) if isinstance(act, str) else Law(act), 1, seed)
    return scenario.states(flight.snapshots), scenario.columns(flight)


def vertical_apogee_m(brake_m2):
    """The small rocket's, by SciPy, in one dimension."""
    curve = (0, 0.05, 0.2, 1, 1.5), (0, 200, 400, 300, 0)

    def rates(time_s, y):
        altitude_m, climb_m_s, mass_kg = y
        air, thrust_n = us_1976(altitude_m), np.interp(time_s, *curve)
        cd = np.interp(climb_m_s / air.sound_m_s, (0.1, 0.4, 0.6, 1.1), (0.5, 0.42, 0.46, 0.7))
        drag_n = air.density_kg_m3 * climb_m_s**2 / 2 * (cd * np.pi * 0.033**2 + brake_m2)
        rising = (thrust_n - drag_n) / mass_kg - 3.986004418e14 / (6371e3 + altitude_m) ** 2
        return climb_m_s, rising if time_s > 0.05 else max(rising, 0), -0.21 * thrust_n / 405

    def top(time_s, y):
        return y[1] if time_s > 1 else 1

    top.terminal = True
    return solve_ivp(rates, (0, 60), (0, 0, 2.05), events=top, rtol=1e-8, atol=1e-8).y[0, -1]


@pytest.mark.parametrize(("opening", "stated_m"), [(0.0, 1171), (1.0, 632)])
def test_the_apogee_is_that_of_a_fine_integration_at_any_step(opening, stated_m):
    exact_m = vertical_apogee_m(opening * 0.004)
    assert exact_m == pytest.approx(stated_m, abs=1)
    for decision_s in (0.01, 0.37, 2.0):
        changes = NOMINAL | {"flight.decision_s": decision_s}
        _, columns = flown(braked_rocket(), changes, lambda _: opening)
        assert columns["altitude_m"][-1] == pytest.approx(exact_m, rel=2e-4)
        assert columns["vertical_speed_m_s"][-1] == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize("decision_s", [0.013, 0.7])
def test_a_jagged_curve_of_thousands_of_points_delivers_its_impulse(decision_s):
    times_s, thrusts_n = np.linspace(0, 1.6, 9001), np.random.default_rng(0).uniform(0, 500, 9001)
    np.savetxt("stand.csv", np.column_stack([times_s, thrusts_n]), delimiter=",")
    mission = braked_rocket('motor = "stand.csv"\npropellant_kg = 0.2')
    states, columns = flown(mission, NOMINAL | {"flight.decision_s": decision_s}, "coast")
    exhaust_m_s = np.trapezoid(thrusts_n, times_s) / 0.2
    assert states[-1].delta_v_m_s == pytest.approx(exhaust_m_s * np.log(1.8 / 1.6), rel=1e-8)
    assert columns["mass_kg"][-1] == pytest.approx(1.6, rel=1e-12)


def test_a_second_motor_lights_after_its_delay():
    motor = {"motor": "motor.eng", "dry_mass_kg": 1.0}
    changes = {
        "vehicle.stages": [motor, motor | {"ignition_delay_s": 1.3}],
        "goal.altitude_m": 1500,
    }
    states, columns = flown(braked_rocket(), NOMINAL | changes, "coast")
    expected = 405 / 0.21 * (np.log(2.9 / 2.69) + np.log(1.45 / 1.24))
    assert states[-1].delta_v_m_s == pytest.approx(expected, rel=1e-8)
    masses_kg = np.interp([1.6, 2.7, 4.4], columns["time_s"], columns["mass_kg"])
    np.testing.assert_allclose(masses_kg, [1.45, 1.45, 1.24])


def two_stages(delay_s, upper=None):
    """The lower stage alone tops out near 430 m, after 9.5 s."""
    lower = {"dry_mass_kg": 1, "propellant_kg": 0.5, "thrust_n": 1000, "isp_s": 200}
    upper = upper or {"propellant_kg": 1, "thrust_n": 800, "isp_s": 200}
    stages = [lower, upper | {"dry_mass_kg": 7, "ignition_delay_s": delay_s}]
    craft = {"length_m": 2.5, "diameter_m": 0.102, "drag": 0.4, "air_brake_area_m2": 0.03}
    return {"vehicle": craft | {"stages": stages}, "goal.altitude_m": 430}


def test_a_rocket_that_always_tops_out_before_its_last_stage_lights_is_refused():
    with pytest.raises(InputError, match=r"stops climbing after 10\.\d s, before its last stage"):
        perilune.evaluate(braked_rocket(), pilot="coast", settings=two_stages(12))


@pytest.mark.parametrize("is_lit", [False, True], ids=["waiting", "lit, but yet to build thrust"])
def test_braking_to_a_stop_before_the_last_stage_pushes_is_never_on_target(is_lit):
    Path("slow.csv").write_text("0,1\n8,1\n8.1,800\n10.5,800\n")
    changes = two_stages(1, {"motor": "slow.csv", "propellant_kg": 1}) if is_lit else two_stages(9)
    changes |= {"goal": {"altitude_m": 430, "tolerance_percent": 50}}
    scenario = configure(braked_rocket(), changes).scenario
    flown = monte_carlo(scenario, Law(lambda _: 1.0), 20, 0)
    assert (abs(flown.metrics["apogee_m"] - 430) < 215).all()
    assert {flown.ledger.outcomes[one] for one in flown.outcomes} == {"stage_unlit"}


def test_a_motor_that_only_smoulders_through_the_apogee_has_done_its_work():
    mission = braked_rocket(motor=SMALL_MOTOR.replace("1.5 0\n", "1.5 0.3\n30 0.3\n30.1 0\n"))
    states, _ = flown(mission, NOMINAL, "coast")
    verdict = perilune.evaluate(mission, pilot="coast", episodes=5)
    assert states[-1].propellant_kg > 0 and verdict.outcomes["too_high"] == 5


def test_a_long_drag_table_is_linear_between_its_points():
    mission, rng = braked_rocket(), np.random.default_rng(1)
    table = np.column_stack([np.sort(rng.uniform(0.1, 3, 700)), rng.uniform(0.4, 0.5, 700)])
    np.savetxt("drag.csv", table, delimiter=",")
    params = configure(mission, {}).scenario.mission.values
    machs = [0, *rng.uniform(0, 3, 50), *table[[0, 1, -1], 0], 9]
    found = [drag_coefficient(params.drag, mach) for mach in machs]
    np.testing.assert_allclose(found, np.interp(machs, *table.T))


def test_the_brakes_wait_for_their_lock_out_and_then_take_their_time():
    changes = {"vehicle": {"air_brake_time_s": 0.5, "air_brake_lockout_s": 1.5}}
    states, columns = flown(braked_rocket(), changes, lambda _: 1.0)
    expected = np.clip((columns["time_s"] - 1.5) / 0.5, 0, 1)
    np.testing.assert_allclose(states.reached[:, -1], expected, atol=1e-9)
    np.testing.assert_allclose(states.memory.brakes, expected, atol=1e-9)


def test_the_filter_is_kalmans():
    params = configure(braked_rocket(), {}).scenario.mission.values.onboard
    memory, rng, dt = Fields(Estimate.pack()[0]), np.random.default_rng(0), 0.1
    filter.update(filter.Sensors(0.0, 0.0, 9.8, 1000.0), memory, params)
    push = np.array([dt**2 / 2, dt, 0])
    move = np.array([[1, dt, -(dt**2) / 2], [0, 1, -dt], [0, 0, 1]])
    x, p = np.zeros(3), np.diag([0, 0, 0.3**2])
    for step in range(1, 40):
        height_m, felt_m_s2 = rng.normal(step, 1), rng.normal(12, 3)
        filter.update(filter.Sensors(step * dt, height_m, felt_m_s2, 1000.0), memory, params)
        x = move @ x + push * (felt_m_s2 - filter.gravity_m_s2(params, x[0]))
        p = move @ p @ move.T + np.outer(push, push) * (0.3**2 + (0.02 * felt_m_s2) ** 2 / dt)
        p[2, 2] += 0.02**2 * dt
        gain = p[0] / (p[0, 0] + 1)
        x, p = x + gain * (height_m - x[0]), p - np.outer(gain, p[0])
    np.testing.assert_allclose([memory.altitude_m, memory.climb_m_s, memory.bias_m_s2], x)
    np.testing.assert_allclose(memory.covariance, p[np.triu_indices(3)])


def test_the_filter_beats_the_barometer():
    _, columns = flown(braked_rocket(), ROUGH, "predictor")
    raw, filtered = (
        np.std((columns[name] - columns["altitude_m"])[:-1])
        for name in ("barometer_m", "filtered_altitude_m")
    )
    assert raw == pytest.approx(1, abs=0.2) and filtered < 0.6 * raw


def test_only_the_critic_sees_what_no_sensor_reads():
    scenario = configure(braked_rocket(), ROUGH).scenario
    (flight,) = record(scenario, scenario.pilot("predictor"), 1, 0)
    states, mission = scenario.states(flight.snapshots), scenario.mission
    read = {"time_s", "position_m", "felt_m_s", "sensor_errors", "goal_altitude_m", "memory"}
    seen, before, after = mission.observation_space.shape[0], Observation(), Observation()
    observation.observe(states[50], mission.values, before)
    for name in set(states.dtype.names) - read:
        states[name][50] = states[name][0] if states[name].dtype.kind != "f" else 0.37
    observation.observe(states[50], mission.values, after)
    assert before.values[:seen] == after.values[:seen] and before.values != after.values


def test_a_barometer_that_reads_high_makes_the_rocket_top_out_low_by_as_much():
    scenario = configure(braked_rocket(), {"dispersions.altitude_bias_m": 30}).scenario
    for flight in record(scenario, scenario.pilot("predictor"), 4, 0):
        (bias_m,) = scenario.sampled(flight.snapshots[:1])["altitude_bias_m"]
        assert scenario.columns(flight)["altitude_m"][-1] == pytest.approx(1000 - bias_m, abs=3)


def test_the_classical_law_meets_the_goal_and_coasting_does_not():
    rates = [
        perilune.evaluate("air-brakes", pilot=pilot, episodes=200).success_rate
        for pilot in ("predictor", "coast")
    ]
    assert rates[0] > 0.98 and rates[1] < 0.02


def test_a_users_rocket_trains_with_no_tuning():
    run = perilune.train(braked_rocket(), steps=2_000_000, settings=ROUGH)
    assert run.verdict.success_rate > 0.98 and len(run.pictures) == 4
    assert run.verdict.metrics["apogee_m"] == pytest.approx(1000, abs=2)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"goal.altitude_m": 1300}, "from 632 m, fully open, to 1,171 m, shut"),
        ({"goal.altitude_m": 500}, "from 632 m, fully open, to 1,171 m, shut"),
        ({"vehicle.air_brake_area_m2": 0}, "no vehicle.air_brake_area_m2, .* reaches 1,171 m"),
        ({"vehicle.payload_kg": 1600}, "cannot lift off: its thrust is 400 N"),
        ({"vehicle.length_m": 1400}, "21,212 times vehicle.diameter_m, .* in metres"),
        ({"vehicle.diameter_m": 66}, "0.021212 times vehicle.diameter_m, .* in metres"),
        ({"vehicle": {"length_m": 1400, "diameter_m": 66}}, "sizes in metres"),
        ({"vehicle.air_brake_area_m2": 40}, "11,691.8 times the body's .* square metres"),
        ({"vehicle.pressure_centre_m": 0.1}, "needs a fin-stable rocket"),
        ({"planet.name": "moon"}, "need a planet with an atmosphere"),
        ({"dispersions.speed_noise_m_s": 1}, 'is for goal.kind = "orbit" or "landing"'),
    ],
)
def test_an_impossible_apogee_is_refused_with_the_figures(changes, message):
    with pytest.raises(InputError, match=f"brakes.toml: .*{message}"):
        perilune.train(braked_rocket(), settings=changes)
    assert not Path("runs").exists()


def test_a_motor_without_masses_asks_for_them():
    bare = SMALL_MOTOR.partition("\n")[2]
    with pytest.raises(InputError, match=r"motor.eng gives no masses. Give .* propellant_kg"):
        perilune.evaluate(braked_rocket(motor=bare), pilot="coast")
    mission = braked_rocket('motor = "motor.eng"\npropellant_kg = 0.21', bare)
    _, columns = flown(mission, NOMINAL | {"vehicle.payload_kg": 0.24}, "coast")
    assert columns["altitude_m"][-1] == pytest.approx(1171, abs=1)


def test_a_motor_is_picked_by_name_and_takes_no_engine_keys():
    two = SMALL_MOTOR.replace("I270", "H1").replace("400", "9") + ";\n" + SMALL_MOTOR
    _, columns = flown(
        braked_rocket('motor = "motor.eng"\nmotor_name = "I270"', two), NOMINAL, "coast"
    )
    assert columns["altitude_m"][-1] == pytest.approx(1171, abs=1)
    with pytest.raises(InputError, match="leave out thrust_n"):
        configure(braked_rocket('motor = "motor.eng"\nthrust_n = 300'), {})
