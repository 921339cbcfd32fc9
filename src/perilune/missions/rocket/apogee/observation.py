"""What the air brakes observe: only what a clock, a barometer and an accelerometer can give.

The brakes' own opening is left out, since a policy that sees it learns to swing them.
"""

from perilune.missions.rocket.apogee.filter import Sensors
from perilune.missions.rocket.apogee.guidance import drag_per_m, misses
from perilune.missions.rocket.apogee.records import Estimate, OnboardParams, Params, State
from perilune.missions.rocket.model.records import ACCELERATION, POSITION
from perilune.missions.rocket.model.sensors import put
from perilune.missions.rocket.model.vehicle import carried_m_s
from perilune.physics.scalars import clip
from perilune.physics.vectors import cross, dot, norm, read, unit
from perilune.sim.compiling import compiled
from perilune.sim.observation import Observation

FAINT_M_S2 = 1.0  # drag weaker than this is lost in the accelerometer's noise
BURN_LEFT, BELOW_GOAL, ALTITUDE, CLIMB = range(4)  # the places of the inputs that the pilot reads


@compiled
def sense(state: State, params: Params) -> Sensors:
    """The accelerometer's reading is its mean over the last decision."""
    altitude_m, errors = norm(read(state.position_m)) - params.radius_m, state.sensor_errors
    felt_m_s2 = state.felt_m_s / params.onboard.decision_s + errors[ACCELERATION, 0]
    return Sensors(state.time_s, altitude_m + errors[POSITION, 0], felt_m_s2, state.goal_altitude_m)


@compiled
def _put_misses(
    seen: Observation, onboard: OnboardParams, altitude_m: float, climb_m_s: float, goal_m: float
) -> None:
    shut, half, fully, needed = misses(onboard, altitude_m, climb_m_s, goal_m)
    note = "the predicted apogee less the goal: signed ln(1 + tenths of the tolerance)"
    put(seen, "shut_miss", shut, 1.0, note)
    put(seen, "half_miss", half, 1.0, note)
    put(seen, "open_miss", fully, 1.0, note)
    put(seen, "needed", needed, 1.0, "about the steady opening that would reach the goal")


@compiled
def observe_on_board(
    told: Sensors, memory: Estimate, onboard: OnboardParams, seen: Observation
) -> None:
    altitude_m, climb_m_s = memory.altitude_m, memory.climb_m_s
    drag_m_s2 = drag_per_m(onboard, altitude_m, memory.brakes) * climb_m_s**2
    excess = (memory.bias_m_s2 - told.accelerometer_m_s2 - drag_m_s2) / (drag_m_s2 + FAINT_M_S2)
    put(seen, "burn_left", max(onboard.burnout_s - told.time_s, 0.0), onboard.burnout_s, "s")
    put(seen, "below_goal", told.goal_altitude_m - altitude_m, onboard.scale_m, "filtered, m")
    put(seen, "altitude", altitude_m, onboard.scale_m, "filtered, m")
    put(seen, "climb", climb_m_s, onboard.scale_m_s, "filtered, m/s")
    put(seen, "drag", clip(excess, -1.0, 1.0), 1.0, "felt beyond that expected, as a share")
    _put_misses(seen, onboard, altitude_m, climb_m_s, told.goal_altitude_m)


@compiled
def observe(state: State, params: Params, seen: Observation) -> None:
    onboard, position_m = params.onboard, read(state.position_m)
    observe_on_board(sense(state, params), state.memory, onboard, seen)

    seen.for_critic()  # the truth
    speed_m_s = read(state.velocity_m_s) - carried_m_s(state, position_m)
    up, altitude_m = unit(position_m), norm(position_m) - params.radius_m
    _put_misses(seen, onboard, altitude_m, dot(speed_m_s, up), state.goal_altitude_m)
    put(seen, "time", state.time_s, onboard.scale_s, "s")
    put(seen, "brakes", state.brakes, 1.0, "")
    put(seen, "level_speed", norm(cross(speed_m_s, up)), onboard.scale_m_s, "m/s")
    put(seen, "thrust", state.thrust_factor - 1, 1.0, "")
    put(seen, "dry_mass", state.dry_mass_factor - 1, 1.0, "")
    put(seen, "drag", state.drag_excess, 1.0, "")
