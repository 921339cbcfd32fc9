"""A stage's figures, from its own keys or from its motor's file."""

from typing import NamedTuple

import numpy as np

from perilune.formats.motor_file import read_motor
from perilune.missions.rocket.model.records import CURVE_POINTS
from perilune.missions.rocket.model.settings import Stage
from perilune.sim.records import Array


class Propulsion(NamedTuple):
    dry_kg: float  # with the empty motor
    propellant_kg: float
    thrust_n: float  # of a motor, these two are means over its burn
    flow_kg_s: float
    curve_s: float = 0.0
    delivered: Array | float = 0.0  # the share of a motor's impulse, at even times


def propulsion(stage: Stage) -> Propulsion:
    if stage.motor is None:
        assert stage.propellant_kg and stage.thrust_n
        return Propulsion(stage.dry_mass_kg, stage.propellant_kg, stage.thrust_n, stage.flow_kg_s)
    motor = read_motor(stage.motor, stage.motor_name)
    case_kg, propellant_kg = motor.flown_masses_kg(stage.motor, stage.propellant_kg)
    burn_s, impulse_n_s = motor.burn_time_s, motor.total_impulse_n_s
    delivered = motor.impulse_by(np.linspace(0, burn_s, CURVE_POINTS))
    return Propulsion(
        stage.dry_mass_kg + case_kg,
        propellant_kg,
        impulse_n_s / burn_s,
        propellant_kg / burn_s,
        burn_s,
        delivered / delivered[-1],
    )
