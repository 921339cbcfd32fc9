"""The state and parameters of a flight to apogee."""

from typing import Annotated

from perilune.missions.rocket.model import records as model
from perilune.sim.records import Array, Record


class OnboardParams(Record):
    """What the air brakes' computer believes."""

    decision_s: float
    radius_m: float  # at the site
    mu_m3_s2: float

    # The filter.
    rail_cos: float  # of the rail's tilt
    altitude_noise_m: float
    acceleration_noise_m_s2: float

    # The brakes.
    lockout_s: float
    brake_time_s: float  # to open fully
    lag_s: float

    # The coast, for the guidance estimate. Drag is deceleration over speed squared, at the site.
    burnout_s: float
    shut_per_m: float
    open_per_m: float
    scale_height_m: float

    # The same more finely, for the predictor.
    coast_kg: float
    area_m2: float
    brake_area_m2: float
    drag: model.DragTable
    air: model.AirTable

    # The observations' scales.
    scale_s: float
    scale_m: float
    scale_m_s: float
    tolerance_m: float


class Params(model.Params):
    goal_altitude_m: float
    goal_spread_m: float
    tolerance: float  # a share of each flight's goal
    onboard: OnboardParams


class Estimate(Record):
    """What the computer keeps between decisions. See `filter.py`."""

    altitude_m: float
    climb_m_s: float
    bias_m_s2: float  # of the accelerometer
    covariance: Annotated[Array, float, 6]  # of those three: the upper triangle, by rows
    brakes: float  # where the commands so far should have brought them


class State(model.State):
    goal_altitude_m: float
    memory: Estimate
