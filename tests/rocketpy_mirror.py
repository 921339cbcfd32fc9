"""A rocket that flies to apogee, built again in RocketPy from a vehicle file's settings.

RocketPy reads the `.eng` file itself. Its nose and fins are of usual proportions.
"""

import math
from pathlib import Path

import numpy as np
import rocketpy

from perilune.core.input_files import FilePath
from perilune.formats.drag_file import read_drag


def rocket_of(settings, opening=0.0, thrust_factor=1.0, drag_factor=1.0):
    craft, (stage,) = settings.vehicle, settings.vehicle.stages
    length_m, radius_m = craft.length_m, craft.diameter_m / 2
    _, header, points = rocketpy.Motor.import_eng(str(Path(stage.motor)))
    propellant_kg, loaded_kg = float(header[4]), float(header[5])
    motor = rocketpy.GenericMotor(
        thrust_source=np.multiply(points, (1, thrust_factor)),
        burn_time=points[-1][0],
        chamber_radius=radius_m / 2,
        chamber_height=length_m,
        chamber_position=0,
        propellant_initial_mass=propellant_kg,
        nozzle_radius=radius_m / 4,
        dry_mass=loaded_kg - propellant_kg,
        center_of_dry_mass_position=0,
        nozzle_position=-length_m / 2,
    )
    given = isinstance(craft.drag, FilePath)
    drag = np.transpose(read_drag(craft.drag)) if given else np.array(craft.drag_table)
    drag = np.vstack([drag, (99, drag[-1, 1])])  # RocketPy needs two points
    drag[:, 1] += opening * craft.air_brake_area_m2 / (math.pi * radius_m**2)
    drag[:, 1] *= drag_factor
    drag = rocketpy.Function(drag, interpolation="linear", extrapolation="constant")
    across = stage.dry_mass_kg * (length_m**2 / 12 + radius_m**2 / 4)
    inertia = across, across, stage.dry_mass_kg * radius_m**2 / 2
    rocket = rocketpy.Rocket(radius_m, stage.dry_mass_kg, inertia, drag, drag, 0)
    rocket.add_motor(motor, 0)
    rocket.add_nose(6 * radius_m, "ogive", length_m / 2)
    chord_m = 3 * radius_m
    rocket.add_trapezoidal_fins(4, chord_m, chord_m / 2, 2 * radius_m, chord_m - length_m / 2)
    return rocket


def air_of(settings, wind_m_s=0.0):
    """The standard atmosphere, with a steady wind toward the east, which is downrange."""
    launch = settings.launch
    air = rocketpy.Environment(latitude=launch.latitude_deg, elevation=launch.elevation_m)
    if wind_m_s:
        air.set_atmospheric_model("custom_atmosphere", wind_u=wind_m_s, wind_v=0)
    return air


def flight_of(settings, rocket, air):
    # Without rail buttons, RocketPy lets go when the nozzle reaches the rail's end.
    launch = settings.launch
    return rocketpy.Flight(
        rocket,
        air,
        rail_length=launch.rail_m,
        inclination=90 - launch.rail_tilt_deg,
        heading=90,
        terminate_on_apogee=True,
    )


def apogee_m(settings, opening=0.0):
    flight = flight_of(settings, rocket_of(settings, opening), air_of(settings))
    return flight.apogee - settings.launch.elevation_m
