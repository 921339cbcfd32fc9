import itertools

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation

from perilune.runs.config import configure
from perilune.runs.flights import record
from perilune.sim.controller import Law


def scenario_of(preset, **changes):
    return configure(preset, {"flight.observation": "full", **changes}).scenario


def final_state(scenario, act):
    (flight,) = record(scenario, act, 1, 0)
    return scenario.states(flight.snapshots)[-1], flight.outcome


@pytest.mark.parametrize("decision_s", [0.37, 2.0, 11.0])
def test_staging_and_burn_out_obey_the_rocket_equation_at_any_step(decision_s):
    """Straight up from a planet with no air, toward a goal that it cannot reach that way."""
    changes = {"planet.atmosphere": "none", "planet.rotates": False, "dispersions.enabled": False}
    scenario = scenario_of(
        "two-stage", **changes, **{"flight.decision_s": decision_s, "vehicle.payload_kg": 18_000}
    )
    state, outcome = final_state(scenario, Law(lambda _: 0.0))
    lower_m_s, upper_m_s = 311 * 9.80665, 348 * 9.80665
    burnt_kg = state.burnt_kg - 395_700
    expected = lower_m_s * np.log(535_870 / 140_170) + upper_m_s * np.log(
        114_570 / (114_570 - burnt_kg)
    )
    assert state.delta_v_m_s == pytest.approx(expected, rel=1e-7)
    assert state.ignition_s == pytest.approx(395_700 * lower_m_s / 8227e3 + 3)
    assert 0 <= state.time_s - state.ignition_s - burnt_kg * upper_m_s / 934e3 < decision_s
    assert (outcome, burnt_kg) == (
        "out_of_propellant",
        pytest.approx(92_670),
    ) and state.propellant_kg == 0


@pytest.mark.parametrize("preset", ["apollo-ascent", "rocket", "two-stage"])
def test_the_engine_is_cut_at_exactly_the_goals_energy(preset):
    scenario = scenario_of(preset)
    state, params = final_state(scenario, scenario.pilot("zem-zev"))[0], scenario.mission.values
    speed_squared = state.goal_speed_m_s**2 + params.goal_climb_m_s**2
    goal_j_kg = speed_squared / 2 - params.mu_m3_s2 / (params.radius_m + state.goal_altitude_m)
    final_j_kg = state.velocity_m_s @ state.velocity_m_s / 2 - params.mu_m3_s2 / np.linalg.norm(
        state.position_m
    )
    assert (final_j_kg - goal_j_kg) / state.goal_speed_m_s == pytest.approx(0, abs=1e-3)  # in m/s


def test_a_coast_closes_its_kepler_orbit():
    mu, axis_m, low_m = 9.81 * 932e3**2, 1.3e6, 1.15e6
    period_s = 2 * np.pi * np.sqrt(axis_m**3 / mu)
    changes = {
        "goal.altitude_m": 400e3,
        "flight.decision_s": period_s / 100,
        "flight.deadline_s": 1e4,
    }
    driver = scenario_of("rocket", **changes).simulator(1, resets=False)
    driver.reset(0)
    state, speed_m_s = driver.states()[0], np.sqrt(mu * (2 / low_m - 1 / axis_m))
    state.position_m, state.velocity_m_s = (low_m, 0, 0), (0, 0.8 * speed_m_s, 0.6 * speed_m_s)
    for decision in range(1, 101):
        driver.step([[0, -1]])
        if decision == 50:
            np.testing.assert_allclose(state.position_m, (low_m - 2 * axis_m, 0, 0), atol=0.01)
    np.testing.assert_allclose(state.position_m, (low_m, 0, 0), atol=0.01)


