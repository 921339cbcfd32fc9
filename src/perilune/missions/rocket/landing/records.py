"""A landing's state and parameters."""

from typing import Annotated

from perilune.missions.rocket.model import records as model
from perilune.missions.rocket.model.controls import SteeringParams, Turning
from perilune.sim.records import Array


class OnboardParams(SteeringParams):
    response_s: float  # of the autopilot
    pad_radius_m: float
    touchdown_m_s: float
    touchdown_tilt_rad: float


class Params(model.Params):
    start: Annotated[Array, float, 6]  # the place, then the velocity: up, downrange and crossrange
    start_spreads: Annotated[Array, float, 6]
    starts_upright: bool

    pad_radius_m: float
    touchdown_m_s: float
    touchdown_tilt_rad: float

    onboard: OnboardParams


class State(model.State):
    # Sampled for the episode.
    start_altitude_m: float
    start_downrange_m: float
    start_crossrange_m: float
    start_vertical_speed_m_s: float
    start_downrange_speed_m_s: float
    start_crossrange_speed_m_s: float

    # The guidance estimate.
    to_go_s: float
    to_go_m_s: float

    memory: Turning
