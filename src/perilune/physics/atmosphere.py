"""Air against altitude. The formulas have no branches, so they take arrays and CasADi's symbols."""

from typing import Any, NamedTuple

import numpy as np

STANDARD_GRAVITY_M_S2 = 9.80665
SEA_LEVEL_PA, SEA_LEVEL_K = 101_325.0, 288.15
GAS_J_KG_K, HEAT_RATIO = 8314.32 / 28.9644, 1.4
GEOPOTENTIAL_RADIUS_M = 6_356_766.0
# The US Standard Atmosphere 1976: each layer's geopotential thickness in m, and its lapse in K/m.
# The standard's layers end at 86 km. Above, where drag no longer matters, we hold the temperature.
US_1976_LAYERS = (
    (11_000, -0.0065),
    (9000, 0.0),
    (12_000, 0.001),
    (15_000, 0.0028),
    (4000, 0.0),
    (20_000, -0.0028),
    (13_852, -0.002),
    (10_000_000, 0.0),
)


class Air(NamedTuple):
    log_density: Any  # the natural logarithm of kg/m³, which is nearly linear in altitude
    sound_m_s: Any

    @property
    def density_kg_m3(self) -> Any:
        return np.exp(self.log_density)


def pressure_pa(density_kg_m3: Any, sound_m_s: Any) -> Any:
    return density_kg_m3 * sound_m_s**2 * (1 / HEAT_RATIO)


def us_1976(altitude_m: Any) -> Air:
    height_m = GEOPOTENTIAL_RADIUS_M * altitude_m / (GEOPOTENTIAL_RADIUS_M + altitude_m)
    kelvin, log_pa, base_m = SEA_LEVEL_K, np.log(SEA_LEVEL_PA), 0.0
    for thickness_m, lapse_k_m in US_1976_LAYERS:
        least_m = 0.0 if base_m else -thickness_m  # the first layer goes on below sea level
        inside_m = np.fmin(np.fmax(height_m - base_m, least_m), thickness_m)
        above_k = kelvin + lapse_k_m * inside_m
        per_kelvin_m = np.log(above_k / kelvin) / lapse_k_m if lapse_k_m else inside_m / kelvin
        log_pa = log_pa - STANDARD_GRAVITY_M_S2 / GAS_J_KG_K * per_kelvin_m
        kelvin, base_m = above_k, base_m + thickness_m
    return Air(log_pa - np.log(GAS_J_KG_K * kelvin), np.sqrt(HEAT_RATIO * GAS_J_KG_K * kelvin))


def exponential(
    altitude_m: Any, density_kg_m3: float, scale_height_m: float, sound_m_s: float
) -> Air:
    return Air(np.log(density_kg_m3) - altitude_m / scale_height_m, sound_m_s + 0 * altitude_m)
