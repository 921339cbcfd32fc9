"""What a lander observes."""

import math

from perilune.missions.rocket.landing.autopilot import MOST_TURN_RAD_S
from perilune.missions.rocket.landing.guidance import (
    Sensors,
    demand_m_s2,
    descent_s,
    estimate,
    gravity_m_s2,
)
from perilune.missions.rocket.landing.records import OnboardParams, Params, State
from perilune.missions.rocket.model import vehicle
from perilune.missions.rocket.model.controls import Turning
from perilune.missions.rocket.model.sensors import (
    nose_of,
    over_ground,
    put,
    sensed_engine,
    sensed_fix,
)
from perilune.physics.rigid_body import to_world
from perilune.physics.scalars import clip, signed_log
from perilune.physics.vectors import cross, norm
from perilune.sim.compiling import compiled
from perilune.sim.observation import Observation

MOST_DEMAND = 2.0  # in full thrusts
DEMAND_DECISIONS = 3  # added to the time to go, so that the law's demands stay finite
FINE_RADII = 0.2  # where the logarithm of a distance from the pad turns linear
# The places of the inputs that the pilot reads. Those of crossrange come `AXIS` after downrange's.
ACCELERATION, TIME_TO_GO, ALTITUDE, CLIMB, PLACE, SPEED, AXIS = 2, 3, 5, 6, 13, 14, 9


@compiled
def sense(state: State, params: Params) -> Sensors:
    fix = over_ground(sensed_fix(state), state, params)
    return Sensors(fix, sensed_engine(state, params, params.onboard.vehicle))


@compiled
def observe(state: State, params: Params, seen: Observation) -> None:
    """The simulator has the time to go already, for the reward."""
    _put_all(sense(state, params), state.to_go_s, params.onboard, seen)


@compiled
def observe_on_board(
    told: Sensors, memory: Turning, onboard: OnboardParams, seen: Observation
) -> None:
    _put_all(told, estimate(told, onboard)[0], onboard, seen)


@compiled
def _slack_s(told: Sensors, onboard: OnboardParams, gravity: float, to_go_s: float) -> float:
    """About how long it can go on sinking before only full thrust would stop it at the ground."""
    speed, stage = told.fix.velocity_m_s, onboard.vehicle.stages[0]
    sink_m_s, full = max(-speed.x, 0.0), vehicle.full_thrust_m_s2(told.engine, onboard.vehicle)
    level_m_s2 = min(math.hypot(speed.y, speed.z) / to_go_s, full / 2)
    net_m_s2 = max(math.sqrt(full**2 - level_m_s2**2) - gravity, full / 20)
    # It lightens as it brakes; a third of the way through the burn is what counts.
    net_m_s2 += full**2 * stage.flow_kg_s / stage.thrust_n * sink_m_s / (3 * net_m_s2)
    stop_m = (sink_m_s**2 - (onboard.touchdown_m_s / 2) ** 2) / (2 * net_m_s2)
    return (told.fix.position_m.x - stop_m) / (sink_m_s + onboard.touchdown_m_s)


@compiled
def _put_all(told: Sensors, to_go_s: float, onboard: OnboardParams, seen: Observation) -> None:
    fix, nose, craft = told.fix, nose_of(told.fix), onboard.vehicle
    place, speed = fix.position_m, fix.velocity_m_s
    period_s, touchdown_m_s = onboard.decision_s, onboard.touchdown_m_s
    gravity, full = gravity_m_s2(fix, onboard), vehicle.full_thrust_m_s2(told.engine, craft)
    surface_m_s2, most_m_s2 = onboard.mu_m3_s2 / onboard.radius_m**2, MOST_DEMAND * full
    spare_s, fine_m = DEMAND_DECISIONS * period_s, touchdown_m_s * period_s
    left_m_s = vehicle.stage_delta_v_m_s(told.engine, craft, 0)
    up = gravity + demand_m_s2(place.x, speed.x, descent_s(place.x, speed.x, to_go_s) + spare_s)
    stop = gravity - speed.x * abs(speed.x) / (2 * max(place.x, 0.0) + fine_m)
    slack = signed_log(_slack_s(told, onboard, gravity, to_go_s + spare_s) / period_s)
    log_speed, of_law = "signed ln(1 + touch-down speeds)", "of the ZEM/ZEV law, in full thrusts"
    put(seen, "time_left", onboard.deadline_s - fix.time_s, onboard.deadline_s, "s")
    put(seen, "delta_v_left", left_m_s, onboard.scale_m_s, "m/s")
    put(seen, "acceleration", full, surface_m_s2, "at full thrust, m/s2")
    put(seen, "time_to_go", to_go_s, onboard.scale_s, "s")
    put(seen, "log_time_to_go", math.log1p(to_go_s / period_s), 1.0, "ln(1 + decisions)")
    put(seen, "altitude", place.x, onboard.scale_m, "m")
    put(seen, "climb", speed.x, onboard.scale_m_s, "m/s")
    note = "signed ln(1 + decisions at the touch-down speed)"
    put(seen, "log_altitude", signed_log(place.x / fine_m), 1.0, note)
    put(seen, "log_climb", signed_log(speed.x / touchdown_m_s), 1.0, log_speed)
    put(seen, "up_demand", clip(up, -most_m_s2, most_m_s2) / full, 1.0, of_law)
    note = "the steady thrust that stops it at the ground, in full thrusts"
    put(seen, "braking", clip(stop, -most_m_s2, most_m_s2) / full, 1.0, note)
    put(
        seen, "log_slack", slack, 1.0, "signed ln(1 + decisions) until it must brake at full thrust"
    )
    put(seen, "nose_up", nose.x, 1.0, "the unit vector's part")

    swing = cross(to_world(fix.attitude, fix.spin_rad_s), nose)
    weight_n = vehicle.mass_kg(told.engine, craft) * surface_m_s2
    load_s_m = fix.dynamic_pa * craft.area_m2 / (weight_n * (norm(fix.air_m_s) + 1.0))
    for place_m, speed_m_s, lean, turn, air_m_s in (
        (place.y, speed.y, nose.y, swing.y, fix.air_m_s.y),
        (place.z, speed.z, nose.z, swing.z, fix.air_m_s.z),
    ):
        demand = demand_m_s2(place_m, speed_m_s, to_go_s + spare_s)
        log_place = signed_log(place_m / (FINE_RADII * onboard.pad_radius_m))
        put(seen, "place", place_m, onboard.scale_m, "m; in 3D [0] is downrange, [1] crossrange")
        put(seen, "speed", speed_m_s, onboard.scale_m_s, "m/s")
        put(seen, "log_place", log_place, 1.0, "signed ln(1 + fifths of the pad's radius)")
        put(seen, "log_speed", signed_log(speed_m_s / touchdown_m_s), 1.0, log_speed)
        put(seen, "mean_demand", -speed_m_s / ((to_go_s + spare_s) * full), 1.0, of_law)
        put(seen, "demand", clip(demand, -most_m_s2, most_m_s2) / full, 1.0, of_law)
        put(seen, "nose", lean, 1.0, "the unit vector's part")
        put(seen, "turn", turn, MOST_TURN_RAD_S, "the nose's rate, 1/s")
        note = "signed ln(1 + weights) of the dynamic pressure on the cross-section"
        put(seen, "air_load", signed_log(air_m_s * load_s_m), 1.0, note)
        if onboard.planar:
            return
