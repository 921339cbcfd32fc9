"""The classical law for air brakes: predict the apogee, and hold the opening that meets the goal.

It sees what the policy sees, and knows the nominal vehicle's mass, drag table and air.
"""

from perilune.missions.rocket.apogee.filter import gravity_m_s2
from perilune.missions.rocket.apogee.observation import ALTITUDE, BELOW_GOAL, BURN_LEFT, CLIMB
from perilune.missions.rocket.apogee.records import OnboardParams
from perilune.missions.rocket.model import vehicle
from perilune.sim.compiling import compiled
from perilune.sim.records import Array

SLICES, HALVINGS = 12, 7


@compiled
def _apogee_m(onboard: OnboardParams, altitude_m: float, climb_m_s: float, opening: float) -> float:
    """Of a vertical coast, by the midpoint rule in even slices of its speed."""
    slice_m_s, slope_s = climb_m_s / SLICES, 0.0
    for index in range(SLICES):
        speed_m_s = climb_m_s - (index + 0.5) * slice_m_s
        middle_m = altitude_m + slope_s * slice_m_s / 2
        density, sound_m_s = vehicle.air_at(onboard.air, middle_m)
        drag_m2 = onboard.area_m2 * vehicle.drag_coefficient(onboard.drag, speed_m_s / sound_m_s)
        drag_n = density * speed_m_s**2 / 2 * (drag_m2 + opening * onboard.brake_area_m2)
        slowing_m_s2 = gravity_m_s2(onboard, middle_m) + drag_n / onboard.coast_kg
        slope_s = speed_m_s / slowing_m_s2
        altitude_m += slope_s * slice_m_s
    return altitude_m


@compiled
def predictor(observation: Array, onboard: OnboardParams, action: Array) -> None:
    """Shut while the motor burns. Then the opening is found anew at each decision, by bisection."""
    altitude_m = observation[ALTITUDE] * onboard.scale_m
    goal_m = altitude_m + observation[BELOW_GOAL] * onboard.scale_m
    climb_m_s = max(observation[CLIMB] * onboard.scale_m_s, 0.0)
    if observation[BURN_LEFT] > 0 or _apogee_m(onboard, altitude_m, climb_m_s, 0.0) <= goal_m:
        action[0] = 0.0
        return
    low, high = 0.0, 1.0
    for _ in range(HALVINGS):
        middle = (low + high) / 2
        too_high = _apogee_m(onboard, altitude_m, climb_m_s, middle) > goal_m
        low, high = (middle, high) if too_high else (low, middle)
    action[0] = high


@compiled
def coast(observation: Array, onboard: OnboardParams, action: Array) -> None:
    action[0] = 0.0
