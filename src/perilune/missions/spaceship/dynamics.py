"""The ship's physics: its engine, and its flight among the bodies, in steps of 0.01 s."""

import math

from perilune.missions.spaceship.records import STEP_S, Outcome, Params, State, Steering
from perilune.physics import nbody, rigid_body
from perilune.physics.rigid_body import attitude_of, to_world
from perilune.physics.vectors import X_AXIS, ZERO, Vector, norm, read, unit
from perilune.sim.compiling import compiled
from perilune.sim.records import Array

INERTIA = Vector(0.8, 1.0, 1.0)  # about the nose and across it, where the latter is 1


@compiled
def to_goal(state: State) -> Vector:
    return read(state.goal) - read(state.system.bodies[0].position)


@compiled
def point_nose(state: State, direction: Vector) -> None:
    rigid_body.set_attitude(state.rotor, rigid_body.facing(unit(direction)))


@compiled
def hold_attitude(state: State, params: Params) -> None:
    """A ship that need not turn keeps its x axis on the goal, if it steers by gravity's feel."""
    if params.feels_gravity and params.steering != Steering.NOSE:
        point_nose(state, to_goal(state))


@compiled
def _burn(state: State, params: Params, wanted: Vector) -> Vector:
    """As much of a change in velocity, in ship axes, as the fuel allows, in world axes."""
    size = norm(wanted)
    spent = min(size, params.engine.fuel - state.delta_v)
    if spent <= 1e-12:
        return ZERO
    state.burns += 1
    state.delta_v += spent
    return to_world(attitude_of(state.rotor), wanted * (spent / size))


@compiled
def _run_engine(state: State, params: Params, action: Array, kicking: bool) -> Vector:
    """Returns the acceleration to hold through this step. A kick is given at once instead."""
    engine, in_3d = params.engine, params.dimensions == 3
    if params.steering == Steering.KICKS:
        wanted = read(engine.kicks[int(action[0])]) if kicking else ZERO
    elif params.steering == Steering.THRUST:
        wanted = Vector(action[0], action[1], action[2] if in_3d else 0.0)
        wanted = wanted * (engine.acceleration * STEP_S / max(norm(wanted), 1.0))
    else:
        torque = Vector(action[1], action[2], action[3]) if in_3d else Vector(0.0, 0.0, action[1])
        rigid_body.turn(state.rotor, INERTIA, torque * engine.turn_acceleration_rad_s2, STEP_S)
        wanted = X_AXIS * (max(action[0], 0.0) * engine.acceleration * STEP_S)

    change = _burn(state, params, wanted)
    state.thrust = change * (1 / STEP_S)
    if params.steering != Steering.KICKS:
        return read(state.thrust)
    if change != ZERO:
        ship = state.system.bodies[0]
        ship.velocity = read(ship.velocity) + change
        nbody.update_gravity(state.system)
    return ZERO


@compiled
def _sweep(state: State, params: Params) -> Outcome:
    """Find what the ship met first along the last substep, and stop it there."""
    system, ship = state.system, state.system.bodies[0]
    start, end, goal = read(ship.last_position), read(ship.position), read(state.goal)
    share = nbody.entry_share(start - goal, end - goal, params.goal_radius)
    outcome = Outcome.ARRIVED
    if system.crowded:
        for index in range(1, system.count):
            hit_share = nbody.touch_share(ship, system.bodies[index])
            if hit_share < share:
                share, outcome = hit_share, Outcome.CRASHED
        nbody.merge_touching(system)
    if share == math.inf:
        return Outcome.FLYING
    ship.position = start + (end - start) * share
    return outcome


@compiled
def advance(state: State, params: Params, action: Array, kicking: bool) -> Outcome:
    thrust = _run_engine(state, params, action, kicking)
    state.steps += 1
    left_s, outcome = STEP_S, Outcome.FLYING
    while left_s > 0 and outcome == Outcome.FLYING:
        substep_s = nbody.substep_time(state.system, left_s)
        nbody.substep(state.system, thrust, substep_s)
        left_s, outcome = left_s - substep_s, _sweep(state, params)
    hold_attitude(state, params)
    return outcome
