"""The spaceship's parts, put together."""

import functools
import math

import numpy as np
from gymnasium import spaces

from perilune.missions.spaceship import fields, scene, senses, task
from perilune.missions.spaceship.config import MissionSettings, in_3d, kick_vector
from perilune.missions.spaceship.dynamics import STEP_S, Control, Draw, Outcome, Params, State
from perilune.physics import nbody
from perilune.physics.vectors import Vector
from perilune.sim.mission import Mission, Rules
from perilune.sim.records import Array
from perilune.sim.simulator import Space


def build(settings: MissionSettings) -> Mission:
    params = _params(settings)
    seen, hidden = senses.names(params.view(np.recarray)[0])
    action_space, action_names = _actions(settings)
    return Mission(
        rules=Rules(task.reset, task.step, senses.observe, task.measure),
        state=State,
        params=params,
        observation_space=spaces.Box(-senses.LIMIT, senses.LIMIT, (len(seen),), np.float32),
        critic_only=len(hidden),
        action_space=action_space,
        action_names=action_names,
        outcomes=Outcome,
        success=Outcome.ARRIVED,
        reward_terms=task.Reward,
        metrics=task.Metrics,
        step_s=STEP_S * settings.ship.decision_steps,
        time_limit_steps=None,
        scene=scene.scene,
        path_scene=scene.path_scene,
        columns=task.columns,
        observation_names=tuple(seen),
        sampled=fields.sampled,
        charted_columns=("distance", "delta_v"),
        charted_metric="final_distance",
        step_by_step=functools.partial(_step_by_step, settings),
    )


def _params(settings: MissionSettings) -> Array:
    world, ship, gravity = settings.world, settings.ship, settings.world.gravitational_constant
    packed = Params.pack(
        dimensions=world.dimensions,
        deadline_steps=world.deadline_steps,
        goal=in_3d(settings.goal.position),
        goal_radius=settings.goal.radius,
        control=Control[ship.control.upper()],
        feels_gravity=ship.senses == "gravity",
        decision_steps=ship.decision_steps,
        kick_steps=ship.kick_steps,
        acceleration=ship.acceleration,
        turn_acceleration_rad_s2=ship.turn_acceleration_rad_s2,
        fuel=ship.fuel or math.inf,
        **{f"{term}_weight": weight for term, weight in settings.reward},
    )
    params = packed.view(np.recarray)[0]
    params.kicks[1 : len(ship.kicks) + 1] = [kick_vector(kick) for kick in ship.kicks]
    start = Vector(*in_3d(settings.start.position)), Vector(*in_3d(settings.start.velocity))
    nbody.add_body(params.system, 0.0, 0.0, *start)
    for body in settings.bodies:
        motion = Vector(*in_3d(body.position)), Vector(*in_3d(body.velocity))
        nbody.add_body(params.system, gravity * body.mass, body.radius, *motion)
    if draw := settings.draw:
        packed["drawn"] = True
        packed["draw"] = Draw.pack(
            **draw.model_dump(exclude={"mass", "aim_error_deg"}),
            gm=np.multiply(gravity, draw.mass),
            aim_error_rad=math.radians(draw.aim_error_deg),
        )
    return packed


def _actions(settings: MissionSettings) -> tuple[Space, tuple[str, ...]]:
    ship, axes = settings.ship, "xyz"[: settings.world.dimensions]
    if ship.control == "kicks":
        kicks = (str(kick) if isinstance(kick, list) else f"{kick:+g}" for kick in ship.kicks)
        names = ("coast", *kicks)
        return spaces.Discrete(len(names)), names
    if ship.control == "thrust":
        names = tuple(f"thrust_{axis}" for axis in axes)
    else:
        names = ("throttle", *(f"torque_{axis}" for axis in (axes if len(axes) == 3 else "z")))
    return spaces.Box(-1, 1, (len(names),), np.float32), names


def _step_by_step(settings: MissionSettings, actions: Array) -> tuple[Mission, Array]:
    ship = settings.ship
    held = np.repeat(actions, ship.decision_steps, axis=0)
    if ship.control == "kicks":
        held[np.arange(len(held)) % ship.decision_steps >= ship.kick_steps] = 0
    quick = ship.model_copy(update={"decision_steps": 1})
    return build(settings.model_copy(update={"ship": quick})), held
