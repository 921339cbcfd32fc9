from pathlib import Path

import pytest
from vehicles import braked_rocket

import perilune
from perilune.runs.config import configure
from perilune.runs.flights import record

pytest.importorskip("rocketpy", reason="RocketPy is not installed")
import rocketpy_mirror as mirror

ROOT = Path(__file__).parents[3]
DATA = ROOT.parent / "shared" / "data"


def shut_apogee_m(mission, changes):
    verdict = perilune.evaluate(mission, pilot="coast", episodes=1, nominal=True, settings=changes)
    return verdict.metrics["apogee_m"]


@pytest.mark.parametrize(
    ("mission", "changes"),
    [
        ("air-brakes", {}),
        ("air-brakes", {"planet.rotates": True, "launch.latitude_deg": 33}),
        (ROOT / "examples" / "kestrel.toml", {}),
    ],
)
def test_the_apogee_with_shut_brakes_is_rocketpys(mission, changes):
    theirs = mirror.apogee_m(configure(mission, changes).scenario.settings)
    assert shut_apogee_m(mission, changes) == pytest.approx(theirs, rel=0.005)


@pytest.mark.skipif(not DATA.is_dir(), reason="the real motor and drag files are absent")
def test_a_real_motor_and_drag_table_give_rocketpys_apogee():
    stage = {"dry_mass_kg": 14.426, "motor": str(DATA / "thrust" / "Cesaroni_M1670.eng")}
    craft = {"diameter_m": 0.127, "drag": str(DATA / "drag" / "calisto.csv"), "stages": [stage]}
    changes = {"vehicle": craft, "goal.altitude_m": 3000}
    assert shut_apogee_m(braked_rocket(), changes) == pytest.approx(3113.5, rel=0.005)


def test_it_leaves_a_tilted_rail_and_turns_into_the_wind_as_in_rocketpy():
    rocket = mirror.rocket_of(configure("air-brakes", {}).scenario.settings)
    changes = {
        "vehicle.normal_force_per_rad": float(rocket.total_lift_coeff_der(0.3)),
        "vehicle.pressure_centre_m": float(rocket.cp_position(0.3)),
        "launch.rail_tilt_deg": 5,
        "dispersions": {"thrust_percent": 0, "dry_mass_percent": 0, "drag_percent": 0},
    }
    scenario = configure("air-brakes", changes).scenario
    for flight in record(scenario, scenario.pilot("coast"), 2, 0):
        last, ours = scenario.states(flight.snapshots)[-1], scenario.columns(flight)
        air = mirror.air_of(scenario.settings, float(last.wind_ahead_m_s))
        theirs = mirror.flight_of(scenario.settings, rocket, air)
        assert abs(last.wind_ahead_m_s) > 2
        assert ours["altitude_m"][-1] == pytest.approx(theirs.apogee, rel=0.007)
        assert ours["downrange_m"][-1] == pytest.approx(theirs.apogee_x, abs=40)
        assert last.rail_exit_m_s == pytest.approx(theirs.out_of_rail_velocity, rel=0.02)
