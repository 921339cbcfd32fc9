"""The lander's settings."""

from typing import ClassVar

from pydantic import Field

from perilune.core.settings import Settings
from perilune.sim.camera import Camera
from perilune.sim.settings import MissionTables


class World(Settings):
    gravity_m_s2: float = Field(-10.0, gt=-12.0, lt=0.0)  # upward, so negative


class Engines(Settings):
    continuous: bool = False  # two throttles, in place of a choice of four


class Wind(Settings):
    enabled: bool = False
    force_n: float = Field(15.0, ge=-1000.0, le=1000.0)  # the peak, sideways
    torque_n_m: float = Field(1.5, ge=-100.0, le=100.0)  # the peak of the turbulence


class MissionSettings(MissionTables):
    gymnasium_options: ClassVar = {
        "continuous": "engines.continuous",
        "gravity": "world.gravity_m_s2",
        "enable_wind": "wind.enabled",
        "wind_power": "wind.force_n",
        "turbulence_power": "wind.torque_n_m",
    }

    world: World = World()
    engines: Engines = Engines()
    wind: Wind = Wind()
    camera: Camera | None = None  # frames, in place of the eight numbers
