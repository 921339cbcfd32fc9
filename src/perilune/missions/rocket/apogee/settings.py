"""The settings of a flight to apogee."""

from typing import Literal, Self

from pydantic import Field, model_validator

from perilune.core.settings import Settings
from perilune.core.tables import Tables
from perilune.missions.rocket.model.settings import (
    PPO_DEFAULTS,
    Dispersions,
    FlightSettings,
    Launch,
    NotNegative,
    RocketSettings,
    Vehicle,
)

USUAL_MARGIN_DIAMETERS = 2.0  # of a fin-stable rocket
# Past these, a size is in the wrong unit. A far larger brake makes the integrator diverge.
MAX_LENGTH_DIAMETERS, MAX_BRAKE_SECTIONS = 500, 20


class RailLaunch(Launch):
    rail_m: float = Field(3.0, ge=0.1, le=100)
    rail_tilt_deg: float = Field(0.0, ge=-45, le=45)  # from the vertical, toward downrange


class FinnedVehicle(Vehicle):
    normal_force_per_rad: float = Field(10.0, ge=0, le=100)
    air_brake_area_m2: NotNegative = 0.0  # drag coefficient times area, fully open
    air_brake_time_s: float = Field(0.0, ge=0, le=100)  # from shut to open
    air_brake_lockout_s: float = Field(0.0, ge=0, le=1000)  # shut for this long from ignition

    @property
    def pressure_lever_m(self) -> float:
        usual_m = -min(USUAL_MARGIN_DIAMETERS * self.diameter_m, self.length_m / 2)
        return usual_m if self.pressure_centre_m is None else self.pressure_centre_m

    @property
    def has_drag(self) -> bool:
        return super().has_drag or self.air_brake_area_m2 > 0

    @property
    def actuator_rates(self) -> dict[str, float]:
        limited = self.air_brake_area_m2 and self.air_brake_time_s
        return {"brakes": 1 / self.air_brake_time_s} if limited else {}


class ApogeeGoal(Settings):
    kind: Literal["apogee"]
    altitude_m: float = Field(ge=10, le=1e9)
    tolerance_percent: float = Field(0.5, ge=0.01, le=50)


class ApogeeDispersions(Dispersions):
    goal_altitude_m: NotNegative = 0.0


class ApogeeFlight(FlightSettings):
    # What the altitude filter expects. It is part of the controller, so no dispersion changes it.
    filter_altitude_noise_m: float = Field(1.0, ge=0.01, le=1000)
    filter_acceleration_noise_m_s2: float = Field(0.3, ge=0.001, le=100)


class ApogeeSettings(RocketSettings):
    launch: RailLaunch = RailLaunch()
    vehicle: FinnedVehicle
    dispersions: ApogeeDispersions = ApogeeDispersions()
    flight: ApogeeFlight = ApogeeFlight()
    goal: ApogeeGoal

    @model_validator(mode="after")
    def _is_a_finned_rocket(self) -> Self:
        craft = self.vehicle
        if self.dispersions.goal_altitude_m >= self.goal.altitude_m:
            raise ValueError("dispersions.goal_altitude_m must be less than goal.altitude_m.")
        if not self.planet.has_air:
            raise ValueError("fins and air brakes need a planet with an atmosphere.")
        if not 1 <= (diameters := craft.length_m / craft.diameter_m) <= MAX_LENGTH_DIAMETERS:
            raise ValueError(
                f"vehicle.length_m is {diameters:,.5g} times vehicle.diameter_m, and must be "
                f"1 to {MAX_LENGTH_DIAMETERS} times. Are both in metres?"
            )
        if (sections := craft.air_brake_area_m2 / craft.section_m2) > MAX_BRAKE_SECTIONS:
            raise ValueError(
                f"vehicle.air_brake_area_m2 is {sections:,.1f} times the body's cross-section; "
                f"the limit is {MAX_BRAKE_SECTIONS}. Is it in square metres?"
            )
        if craft.pressure_lever_m >= 0 or not craft.normal_force_per_rad:
            raise ValueError(
                "an apogee needs a fin-stable rocket: vehicle.pressure_centre_m below 0, which is "
                "behind the centre of mass, and vehicle.normal_force_per_rad above 0."
            )
        if any(stage.min_throttle < 1 for stage in craft.stages):
            raise ValueError("only air brakes fly to an apogee: no min_throttle.")
        return self

    def idle_settings(self) -> dict[str, str]:
        idle = super().idle_settings()
        if not self.vehicle.air_brake_area_m2:
            keys = "vehicle.air_brake_time_s", "vehicle.air_brake_lockout_s"
            lags = "vehicle.actuator_lag_s", "dispersions.actuator_lag_s"
            idle |= dict.fromkeys(keys + lags, "vehicle.air_brake_area_m2 is 0")
        return idle


def learner_defaults(settings: ApogeeSettings) -> dict[str, Tables]:
    own = {"steps": 3_000_000, "discount": 1.0, "noise": 0.5, "final_noise": 0.1}
    return {"ppo": PPO_DEFAULTS | own}
