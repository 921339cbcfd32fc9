"""Vehicle files as users write them."""

from pathlib import Path


def moon_vehicle(dry_kg=2400, propellant_kg=2400, thrust_n=16_000, isp_s=310, altitude_m=25_000):
    Path("moon.toml").write_text(
        f"""mission = "rocket"

[planet]
name = "moon"

[vehicle]
length_m = 3.8
diameter_m = 4.3
thruster_turn_deg_s2 = 5

[[vehicle.stages]]
dry_mass_kg = {dry_kg}
propellant_kg = {propellant_kg}
thrust_n = {thrust_n}
isp_s = {isp_s}

[goal]
kind = "orbit"
altitude_m = {altitude_m}
"""
    )
    return "moon.toml"


SMALL_MOTOR = "I270 38 250 P 0.21 0.45 Example\n0.05 200\n0.2 400\n1 300\n1.5 0\n"


def braked_rocket(stage='motor = "motor.eng"', motor=SMALL_MOTOR):
    """2 kg, to 1,000 m."""
    Path("motor.eng").write_text(motor)
    Path("drag.csv").write_text("0.1,0.5\n0.4,0.42\n0.6,0.46\n1.1,0.7\n")
    Path("brakes.toml").write_text(
        f"""mission = "rocket"
planet.name = "earth"
goal = {{kind = "apogee", altitude_m = 1000}}

[vehicle]
length_m = 1.4
diameter_m = 0.066
drag = "drag.csv"
air_brake_area_m2 = 0.004

[[vehicle.stages]]
dry_mass_kg = 1.6
{stage}
"""
    )
    return "brakes.toml"


# Changes to `mars-descent`, for a start that needs no turning back.
APPROACH = {
    "start": {
        "altitude_m": 1800,
        "downrange_m": 1200,
        "vertical_speed_m_s": -60,
        "downrange_speed_m_s": -40,
    }
}
