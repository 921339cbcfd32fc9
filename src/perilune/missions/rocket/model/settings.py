"""The tables of a vehicle file that every goal has. Each goal's settings extend them."""

import itertools
import math
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from perilune.core.input_files import FilePath
from perilune.core.settings import Settings
from perilune.missions.rocket.model.planets import Planet
from perilune.physics.atmosphere import STANDARD_GRAVITY_M_S2
from perilune.sim.settings import MissionTables

MAX_STAGES, MAX_DRAG_POINTS = 5, 64
AIRLESS = "the planet has no atmosphere"
# Rewards and decision periods are scaled to the vehicle, so these suit any.
PPO_DEFAULTS = {
    "epochs": 2,
    "learning_rate": 0.006,
    "return_memory": 20,
    "validation_episodes": 500,
}

Positive = Annotated[float, Field(gt=0, le=1e10)]
NotNegative = Annotated[float, Field(ge=0, le=1e10)]
DragPairs = Annotated[
    list[tuple[NotNegative, NotNegative]], Field(min_length=1, max_length=MAX_DRAG_POINTS)
]

ENGINE_KEYS = (
    *("thrust_n", "sea_level_thrust_n", "isp_s"),
    *("exhaust_speed_m_s", "mass_flow_kg_s", "min_throttle"),
)


class Stage(Settings):
    dry_mass_kg: Positive  # without a motor whose file gives its masses
    propellant_kg: Positive | None = None
    motor: FilePath | None = None  # a thrust curve, in place of the engine's keys below
    motor_name: str | None = None  # where the file holds several
    thrust_n: Positive | None = None  # in a vacuum
    sea_level_thrust_n: Positive | None = None  # under 101,325 Pa
    # One of these three, in a vacuum.
    isp_s: Positive | None = None
    exhaust_speed_m_s: Positive | None = None
    mass_flow_kg_s: Positive | None = None
    min_throttle: float = Field(1.0, ge=0, le=1)
    ignition_delay_s: float = Field(0.0, ge=0, le=1000)  # after the stage below has burnt out
    length_m: Positive | None = None  # of the vehicle while this stage flies

    @model_validator(mode="after")
    def _has_one_engine(self) -> Self:
        if self.motor is not None:
            if changed := [key for key in ENGINE_KEYS if self.is_changed(key)]:
                raise ValueError(f"a motor's file gives its thrust, so leave out {changed[0]}.")
            return self
        if self.motor_name is not None:
            raise ValueError("motor_name picks from a motor's file, and no motor is given.")
        if self.thrust_n is None or self.propellant_kg is None:
            missing = "thrust_n" if self.thrust_n is None else "propellant_kg"
            raise ValueError(f"{missing} is missing. Give it, or a motor's file as motor.")
        if [self.isp_s, self.exhaust_speed_m_s, self.mass_flow_kg_s].count(None) != 2:
            raise ValueError("give one of isp_s, exhaust_speed_m_s and mass_flow_kg_s.")
        if (self.sea_level_thrust_n or 0) > self.thrust_n:
            raise ValueError(
                "sea_level_thrust_n cannot be more than thrust_n, which is in a vacuum."
            )
        return self

    @property
    def flow_kg_s(self) -> float:
        exhaust_m_s = self.exhaust_speed_m_s or (self.isp_s or 0.0) * STANDARD_GRAVITY_M_S2
        return self.mass_flow_kg_s or (self.thrust_n or 0.0) / exhaust_m_s


class Vehicle(Settings):
    length_m: Positive
    diameter_m: Positive
    payload_kg: NotNegative = 0.0
    # A coefficient, pairs of Mach number and coefficient, or a file of them.
    drag: NotNegative | DragPairs | FilePath = 0.4
    normal_force_per_rad: float = Field(2.0, ge=0, le=100)  # a bare body's
    pressure_centre_m: float | None = Field(None, ge=-1000, le=1000)  # ahead of the centre
    actuator_lag_s: float = Field(0.0, ge=0, le=100)  # the time constant of every actuator
    stages: list[Stage] = Field(min_length=1, max_length=MAX_STAGES)  # the first to fire first

    @field_validator("drag", mode="before")
    @classmethod
    def _is_a_table(cls, drag: Any) -> Any:
        if isinstance(drag, list) and any(np.shape(row) != (2,) for row in drag):
            raise ValueError("give one number, or pairs such as [[0, 0.3], [1.1, 0.6]].")
        return drag

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.stages[0].ignition_delay_s:
            raise ValueError(
                "ignition_delay_s belongs to the stage that waits, so not to the first."
            )
        if abs(self.pressure_centre_m or 0) > self.length_m / 2:
            raise ValueError(
                "pressure_centre_m, measured from the middle, lies outside the vehicle."
            )
        if any(a[0] == b[0] for a, b in itertools.pairwise(self.drag_table)):
            raise ValueError("drag gives one Mach number twice.")
        return self

    @property
    def drag_table(self) -> list[tuple[float, float]]:
        """Empty where a file holds it."""
        if isinstance(self.drag, FilePath):
            return []
        return sorted(self.drag) if isinstance(self.drag, list) else [(0.0, self.drag)]

    @property
    def section_m2(self) -> float:
        return math.pi * self.diameter_m**2 / 4

    @property
    def pressure_lever_m(self) -> float:
        """`pressure_centre_m`, or what stands for it."""
        return self.pressure_centre_m or 0.0

    @property
    def has_drag(self) -> bool:
        return self.drag != 0

    @property
    def actuator_rates(self) -> dict[str, float]:
        """Of those `actuators.Commands` that have a limit, in a second."""
        return {}


