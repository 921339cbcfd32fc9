"""The settings of an ascent to orbit."""

import math
from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from perilune.core.settings import Settings
from perilune.core.tables import Tables
from perilune.missions.rocket.model.settings import (
    AIRLESS,
    PPO_DEFAULTS,
    FlightSettings,
    NotNegative,
    Positive,
)
from perilune.missions.rocket.model.steered import (
    NavigationDispersions,
    SteeredSettings,
    SteeredVehicle,
)


class OrbitVehicle(SteeredVehicle):
    max_dynamic_pressure_pa: Positive | None = None


class OrbitGoal(Settings):
    kind: Literal["orbit"] = "orbit"
    altitude_m: float = Field(ge=1000, le=1e9)
    speed_m_s: Positive | None = None  # horizontal; that of a circle unless given
    vertical_speed_m_s: float = Field(0.0, ge=-1000, le=1000)

    altitude_tolerance_m: float | None = Field(None, ge=0.1, le=1e7)  # 100, or 500 with air
    vertical_speed_tolerance_m_s: float | None = Field(None, ge=0.01, le=1000)  # 2, or 5 with air
    turn_rate_tolerance_deg_s: float = Field(1.0, ge=0.001, le=90)
    plane_tolerance_deg: float = Field(0.1, ge=0.0001, le=90)


class OrbitDispersions(NavigationDispersions):
    goal_altitude_m: NotNegative = 0.0


class OrbitFlight(FlightSettings):
    observation: Literal["full", "basic"] = "full"


class OrbitSettings(SteeredSettings):
    for_pilots: ClassVar = {"flight.observation": "full"}  # a law needs more than the basic seven

    vehicle: OrbitVehicle
    dispersions: OrbitDispersions = OrbitDispersions()
    flight: OrbitFlight = OrbitFlight()
    goal: OrbitGoal

    @model_validator(mode="after")
    def _is_an_orbit(self) -> Self:
        if self.dispersions.goal_altitude_m >= self.goal.altitude_m:
            raise ValueError("dispersions.goal_altitude_m must be less than goal.altitude_m.")
        circle_m_s = math.sqrt(self.planet.mu / (self.planet.radius_m + self.goal.altitude_m))
        if not 0.7 <= (self.goal.speed_m_s or circle_m_s) / circle_m_s <= 1.41:
            raise ValueError(
                f"goal.speed_m_s suits no orbit there; a circle needs {circle_m_s:,.0f}."
            )
        if self.flight.observation == "basic" and not self.flight.planar:
            raise ValueError('flight.observation = "basic" shows only a planar flight.')
        return self

    def idle_settings(self) -> dict[str, str]:
        idle = super().idle_settings()
        if not self.planet.has_air:
            idle["vehicle.max_dynamic_pressure_pa"] = AIRLESS
        if self.flight.planar:
            idle["goal.plane_tolerance_deg"] = "flight.planar is true"
        else:  # the azimuth rolls the rocket on its pad, even where the planet stands still
            idle = {key: why for key, why in idle.items() if not key.endswith(".azimuth_deg")}
        return idle


def learner_defaults(settings: OrbitSettings) -> dict[str, Tables]:
    staged, planet = len(settings.vehicle.stages) > 1, settings.planet
    own = {"steps": 8_000_000, "width": 32 if settings.flight.planar else 64, "noise": 0.35}
    if staged or planet.atmosphere == "us1976":
        own = {"steps": 14_000_000, "width": 64, "noise": 0.25}
    if staged or planet.has_air:
        # With a high discount before it can steer, a rocket learns to tumble and end a bad flight.
        own["first_discount"] = 0.9
    return {"ppo": PPO_DEFAULTS | own | {"discount": 0.998, "final_noise": 0.05}}
