"""The herding game's parts, put together."""

import functools
import math

import numpy as np
from gymnasium import spaces

from perilune.missions.herding import pilot, scene, senses, task
from perilune.missions.herding.config import MissionSettings
from perilune.missions.herding.records import HALF_SIDE_M, STEP_S, Limits, Params, State, Weights
from perilune.sim.mission import Mission, Rules
from perilune.sim.records import Array
from perilune.sim.simulator import Space


def build(settings: MissionSettings) -> Mission:
    params = _params(settings)
    action_space, action_names = _actions(settings)
    return Mission(
        rules=Rules(task.reset, task.step, senses.observe, task.measure),
        state=State,
        params=params,
        observation_space=senses.space(settings),
        action_space=action_space,
        action_names=action_names,
        outcomes=task.Outcome,
        success=task.Outcome.HERDED,
        reward_terms=task.Reward,
        metrics=task.Metrics,
        step_s=STEP_S,
        time_limit_steps=None,
        scene=scene.scene,
        path_scene=scene.path_scene,
        columns=task.columns,
        observation_names=senses.names(settings.arena.robots),
        sampled=task.sampled,
        charted_columns=("robots_home", "x_m", "y_m"),
        charted_metric="seventh_home_s",
        pilot_params=functools.partial(pilot.brief, params),
    )


def _params(settings: MissionSettings) -> Array:
    arena, autopilot, reward = settings.arena, settings.autopilot, settings.reward
    weights = reward.model_dump(exclude={"heading_factor"})
    return Params.pack(
        robots=arena.robots,
        obstacles=arena.obstacles,
        needed=arena.robots_needed,
        deadline_steps=round(arena.deadline_s / STEP_S),
        limits=Limits.pack(**settings.drone.model_dump()),
        by_waypoint=autopilot.actions == "waypoint",
        fraction=autopilot.fraction,
        avoids_poles=autopilot.avoids_poles,
        position_noise_m=settings.noise.position_m,
        velocity_noise_m_s=settings.noise.velocity_m_s,
        heading_noise_rad=math.radians(settings.noise.heading_deg),
        weights=Weights.pack(**weights, heading_steps=reward.heading_factor == "step"),
    )


def _actions(settings: MissionSettings) -> tuple[Space, tuple[str, ...]]:
    if settings.autopilot.actions == "waypoint":
        low = np.array([-HALF_SIDE_M, -HALF_SIDE_M, 0], np.float32)
        high = np.array([HALF_SIDE_M, HALF_SIDE_M, settings.drone.ceiling_m], np.float32)
        return spaces.Box(low, high), ("x_m", "y_m", "z_m")
    robots = range(settings.arena.robots)
    names = ("nothing_new", *(f"{kind}_{index}" for kind in ("tap", "block") for index in robots))
    return spaces.Discrete(len(names)), names
