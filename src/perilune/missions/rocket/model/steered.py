"""The settings of a rocket that steers, by a gimbal or thrusters, from a navigation state."""

import math
from typing import Self

from pydantic import Field, model_validator

from perilune.missions.rocket.model import vehicle
from perilune.missions.rocket.model.controls import SteeringParams
from perilune.missions.rocket.model.records import Params
from perilune.missions.rocket.model.settings import Dispersions, Positive, RocketSettings, Vehicle

USUAL_GIMBAL_DEG, USUAL_ROLL_DEG_S2 = 5.0, 5.0


class SteeredVehicle(Vehicle):
    gimbal_deg: float | None = Field(None, ge=0, le=45)  # 5 unless there are turning thrusters
    gimbal_rate_deg_s: Positive | None = None
    thruster_turn_deg_s2: float = Field(0.0, ge=0, le=10_000)  # at the start, as is the next
    thruster_roll_deg_s2: float | None = Field(None, gt=0, le=10_000)  # as turning, or else 5
    throttle_time_s: float = Field(0.0, ge=0, le=100)  # from nothing to full

    @model_validator(mode="after")
    def _can_steer(self) -> Self:
        if not self.gimbal_rad and not self.thruster_turn_deg_s2:
            raise ValueError("it cannot steer. Give gimbal_deg or thruster_turn_deg_s2.")
        return self

    @property
    def gimbal_rad(self) -> float:
        usual_deg = 0.0 if self.thruster_turn_deg_s2 else USUAL_GIMBAL_DEG
        return math.radians(usual_deg if self.gimbal_deg is None else self.gimbal_deg)

    @property
    def throttles(self) -> bool:
        return any(stage.min_throttle < 1 for stage in self.stages)

    @property
    def actuator_rates(self) -> dict[str, float]:
        rates = {}
        if self.throttles and self.throttle_time_s:
            rates["throttle"] = 1 / self.throttle_time_s
        if self.gimbal_rad and self.gimbal_rate_deg_s:
            rates["gimbal_y"] = rates["gimbal_z"] = math.radians(self.gimbal_rate_deg_s)
        return rates


class NavigationDispersions(Dispersions):
    position_noise_m: float = Field(0.0, ge=0, le=1000)  # on each horizontal axis
    position_bias_m: float = Field(0.0, ge=0, le=1000)
    speed_noise_m_s: float = Field(0.0, ge=0, le=100)
    speed_bias_m_s: float = Field(0.0, ge=0, le=100)
    attitude_noise_deg: float = Field(0.0, ge=0, le=5)
    attitude_bias_deg: float = Field(0.0, ge=0, le=5)
    turn_rate_noise_deg_s: float = Field(0.0, ge=0, le=30)
    turn_rate_bias_deg_s: float = Field(0.0, ge=0, le=30)


class SteeredSettings(RocketSettings):
    vehicle: SteeredVehicle

    @property
    def has_optimum(self) -> bool:
        return all(stage.motor is None for stage in self.vehicle.stages)

    def idle_settings(self) -> dict[str, str]:
        craft, idle = self.vehicle, super().idle_settings()
        if self.flight.planar:
            idle["vehicle.thruster_roll_deg_s2"] = "flight.planar is true"
        if not craft.gimbal_rad:
            idle["vehicle.gimbal_rate_deg_s"] = "the vehicle has no gimbal"
        if not craft.throttles:
            idle["vehicle.throttle_time_s"] = "no stage has a min_throttle below 1"
        feels_mach = len(craft.drag_table) != 1 or any(s.sea_level_thrust_n for s in craft.stages)
        if not feels_mach and self.planet.is_changed("sound_m_s"):
            why = "the vehicle has neither a drag table nor a sea_level_thrust_n"
            idle.setdefault("planet.sound_m_s", why)
        return idle


def pack_steering(params: Params, onboard: SteeringParams, craft: SteeredVehicle) -> float:
    """Size the gimbal and the thrusters, and tell the computer of the planet and the vehicle.

    Returns the most angular acceleration at the start.
    """
    sizes, first = params.vehicle, params.vehicle.stages[0]
    inertia = vehicle.inertia_kg_m2(vehicle.start_kg(sizes), first.length_m, sizes.diameter_m)
    roll_deg_s2 = craft.thruster_roll_deg_s2 or craft.thruster_turn_deg_s2 or USUAL_ROLL_DEG_S2
    sizes.gimbal_sin = math.sin(craft.gimbal_rad)
    sizes.turn_torque_n_m = inertia.y * math.radians(craft.thruster_turn_deg_s2)
    sizes.roll_torque_n_m = inertia.x * math.radians(roll_deg_s2)

    onboard.planar, onboard.vehicle = params.planar, sizes
    onboard.radius_m, onboard.mu_m3_s2 = params.radius_m, params.mu_m3_s2
    gimbal_n_m = sizes.gimbal_sin * first.thrust_n * first.length_m / 2
    return (sizes.turn_torque_n_m + gimbal_n_m) / inertia.y
