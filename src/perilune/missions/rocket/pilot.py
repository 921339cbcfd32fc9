"""The scripted pilots, by name. Each goal's own law is in its folder."""

from perilune.missions.rocket.apogee.pilot import predictor
from perilune.missions.rocket.landing import pilot as landing
from perilune.missions.rocket.orbit import pilot as orbit
from perilune.missions.rocket.records import ORBIT, Params
from perilune.sim.compiling import compiled
from perilune.sim.records import Array

__all__ = ["coast", "predictor", "zem_zev"]


@compiled
def zem_zev(observation: Array, params: Params, action: Array) -> None:
    if params.goal == ORBIT:
        orbit.zem_zev(observation, params, action)
    else:
        landing.zem_zev(observation, params, action)


@compiled
def coast(observation: Array, params: Params, action: Array) -> None:
    """Brakes shut, no steering, and the least throttle."""
    action[:] = 0.0
    if params.throttles:
        action[-1] = -1.0