class Launch(Settings):
    """The site. For a landing it is the pad."""

    latitude_deg: float = Field(0.0, ge=-90, le=90)
    azimuth_deg: float = Field(90.0, ge=-360, le=360)  # of downrange, clockwise from north
    elevation_m: float = Field(0.0, ge=-10_000, le=30_000)  # every altitude is above this


class Dispersions(Settings):
    """Each episode samples these uniformly, up to the given size either way.

    Gusts and noises are standard deviations instead, and are sampled at each decision.
    """

    enabled: bool = True
    thrust_percent: float = Field(2.0, ge=0, le=50)
    dry_mass_percent: float = Field(1.0, ge=0, le=50)
    drag_percent: float = Field(0.0, ge=0, le=90)
    misalignment_deg: float = Field(0.0, ge=0, le=5)
    azimuth_deg: float = Field(0.0, ge=0, le=180)
    start_tilt_deg: float = Field(0.0, ge=0, le=30)  # of the pad, the rail or a lander
    wind_m_s: float = Field(0.0, ge=0, le=200)
    gust_m_s: float = Field(0.0, ge=0, le=100)  # on each horizontal axis
    actuator_lag_s: float = Field(0.0, ge=0, le=100)  # around the vehicle's, and never below 0
    actuator_rate_percent: float = Field(0.0, ge=0, le=90)

    altitude_noise_m: float = Field(0.0, ge=0, le=1000)
    altitude_bias_m: float = Field(0.0, ge=0, le=1000)
    acceleration_noise_m_s2: float = Field(0.0, ge=0, le=100)
    acceleration_bias_m_s2: float = Field(0.0, ge=0, le=100)

    def size(self, key: str) -> float:
        """0 where they are off, or the goal has no such dispersion."""
        return getattr(self, key, 0.0) if self.enabled else 0.0


class FlightSettings(Settings):
    planar: bool = True
    # Both follow from the time that the nominal flight needs, unless given.
    decision_s: float | None = Field(None, ge=0.01, le=100)
    deadline_s: float | None = Field(None, gt=0, le=100_000)


class RocketSettings(MissionTables):
    for_nominal: ClassVar = {"dispersions.enabled": False}

    planet: Planet
    launch: Launch = Launch()
    vehicle: Vehicle
    dispersions: Dispersions = Dispersions()
    flight: FlightSettings = FlightSettings()

    @model_validator(mode="after")
    def _has_a_site(self) -> Self:
        if self.launch.elevation_m < -self.planet.radius_m / 2:
            raise ValueError("launch.elevation_m lies over halfway down to the planet's centre.")
        return self

    def idle_settings(self) -> dict[str, str]:
        craft, idle = self.vehicle, self.planet.idle_settings()
        if not self.planet.rotates:
            keys = "launch.latitude_deg", "launch.azimuth_deg", "dispersions.azimuth_deg"
            idle |= dict.fromkeys(keys, "planet.rotates is false")
        if not self.planet.has_air:
            keys_in_air = (
                *("vehicle.drag", "vehicle.normal_force_per_rad", "vehicle.pressure_centre_m"),
                *("dispersions.drag_percent", "dispersions.wind_m_s", "dispersions.gust_m_s"),
                *(
                    f"vehicle.stages[{at + 1}].sea_level_thrust_n"
                    for at in range(len(craft.stages))
                ),
            )
            idle |= dict.fromkeys(keys_in_air, AIRLESS)
        if not craft.normal_force_per_rad:
            idle["vehicle.pressure_centre_m"] = "vehicle.normal_force_per_rad is 0"
        if not craft.has_drag:
            idle["dispersions.drag_percent"] = "vehicle.drag is 0"
        if not craft.actuator_rates:
            idle["dispersions.actuator_rate_percent"] = "the vehicle limits no actuator's rate"
        return idle
