"""From a landing's action to its commands. The action tilts the nose, and this turns it there."""

import math

from perilune.missions.rocket.landing.guidance import Sensors
from perilune.missions.rocket.landing.records import OnboardParams
from perilune.missions.rocket.model import controls
from perilune.missions.rocket.model.actuators import Commands
from perilune.missions.rocket.model.controls import Turning
from perilune.missions.rocket.model.dynamics import tilted
from perilune.physics.rigid_body import to_body
from perilune.physics.scalars import TINY, clip
from perilune.physics.vectors import X_AXIS, cross, norm
from perilune.sim.compiling import compiled
from perilune.sim.records import Array

FULL_TILT_RAD = math.pi / 2  # what an action of 1 asks for
# The best flights switch between the throttle's ends, so a small part of the action spans them.
THROTTLE_GAIN = 4.0
TURN_GAIN, RATE_GAIN = 0.6, 1.0  # for each response time
BRAKING = 0.5  # the share of the most angular acceleration that it counts on to stop a turn
MOST_TURN_RAD_S = math.radians(45)


@compiled
def command(told: Sensors, memory: Turning, onboard: OnboardParams, action: Array) -> Commands:
    fix = told.fix
    side = 0.0 if onboard.planar else action[1]
    wanted = to_body(fix.attitude, tilted(action[0] * FULL_TILT_RAD, side * FULL_TILT_RAD))
    axis = cross(X_AXIS, wanted)
    sine = norm(axis)
    angle_rad = math.atan2(sine, wanted.x)
    stoppable_rad_s = math.sqrt(2 * BRAKING * onboard.full_turn_rad_s2 * angle_rad)
    turn_rad_s = min(TURN_GAIN * angle_rad / onboard.response_s, stoppable_rad_s, MOST_TURN_RAD_S)
    turning = (axis * (turn_rad_s / (sine + TINY)) - fix.spin_rad_s) * (
        RATE_GAIN / onboard.response_s
    )
    lowered = (clip(THROTTLE_GAIN * action[len(action) - 1], -1.0, 1.0) - 1) / 2
    return controls.allocate(fix, told.engine, memory, onboard.vehicle, turning, lowered)
