"""A rocket motor: its thrust curve, and the figures that follow from it."""

import math
import string
from dataclasses import dataclass

import numpy as np

from perilune.core.errors import InputError
from perilune.physics.atmosphere import STANDARD_GRAVITY_M_S2
from perilune.sim.records import Array

CLASS_A_N_S = 2.5
MAX_SPECIFIC_IMPULSE_S = 470.0  # hydrogen and oxygen in a vacuum give a little less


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
    def specific_impulse_s(self) -> float | None:
        weight_n = (self.propellant_kg or 0.0) * STANDARD_GRAVITY_M_S2
        return self.total_impulse_n_s / weight_n if weight_n else None

    @property
    def mass_doubt(self) -> str | None:
        """Why the file's propellant is not flown, if it gives any."""
        if (self.specific_impulse_s or 0.0) <= MAX_SPECIFIC_IMPULSE_S:
            return None
        empty_kg = (self.loaded_kg or 0.0) - (self.propellant_kg or 0.0)
        return (
            f"lists {self.propellant_kg:g} kg of propellant, for a specific impulse of "
            f"{self.specific_impulse_s:,.0f} s. That may be a hybrid's fuel alone, and is not "
            "flown. Give the stage its propellant_kg: the fuel and the oxidiser together."
        ) + f" They are added to the file's empty motor of {empty_kg:g} kg." * (empty_kg > 0)

    def flown_masses_kg(self, file: object, given_kg: float | None) -> tuple[float, float]:
        """The empty motor and the propellant, of which a stage may give its own mass."""
        if not given_kg and self.mass_doubt:
            raise InputError(f"{file} {self.mass_doubt}")
        if not (propellant_kg := given_kg or self.propellant_kg):
            raise InputError(
                f"{file} gives no masses. Give the stage its propellant_kg, "
                "and count the empty motor in its dry_mass_kg."
            )
        if not self.loaded_kg:
            return 0.0, propellant_kg
        # A hybrid that is listed without its oxidiser may have been weighed without it.
        if propellant_kg > self.loaded_kg and not self.mass_doubt:
            raise InputError(
                f"propellant_kg is {propellant_kg:g}, which is more than the whole motor weighs: "
                f"{self.loaded_kg:g} kg in {file}."
            )
        return self.loaded_kg - (self.propellant_kg or propellant_kg), propellant_kg

    def impulse_by(self, times_s: Array) -> Array:
        """Exact however many points the curve has, so a short table loses none of a spike."""
        spans_s, thrusts_n = np.diff(self.times_s), self.thrusts_n
        sums_n_s = np.append(0, np.cumsum(spans_s * (thrusts_n[:-1] + thrusts_n[1:]) / 2))
        at = np.clip(np.searchsorted(self.times_s, times_s) - 1, 0, len(spans_s) - 1)
        since_s = times_s - self.times_s[at]
        rise_n = (thrusts_n[at + 1] - thrusts_n[at]) * since_s / np.fmax(spans_s[at], 1e-300)
        return sums_n_s[at] + since_s * (thrusts_n[at] + rise_n / 2)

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
        impulse_n_s = self.total_impulse_n_s
        figures = {
            "total_impulse_n_s": impulse_n_s,
            "burn_time_s": self.burn_time_s,
            "peak_thrust_n": self.peak_thrust_n,
            "mean_thrust_n": impulse_n_s / self.burn_time_s,
            "propellant_kg": self.propellant_kg,
            "loaded_kg": self.loaded_kg,
            "specific_impulse_s": self.specific_impulse_s,
        }
        # Twelve digits drop the noise of sums and of changes of unit.
        return {name: float(f"{value:.12g}") for name, value in figures.items() if value}
