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
