"""The spaceship's parts, put together."""

import math
from typing import Any

import numpy as np

from perilune.missions.spaceship import observation, pilot, sampling, scene, task
from perilune.missions.spaceship.records import STEP_S, Outcome, Params, Sampling, State, Steering
from perilune.missions.spaceship.settings import MissionSettings, in_3d, kick_vector
from perilune.physics import nbody
from perilune.physics.vectors import Vector
from perilune.sim.definition import Actions, Definition
from perilune.sim.records import Array, Fields


def pack(settings: MissionSettings) -> Array:
    world, ship, gravity = settings.world, settings.ship, settings.world.gravitational_constant
    packed = Params.pack(
        dimensions=world.dimensions,
        deadline_steps=world.deadline_steps,
        goal=in_3d(settings.goal.position),
        goal_radius=settings.goal.radius,
        steering=Steering[ship.control.upper()],
        choices=1 + len(ship.kicks),
        feels_gravity=ship.senses == "gravity",
        **{f"{term}_weight": weight for term, weight in settings.reward},
    )
    params: Any = Fields(packed[0])
    for name in ("decision_steps", "kick_steps", "acceleration", "turn_acceleration_rad_s2"):
        params.engine[name] = getattr(ship, name)
    params.engine.kicks[1 : params.choices] = [kick_vector(kick) for kick in ship.kicks]
    params.engine.fuel = ship.fuel or math.inf
    params.onboard = params.engine

    start = Vector(*in_3d(settings.start.position)), Vector(*in_3d(settings.start.velocity))
    nbody.add_body(params.system, 0.0, 0.0, *start)
    for body in settings.bodies:
        motion = Vector(*in_3d(body.position)), Vector(*in_3d(body.velocity))
        nbody.add_body(params.system, gravity * body.mass, body.radius, *motion)
    if draw := settings.draw:
        packed["is_sampled"] = True
        packed["sampling"] = Sampling.pack(
            **draw.model_dump(exclude={"mass", "aim_error_deg"}),
            gm=np.multiply(gravity, draw.mass),
            aim_error_rad=math.radians(draw.aim_error_deg),
        )
    return packed


def actions(params: Params) -> Actions:
    axes = "xyz"[: params.dimensions]
    if params.steering == Steering.KICKS:
        kicks = params.onboard.kicks[1 : params.choices, : params.dimensions]
        return ["coast", *(_kick_name(*kick) for kick in kicks.tolist())]
    if params.steering == Steering.THRUST:
        return {f"thrust_{axis}": (-1, 1) for axis in axes}
    torques = (f"torque_{axis}" for axis in (axes if len(axes) == 3 else "z"))
    return dict.fromkeys(("throttle", *torques), (-1, 1))


def _kick_name(x: float, y: float, *z: float) -> str:
    return str([x, y, *z]) if x or any(z) else f"{y:+g}"


def decision_s(params: Params) -> float:
    return STEP_S * params.engine.decision_steps


def step_by_step(params: Array, actions: Array) -> tuple[Array, Array]:
    given, quick = Fields(params[0]), params.copy()
    quick["engine"]["decision_steps"] = 1
    held = np.repeat(actions, given.engine.decision_steps, axis=0)
    if given.steering == Steering.KICKS:
        held[np.arange(len(held)) % given.engine.decision_steps >= given.engine.kick_steps] = 0
    return quick, held


definition = Definition(
    state=State,
    reset=task.reset,
    step=task.step,
    success=Outcome.ARRIVED,
    actions=actions,
    step_s=decision_s,
    reward_terms=task.Reward,
    time_limit_steps=None,
    observe=observation.observe,
    params=Params,
    settings=MissionSettings,
    pack=pack,
    metrics=task.Metrics,
    measure=task.measure,
    columns=task.columns,
    sampled=sampling.sampled,
    charted_columns=("distance", "delta_v"),
    charted_metric="final_distance",
    scene=scene.scene,
    path_scene=scene.path_scene,
    step_by_step=step_by_step,
    pilots={"coast": pilot.coast, "homing": pilot.homing},
)
