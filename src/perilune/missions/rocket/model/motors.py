"""A stage's figures, from its own keys or from its motor's file."""

from typing import NamedTuple

import numpy as np

from perilune.core.errors import InputError
from perilune.formats.motor import Motor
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
    propellant_kg = stage.propellant_kg or motor.propellant_kg
    if not propellant_kg:
        raise InputError(
            f"{stage.motor} gives no masses. Give the stage its propellant_kg, "
            "and count the empty motor in its dry_mass_kg."
        )
    case_kg = motor.loaded_kg - (motor.propellant_kg or propellant_kg) if motor.loaded_kg else 0.0
    burn_s, impulse_n_s = motor.burn_time_s, motor.total_impulse_n_s
    delivered = impulse_by(motor, np.linspace(0, burn_s, CURVE_POINTS))
    return Propulsion(
        stage.dry_mass_kg + max(case_kg, 0.0),
        propellant_kg,
        impulse_n_s / burn_s,
        propellant_kg / burn_s,
        burn_s,
        delivered / delivered[-1],
    )


def impulse_by(motor: Motor, times_s: Array) -> Array:
    """Exact however many points the curve has, so a short table loses none of a spike."""
    spans_s, thrusts_n = np.diff(motor.times_s), motor.thrusts_n
    sums_n_s = np.append(0, np.cumsum(spans_s * (thrusts_n[:-1] + thrusts_n[1:]) / 2))
    at = np.clip(np.searchsorted(motor.times_s, times_s) - 1, 0, len(spans_s) - 1)
    since_s = times_s - motor.times_s[at]
    rise_n = (thrusts_n[at + 1] - thrusts_n[at]) * since_s / np.fmax(spans_s[at], 1e-300)
    return sums_n_s[at] + since_s * (thrusts_n[at] + rise_n / 2)
