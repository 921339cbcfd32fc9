"""The herding game's settings."""

import math
from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from perilune.core.settings import Settings
from perilune.sim.settings import MissionTables

MAX_ROBOTS, MAX_OBSTACLES = 32, 8
SHARE_NEEDED = 0.7


class ArenaSettings(Settings):
    robots: int = Field(10, ge=1, le=MAX_ROBOTS)
    obstacles: int = Field(4, ge=0, le=MAX_OBSTACLES)
    needed: int | None = Field(None, ge=1)  # home, for a success; 7 in 10 unless given
    deadline_s: float = Field(600, ge=1, le=36_000)

    @model_validator(mode="after")
    def _can_be_won(self) -> Self:
        if self.robots_needed > self.robots:
            raise ValueError(f"needed is {self.needed}, but there are {self.robots} robots.")
        return self

    @property
    def robots_needed(self) -> int:
        return self.needed or math.ceil(round(SHARE_NEEDED * self.robots, 9))


class DroneSettings(Settings):
    speed_m_s: float = Field(3, ge=0.5, le=20)  # across; it must outrun a robot
    acceleration_m_s2: float = Field(3, ge=0.5, le=20)
    climb_m_s: float = Field(1, ge=0.1, le=10)  # up and down
    ceiling_m: float = Field(3, ge=0.5, le=20)
    tap_wait_s: float = Field(0, ge=0, le=600)


class AutopilotSettings(Settings):
    actions: Literal["robots", "waypoint"] = "robots"
    fraction: float = Field(1, gt=0, le=1)  # of the way to a robot that one choice covers
    avoids_poles: bool = True


class NoiseSettings(Settings):
    """Standard deviations, sampled anew for each observation."""

    position_m: float = Field(0, ge=0, le=10)
    velocity_m_s: float = Field(0, ge=0, le=10)
    heading_deg: float = Field(0, ge=0, le=180)


class RewardSettings(Settings):
    home: float = 1.0  # for each robot
    lost: float = -1.0
    pole: float = -1.0  # for each hit
    haste: float = -0.02  # for each second until enough robots are home
    motion: float = 0.2  # for each metre toward the middle of the goal
    # The next three are paid each second.
    clustering: float = 0.0
    place: float = 0.0
    heading: float = 0.0
    clustering_reference_m2: float = Field(0, ge=0)
    heading_factor: Literal["step", "linear"] = "linear"


class MissionSettings(MissionTables):
    for_pilots: ClassVar = {"autopilot.actions": "robots"}

    arena: ArenaSettings = ArenaSettings()
    drone: DroneSettings = DroneSettings()
    autopilot: AutopilotSettings = AutopilotSettings()
    noise: NoiseSettings = NoiseSettings()
    reward: RewardSettings = RewardSettings()

    def idle_settings(self) -> dict[str, str]:
        idle, reward = {}, self.reward
        if self.autopilot.actions == "waypoint":
            idle["autopilot.fraction"] = "a waypoint is flown to all the way"
        else:
            idle["drone.ceiling_m"] = "the drone stays low unless it is given waypoints"
        if not self.arena.obstacles:
            idle |= dict.fromkeys(("autopilot.avoids_poles", "reward.pole"), "there are no poles")
        if not reward.clustering:
            idle["reward.clustering_reference_m2"] = "reward.clustering is 0"
        elif self.arena.robots == 1 and not reward.clustering_reference_m2:
            idle["reward.clustering"] = "there is only one robot"
        if not reward.heading:
            idle["reward.heading_factor"] = "reward.heading is 0"
        return idle