def reflown(settings, states):
    """The whole flight by SciPy, from the settings and the actuators that each state holds."""
    planet, craft, first = settings.planet, settings.vehicle, states[0]
    area_m2 = np.pi * craft.diameter_m**2 / 4

    def rates(_, y, held, index, burning):
        position = y[:3]
        velocity = y[3:6]
        turn = Rotation.from_quat(y[6:10])
        spin = y[10:13]
        left_kg = y[13]
        stage, length_m = craft.stages[index], craft.stages[index].length_m or craft.length_m
        mass_kg = (
            craft.payload_kg + left_kg + sum(s.propellant_kg for s in craft.stages[index + 1 :])
        )
        mass_kg += first.dry_mass_factor * sum(s.dry_mass_kg for s in craft.stages[index:])
        up = position / np.linalg.norm(position)
        ahead = np.cross((0, 0, 1), up)
        wind = ahead * (first.wind_ahead_m_s + held["gust"][0]) + np.cross(up, ahead) * (
            first.wind_side_m_s + held["gust"][1]
        )
        flow = turn.inv().apply(velocity - np.cross(first.planet_spin_rad_s, position) - wind)
        air = planet.air(max(np.linalg.norm(position) - planet.radius_m, 0))
        density, speed = air.density_kg_m3 * (planet.atmosphere != "none"), np.linalg.norm(flow)
        normal = -density * speed / 2 * area_m2 * craft.normal_force_per_rad * flow * (0, 1, 1)
        drag = (
            -density
            * speed
            / 2
            * area_m2
            * np.interp(speed / air.sound_m_s, *np.transpose(craft.drag_table))
            * flow
        )
        setting = burning * held["throttle"] * first.thrust_factor
        loss_n = (
            (stage.thrust_n - (stage.sea_level_thrust_n or stage.thrust_n))
            * density
            * air.sound_m_s**2
            / 1.4
            / 101_325
        )
        push = np.array([np.sqrt(1 - held["tilt"] @ held["tilt"]), *held["tilt"]]) * (
            setting * stage.thrust_n - burning * loss_n
        )
        torque = (
            held["thrusters"]
            + np.cross((craft.pressure_lever_m, 0, 0), normal)
            + np.cross((-length_m / 2, 0, 0), push)
        )
        inertia = mass_kg * np.array(
            [craft.diameter_m**2 / 8, *[length_m**2 / 12 + craft.diameter_m**2 / 16] * 2]
        )
        return [
            *velocity,
            *(turn.apply(push + drag + normal) / mass_kg - planet.mu * up / (position @ position)),
            *(y[9] * spin + np.cross(y[6:9], spin)) / 2,
            -y[6:9] @ spin / 2,
            *(torque - np.cross(spin, inertia * spin)) / inertia,
            -setting * stage.flow_kg_s,
        ]

    def empty(_, y, *unused):
        return y[13]

    empty.terminal = True
    y = np.array([*first.position_m, *first.velocity_m_s, *[0.0] * 7, first.propellant_kg])
    index = 0
    lit_s = 0.0
    for before, after in itertools.pairwise(states):
        # The rocket is unstable, so open-loop attitude errors would grow: compare each decision's.
        y[6:10], y[10:13] = np.roll(before.rotor.attitude, -1), before.rotor.spin_rad_s
        tilt = np.array(
            [after.gimbal_y + first.misalignment_y, after.gimbal_z + first.misalignment_z]
        )
        gust = before.gust_ahead_m_s, before.gust_side_m_s
        held = {
            "throttle": after.throttle,
            "tilt": tilt,
            "thrusters": after.thruster_n_m,
            "gust": gust,
        }
        time_s = before.time_s
        while time_s < after.time_s:
            burning = time_s >= lit_s
            span_s = time_s, after.time_s if burning else min(lit_s, after.time_s)
            solved = solve_ivp(
                rates,
                span_s,
                y,
                "DOP853",
                args=(held, index, burning),
                events=empty,
                rtol=1e-9,
                atol=1e-9,
            )
            time_s, y = solved.t[-1], solved.y[:, -1]
            if solved.status == 1:
                index += 1
                y[13] = craft.stages[index].propellant_kg
                lit_s = time_s + craft.stages[index].ignition_delay_s
        yield y.copy()


@pytest.mark.parametrize("preset", ["apollo-ascent", "rocket-3d", "two-stage"])
def test_scipy_flies_the_same_whole_flight(preset):
    scenario = scenario_of(preset)
    (flight,) = record(scenario, scenario.pilot("zem-zev"), 1, 5)
    states = scenario.states(flight.snapshots)
    theirs, ours = np.array(list(reflown(scenario.settings, states))), states[1:]
    assert flight.outcome == "orbit"
    np.testing.assert_allclose(ours.position_m, theirs[:, :3], atol=0.5, rtol=0)
    np.testing.assert_allclose(ours.velocity_m_s, theirs[:, 3:6], atol=0.005, rtol=0)
    np.testing.assert_allclose(np.roll(ours.rotor.attitude, -1, axis=1), theirs[:, 6:10], atol=1e-5)
    np.testing.assert_allclose(ours.rotor.spin_rad_s, theirs[:, 10:13], atol=1e-5)
