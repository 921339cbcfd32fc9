"""The rocket's mission, which is that of its goal."""

from perilune.missions.rocket.apogee import mission as apogee
from perilune.missions.rocket.config import MissionSettings
from perilune.missions.rocket.landing import mission as landing
from perilune.missions.rocket.orbit import mission as orbit
from perilune.sim.mission import Mission

BUILDERS = {"orbit": orbit.build, "landing": landing.build, "apogee": apogee.build}


def build(settings: MissionSettings) -> Mission:
    return BUILDERS[settings.goal.kind](settings)
