"""A rocket motor: its thrust curve, and the figures that follow from it."""

import math
import string
from dataclasses import dataclass

import numpy as np

from perilune.physics.atmosphere import STANDARD_GRAVITY_M_S2
from perilune.sim.records import Array

CLASS_A_N_S = 2.5


@dataclass(frozen=True, eq=False)
class Motor:
    """Thrust is linear between points, from ignition at 0 s to burn-out at the last.

    Times never fall, but one may repeat, which is a step in thrust. Either end may be above 0 N.
    """

    name: str
    times_s: Array
    thrusts_n: Array
    propellant_kg: float | None
    loaded_kg: float | None  # with its case

    @property
    def total_impulse_n_s(self) -> float:
        return float(np.trapezoid(self.thrusts_n, self.times_s))

    @property
    def burn_time_s(self) -> float:
        return float(self.times_s[-1])

    @property
    def peak_thrust_n(self) -> float:
        return float(self.thrusts_n.max())

    @property
    def impulse_class(self) -> str:
        """Class A ends at 2.5 N·s, and each letter doubles the last."""
        doublings = math.ceil(math.log2(self.total_impulse_n_s / CLASS_A_N_S))
        if doublings < 0:
            return f"1/{2 ** min(-doublings, 3)}A"
        return string.ascii_uppercase[doublings : doublings + 1] or "beyond Z"

    @property
    def figures(self) -> dict[str, float]:
        """Those that need a mass are left out if the file gives none."""
        impulse_n_s, propellant_kg = self.total_impulse_n_s, self.propellant_kg
        figures = {
            "total_impulse_n_s": impulse_n_s,
            "burn_time_s": self.burn_time_s,
            "peak_thrust_n": self.peak_thrust_n,
            "mean_thrust_n": impulse_n_s / self.burn_time_s,
            "propellant_kg": propellant_kg,
            "loaded_kg": self.loaded_kg,
            "specific_impulse_s": propellant_kg
            and impulse_n_s / propellant_kg / STANDARD_GRAVITY_M_S2,
        }
        # Twelve digits drop the noise of sums and of changes of unit.
        return {name: float(f"{value:.12g}") for name, value in figures.items() if value}
