"""The classical law for air brakes: predict the apogee, and hold the opening that meets the goal.

It sees what the policy sees, and knows the nominal vehicle's mass, drag table and air.
"""

from perilune.missions.rocket import vehicle
from perilune.missions.rocket.apogee.estimator import gravity_m_s2
from perilune.missions.rocket.apogee.senses import Seen
from perilune.missions.rocket.records import Params
from perilune.sim.compiling import compiled
from perilune.sim.records import Array

SLICES, HALVINGS = 12, 7

_BURN, _BELOW, _ALTITUDE, _CLIMB = map(
    Seen._fields.index, ("burn_left", "below_goal", "altitude", "climb")
)


@compiled
def _apogee_m(params: Params, altitude_m: float, climb_m_s: float, opening: float) -> float:
    """Of a vertical coast, by the midpoint rule in even slices of its speed."""
    last, slice_m_s, slope_s = params.stages[params.stage_count - 1], climb_m_s / SLICES, 0.0
    for index in range(SLICES):
        speed_m_s = climb_m_s - (index + 0.5) * slice_m_s
        middle_m = altitude_m + slope_s * slice_m_s / 2
        density, sound_m_s = vehicle.air_at(params, middle_m)
        drag_m2 = params.area_m2 * vehicle.drag_coefficient(params, speed_m_s / sound_m_s)
        drag_n = density * speed_m_s**2 / 2 * (drag_m2 + opening * params.braking.area_m2)
        slowing_m_s2 = gravity_m_s2(params, middle_m) + drag_n / (last.dry_kg + last.upper_kg)
        slope_s = speed_m_s / slowing_m_s2
        altitude_m += slope_s * slice_m_s
    return altitude_m


@compiled
def predictor(observation: Array, params: Params, action: Array) -> None:
    """Shut while the motor burns. Then the opening is found anew at each decision, by bisection."""
    altitude_m = observation[_ALTITUDE] * params.usual_m
    goal_m = altitude_m + observation[_BELOW] * params.usual_m
    climb_m_s = max(observation[_CLIMB] * params.usual_m_s, 0.0)
    if observation[_BURN] > 0 or _apogee_m(params, altitude_m, climb_m_s, 0.0) <= goal_m:
        action[0] = 0.0
        return
    low, high = 0.0, 1.0
    for _ in range(HALVINGS):
        middle = (low + high) / 2
        too_high = _apogee_m(params, altitude_m, climb_m_s, middle) > goal_m
        low, high = (middle, high) if too_high else (low, middle)
    action[0] = high
