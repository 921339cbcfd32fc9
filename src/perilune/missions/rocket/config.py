"""The rocket's settings: a vehicle file."""

import itertools
import math
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from perilune.core.input_files import FilePath
from perilune.core.settings import Settings
from perilune.missions.rocket.consistency import check_consistency
from perilune.missions.rocket.planets import Planet
from perilune.physics.atmosphere import STANDARD_GRAVITY_M_S2
from perilune.sim.settings import MissionTables

MAX_STAGES, MAX_DRAG_POINTS = 5, 64
USUAL_GIMBAL_DEG, USUAL_ROLL_DEG_S2 = 5.0, 5.0
BODY_NORMAL_FORCE, FINNED_NORMAL_FORCE = 2.0, 10.0  # for each radian
USUAL_MARGIN_DIAMETERS = 2.0  # of a fin-stable rocket

Positive = Annotated[float, Field(gt=0, le=1e10)]
NotNegative = Annotated[float, Field(ge=0, le=1e10)]
Signed = Annotated[float, Field(ge=-1e10, le=1e10)]
DragTable = Annotated[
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
    drag: NotNegative | DragTable | FilePath = 0.4
    # Unless given, these two are a bare body's or, for an apogee, a fin-stable rocket's.
    normal_force_per_rad: float | None = Field(None, ge=0, le=100)
    pressure_centre_m: float | None = Field(None, ge=-1000, le=1000)  # ahead of the centre
    gimbal_deg: float | None = Field(None, ge=0, le=45)  # 5 unless there are turning thrusters
    thruster_turn_deg_s2: float = Field(0.0, ge=0, le=10_000)  # at lift-off mass, as is the next
    thruster_roll_deg_s2: float | None = Field(None, gt=0, le=10_000)  # as turning, or else 5
    max_dynamic_pressure_pa: Positive | None = None
    air_brake_area_m2: NotNegative = 0.0  # drag coefficient times area, fully open
    air_brake_time_s: float = Field(0.0, ge=0, le=100)  # from shut to open
    air_brake_lockout_s: float = Field(0.0, ge=0, le=1000)  # shut for this long from ignition
    throttle_time_s: float = Field(0.0, ge=0, le=100)  # from nothing to full
    gimbal_rate_deg_s: Positive | None = None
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
    def limits_rates(self) -> bool:
        return bool(self.air_brake_time_s or self.throttle_time_s or self.gimbal_rate_deg_s)


class Launch(Settings):
    """The site. For a landing it is the pad."""

    latitude_deg: float = Field(0.0, ge=-90, le=90)
    azimuth_deg: float = Field(90.0, ge=-360, le=360)  # of downrange, clockwise from north
    elevation_m: float = Field(0.0, ge=-10_000, le=30_000)  # every altitude is above this
    rail_m: float = Field(3.0, ge=0.1, le=100)
    rail_tilt_deg: float = Field(0.0, ge=-45, le=45)  # from the vertical, toward downrange


class Start(Settings):
    """Of a landing, relative to the pad."""

    altitude_m: float = Field(ge=1, le=1e7)
    downrange_m: Signed = 0.0
    crossrange_m: Signed = 0.0
    vertical_speed_m_s: Signed = 0.0
    downrange_speed_m_s: Signed = 0.0
    crossrange_speed_m_s: Signed = 0.0
    upright: bool = False  # else it points against its velocity, unless it rises or is still


class Goal(Settings):
    kind: Literal["orbit", "landing", "apogee"] = "orbit"
    altitude_m: float | None = Field(None, le=1e9)
    speed_m_s: Positive | None = None  # horizontal; that of a circle unless given
    vertical_speed_m_s: float = Field(0.0, ge=-1000, le=1000)
    pad_radius_m: float = Field(10.0, ge=0.1, le=1e5)
    touchdown_speed_m_s: float = Field(2.0, ge=0.1, le=100)
    touchdown_tilt_deg: float = Field(10.0, ge=0.1, le=90)
    tolerance_percent: float = Field(0.5, ge=0.01, le=50)  # of an apogee


class Dispersions(Settings):
    """Each episode draws these uniformly, up to the given size either way.

    Gusts and noises are standard deviations instead, and are drawn at each decision.
    """

    enabled: bool = True
    thrust_percent: float = Field(2.0, ge=0, le=50)
    dry_mass_percent: float = Field(1.0, ge=0, le=50)
    drag_percent: float = Field(0.0, ge=0, le=90)
    goal_altitude_m: NotNegative = 0.0
    azimuth_deg: float = Field(0.0, ge=0, le=180)
    misalignment_deg: float = Field(0.0, ge=0, le=5)
    wind_m_s: float = Field(0.0, ge=0, le=200)
    gust_m_s: float = Field(0.0, ge=0, le=100)  # on each horizontal axis

    start_altitude_m: NotNegative = 0.0
    start_position_m: float = Field(0.0, ge=0, le=1e5)  # on each horizontal axis
    start_speed_m_s: float = Field(0.0, ge=0, le=1000)  # on each axis
    start_tilt_deg: float = Field(0.0, ge=0, le=30)  # of the pad, the rail or a lander

    altitude_noise_m: float = Field(0.0, ge=0, le=1000)
    altitude_bias_m: float = Field(0.0, ge=0, le=1000)
    position_noise_m: float = Field(0.0, ge=0, le=1000)  # on each horizontal axis
    position_bias_m: float = Field(0.0, ge=0, le=1000)
    speed_noise_m_s: float = Field(0.0, ge=0, le=100)
    speed_bias_m_s: float = Field(0.0, ge=0, le=100)
    attitude_noise_deg: float = Field(0.0, ge=0, le=5)
    attitude_bias_deg: float = Field(0.0, ge=0, le=5)
    turn_rate_noise_deg_s: float = Field(0.0, ge=0, le=30)
    turn_rate_bias_deg_s: float = Field(0.0, ge=0, le=30)
    acceleration_noise_m_s2: float = Field(0.0, ge=0, le=100)
    acceleration_bias_m_s2: float = Field(0.0, ge=0, le=100)

    actuator_lag_s: float = Field(0.0, ge=0, le=100)  # around the vehicle's, and never below 0
    actuator_rate_percent: float = Field(0.0, ge=0, le=90)


class Flight(Settings):
    planar: bool = True
    observation: Literal["full", "basic"] = "full"
    # Both follow from the time that the nominal flight needs, unless given.
    decision_s: float | None = Field(None, ge=0.01, le=100)
    deadline_s: float | None = Field(None, gt=0, le=100_000)
    # What the altitude filter expects. It is part of the controller, so no dispersion changes it.
    filter_altitude_noise_m: float = Field(1.0, ge=0.01, le=1000)
    filter_acceleration_noise_m_s2: float = Field(0.3, ge=0.001, le=100)


class MissionSettings(MissionTables):
    for_pilots: ClassVar = {"flight.observation": "full"}  # a law needs more than the basic seven
    for_nominal: ClassVar = {"dispersions.enabled": False}

    planet: Planet
    vehicle: Vehicle
    launch: Launch = Launch()
    start: Start | None = None
    goal: Goal
    dispersions: Dispersions = Dispersions()
    flight: Flight = Flight()

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        check_consistency(self)
        return self

    @property
    def normal_force_per_rad(self) -> float:
        given, finned = self.vehicle.normal_force_per_rad, self.goal.kind == "apogee"
        return (FINNED_NORMAL_FORCE if finned else BODY_NORMAL_FORCE) if given is None else given

    @property
    def pressure_centre_m(self) -> float:
        craft = self.vehicle
        if craft.pressure_centre_m is not None or self.goal.kind != "apogee":
            return craft.pressure_centre_m or 0.0
        return -min(USUAL_MARGIN_DIAMETERS * craft.diameter_m, craft.length_m / 2)

    def suits(self, pilot: str) -> bool:
        return pilot != ("zem-zev" if self.goal.kind == "apogee" else "predictor")

    @property
    def has_optimum(self) -> bool:
        steady = all(stage.motor is None for stage in self.vehicle.stages)
        return steady and self.goal.kind != "apogee"

    def learner_defaults(self, learner: str) -> dict[str, Any]:
        """Rewards and decision periods are scaled to the vehicle, so these suit any."""
        if learner != "ppo":
            return {}
        shared = {"epochs": 2, "learning_rate": 0.006, "discount": 0.998, "final_noise": 0.05}
        shared |= {"return_memory": 20, "validation_episodes": 500}
        width = 32 if self.flight.planar else 64
        if self.goal.kind == "apogee":
            return shared | {"steps": 3_000_000, "discount": 1.0, "noise": 0.5, "final_noise": 0.1}
        if self.goal.kind == "landing":
            shared |= {"slots": 128, "minibatch": 1024, "discount": 0.999, "gae_lambda": 0.98}
            return shared | {
                "steps": 12_000_000,
                "width": width,
                "noise": 0.15,
                "final_noise": 0.02,
            }
        if len(self.vehicle.stages) > 1 or self.planet.atmosphere != "none":
            # Looking far ahead before it can steer, a rocket learns to tumble and end a bad flight.
            shared["first_discount"] = 0.9
        if len(self.vehicle.stages) > 1 or self.planet.atmosphere == "us1976":
            return shared | {"steps": 14_000_000, "width": 64, "noise": 0.25}
        return shared | {"steps": 8_000_000, "width": width, "noise": 0.35}
