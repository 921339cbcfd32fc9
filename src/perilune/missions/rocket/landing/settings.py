"""The settings of a landing."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from perilune.core.settings import Settings
from perilune.core.tables import Tables
from perilune.missions.rocket.model.settings import PPO_DEFAULTS, NotNegative
from perilune.missions.rocket.model.steered import NavigationDispersions, SteeredSettings

Signed = Annotated[float, Field(ge=-1e10, le=1e10)]


class Start(Settings):
    """Relative to the pad."""

    altitude_m: float = Field(ge=1, le=1e7)
    downrange_m: Signed = 0.0
    crossrange_m: Signed = 0.0
    vertical_speed_m_s: Signed = 0.0
    downrange_speed_m_s: Signed = 0.0
    crossrange_speed_m_s: Signed = 0.0
    upright: bool = False  # else it points against its velocity, unless it rises or is still

    @property
    def velocity_m_s(self) -> tuple[float, float, float]:
        return self.vertical_speed_m_s, self.downrange_speed_m_s, self.crossrange_speed_m_s

    @property
    def rises_or_is_still(self) -> bool:
        return self.vertical_speed_m_s > 0 or not any(self.velocity_m_s)


class LandingGoal(Settings):
    kind: Literal["landing"]
    pad_radius_m: float = Field(10.0, ge=0.1, le=1e5)
    touchdown_speed_m_s: float = Field(2.0, ge=0.1, le=100)
    touchdown_tilt_deg: float = Field(10.0, ge=0.1, le=90)


class LandingDispersions(NavigationDispersions):
    start_altitude_m: NotNegative = 0.0
    start_position_m: float = Field(0.0, ge=0, le=1e5)  # on each horizontal axis
    start_speed_m_s: float = Field(0.0, ge=0, le=1000)  # on each axis


class LandingSettings(SteeredSettings):
    dispersions: LandingDispersions = LandingDispersions()
    start: Start
    goal: LandingGoal

    @model_validator(mode="after")
    def _is_a_landing(self) -> Self:
        start = self.start
        if len(self.vehicle.stages) > 1 or not self.vehicle.throttles:
            raise ValueError("a landing needs one stage, with a min_throttle below 1.")
        if self.flight.planar and (start.crossrange_m or start.crossrange_speed_m_s):
            raise ValueError("a start with a crossrange needs flight.planar = false.")
        if math.hypot(start.downrange_m, start.crossrange_m) > self.planet.radius_m:
            raise ValueError("the start lies more than the planet's radius from the pad.")
        if self.dispersions.start_altitude_m >= start.altitude_m:
            raise ValueError("dispersions.start_altitude_m must be less than start.altitude_m.")
        return self

    def idle_settings(self) -> dict[str, str]:
        idle = super().idle_settings()
        start, spreads = self.start, self.dispersions
        if start.rises_or_is_still or not (any(start.velocity_m_s[1:]) or spreads.start_speed_m_s):
            idle["start.upright"] = "a lander that rises, is still or falls straight starts upright"
        if not (spreads.turn_rate_noise_deg_s or spreads.turn_rate_bias_deg_s):
            why = "only an error in its sensed turn rate rolls a lander"
            idle.setdefault("vehicle.thruster_roll_deg_s2", why)
        return idle


def learner_defaults(settings: LandingSettings) -> dict[str, Tables]:
    own = {"steps": 12_000_000, "slots": 128, "minibatch": 1024, "discount": 0.999}
    own |= {"gae_lambda": 0.98, "noise": 0.15, "final_noise": 0.02}
    return {"ppo": PPO_DEFAULTS | own | {"width": 32 if settings.flight.planar else 64}}
