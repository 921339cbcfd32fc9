"""The rocket's settings: a vehicle file."""

import itertools
import math
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from perilune.core.settings import Settings
from perilune.missions.rocket.planets import Planet
from perilune.physics.atmosphere import STANDARD_GRAVITY_M_S2

MAX_STAGES, MAX_DRAG_POINTS = 5, 64
USUAL_GIMBAL_DEG, USUAL_ROLL_DEG_S2 = 5.0, 5.0

Positive = Annotated[float, Field(gt=0, le=1e10)]
NotNegative = Annotated[float, Field(ge=0, le=1e10)]
DragTable = Annotated[
    list[tuple[NotNegative, NotNegative]], Field(min_length=1, max_length=MAX_DRAG_POINTS)
]


class Stage(Settings):
    dry_mass_kg: Positive
    propellant_kg: Positive
    thrust_n: Positive  # in a vacuum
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
        return self.mass_flow_kg_s or self.thrust_n / exhaust_m_s


class Vehicle(Settings):
    length_m: Positive
    diameter_m: Positive
    payload_kg: NotNegative = 0.0
    drag: NotNegative | DragTable = 0.4  # a coefficient, or pairs of Mach number and coefficient
    normal_force_per_rad: float = Field(2.0, ge=0, le=100)
    pressure_centre_m: float = Field(0.0, ge=-1000, le=1000)  # ahead of the centre: unstable
    gimbal_deg: float | None = Field(None, ge=0, le=45)  # 5 unless there are turning thrusters
    thruster_turn_deg_s2: float = Field(0.0, ge=0, le=10_000)  # at lift-off mass, as is the next
    thruster_roll_deg_s2: float | None = Field(None, gt=0, le=10_000)  # as turning, or else 5
    max_dynamic_pressure_pa: Positive | None = None
    stages: list[Stage] = Field(min_length=1, max_length=MAX_STAGES)  # the first to fire first

    @field_validator("drag", mode="before")
    @classmethod
    def _is_a_table(cls, drag: Any) -> Any:
        if isinstance(drag, list) and any(np.shape(row) != (2,) for row in drag):
            raise ValueError("give one number, or pairs such as [[0, 0.3], [1.1, 0.6]].")
        return drag

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.gimbal_deg == 0 and not self.thruster_turn_deg_s2:
            raise ValueError("it cannot steer. Give gimbal_deg or thruster_turn_deg_s2.")
        if self.stages[0].ignition_delay_s:
            raise ValueError(
                "ignition_delay_s belongs to the stage that waits, so not to the first."
            )
        if abs(self.pressure_centre_m) > self.length_m / 2:
            raise ValueError(
                "pressure_centre_m, measured from the middle, lies outside the vehicle."
            )
        if any(a[0] == b[0] for a, b in itertools.pairwise(self.drag_table)):
            raise ValueError("drag gives one Mach number twice.")
        return self

    @property
    def drag_table(self) -> list[tuple[float, float]]:
        return sorted(self.drag) if isinstance(self.drag, list) else [(0.0, self.drag)]


class Launch(Settings):
    latitude_deg: float = Field(0.0, ge=-90, le=90)
    azimuth_deg: float = Field(90.0, ge=-360, le=360)  # of the orbit's plane, clockwise from north


class Goal(Settings):
    kind: Literal["orbit"] = "orbit"
    altitude_m: float = Field(ge=1000, le=1e9)
    speed_m_s: Positive | None = None  # horizontal; that of a circle unless given
    vertical_speed_m_s: float = Field(0.0, ge=-1000, le=1000)


class Dispersions(Settings):
    """Each episode draws these uniformly, up to the given size either way."""

    enabled: bool = True
    thrust_percent: float = Field(2.0, ge=0, le=50)
    dry_mass_percent: float = Field(1.0, ge=0, le=50)
    goal_altitude_m: NotNegative = 0.0
    azimuth_deg: float = Field(0.0, ge=0, le=180)
    misalignment_deg: float = Field(0.0, ge=0, le=5)
    wind_m_s: float = Field(0.0, ge=0, le=200)
    gust_m_s: float = Field(0.0, ge=0, le=100)  # a standard deviation, on each horizontal axis


class Flight(Settings):
    planar: bool = True
    observation: Literal["full", "basic"] = "full"
    # Both follow from the time that the engines need to reach the goal, unless given.
    decision_s: float | None = Field(None, ge=0.01, le=100)
    deadline_s: float | None = Field(None, gt=0, le=100_000)


class MissionSettings(Settings):
    planet: Planet
    vehicle: Vehicle
    launch: Launch = Launch()
    goal: Goal
    dispersions: Dispersions = Dispersions()
    flight: Flight = Flight()

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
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

    def learner_defaults(self, learner: str) -> dict[str, Any]:
        """Rewards and decision periods are scaled to the vehicle, so these suit any."""
        if learner != "ppo":
            return {}
        shared = {"epochs": 2, "learning_rate": 0.006, "discount": 0.998, "final_noise": 0.05}
        shared |= {"return_memory": 20, "validation_episodes": 500}
        if len(self.vehicle.stages) > 1 or self.planet.atmosphere == "us1976":
            return shared | {"steps": 14_000_000, "width": 64, "noise": 0.25}
        return shared | {
            "steps": 8_000_000,
            "width": 32 if self.flight.planar else 64,
            "noise": 0.35,
        }
