import pytest

from perilune.physics.atmosphere import GEOPOTENTIAL_RADIUS_M, pressure_pa, us_1976

TABLE_PA = {0: 101_325, 11: 22_632.1, 20: 5474.89, 32: 868.019, 47: 110.906, 71: 3.95642}


@pytest.mark.parametrize("geopotential_km", TABLE_PA)
def test_pressure_matches_the_standards_table(geopotential_km):
    height_m = 1000 * geopotential_km
    air = us_1976(GEOPOTENTIAL_RADIUS_M * height_m / (GEOPOTENTIAL_RADIUS_M - height_m))
    assert pressure_pa(air.density_kg_m3, air.sound_m_s) == pytest.approx(
        TABLE_PA[geopotential_km], rel=5e-6
    )


def test_sea_level_matches_the_standards_table():
    assert (us_1976(0.0).density_kg_m3, us_1976(0.0).sound_m_s) == pytest.approx(
        (1.225, 340.294), rel=5e-6
    )


def test_the_standard_goes_on_below_sea_level():
    assert us_1976(-1000.0).density_kg_m3 == pytest.approx(1.3470, rel=1e-4)
