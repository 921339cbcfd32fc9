"""An ascent's state and parameters."""

from perilune.missions.rocket.model import records as model
from perilune.missions.rocket.model.controls import SteeringParams, Turning
from perilune.sim.records import Record


class OnboardParams(SteeringParams):
    """`scale_m` is the goal's altitude in the file. That of each flight is told in flight."""

    basic: bool  # whether the policy has only the basic observation
    throttles: bool
    goal_climb_m_s: float
    altitude_tolerance_m: float
    climb_tolerance_m_s: float
    max_dynamic_pa: float
    thick_air_m: float


class Params(model.Params):
    goal_altitude_m: float
    goal_spread_m: float
    goal_speed_m_s: float  # 0 for that of a circle
    goal_climb_m_s: float

    altitude_tolerance_m: float
    climb_tolerance_m_s: float
    turn_tolerance_deg_s: float
    plane_tolerance_deg: float
    max_dynamic_pa: float

    onboard: OnboardParams


class GuidanceEstimate(Record):
    """See `guidance.ToGo`."""

    delta_v_m_s: float
    time_s: float
    ahead_m_s: float
    climb_m_s: float
    climb_miss_m: float
    side_m_s: float
    side_miss_m: float


class State(model.State):
    goal_altitude_m: float
    goal_speed_m_s: float
    to_go: GuidanceEstimate
    memory: Turning
