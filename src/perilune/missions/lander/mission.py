"""The lander's parts, put together."""

import functools

import numpy as np
from gymnasium import spaces

from perilune.missions.lander import FOLDER, scene, task
from perilune.missions.lander.body import STEP_S, Params, State
from perilune.missions.lander.config import MissionSettings
from perilune.missions.lander.reference import JudgedBox2DLander
from perilune.sim.mission import Mission, Rules


def build(settings: MissionSettings) -> Mission:
    continuous = settings.engines.continuous
    choices = tuple(choice.name.lower() for choice in task.Choice)
    return Mission(
        rules=Rules(task.reset, task.step, task.observe, task.measure),
        state=State,
        params=Params.pack(
            gravity_m_s2=settings.world.gravity_m_s2,
            continuous=continuous,
            windy=settings.wind.enabled,
            wind_n=settings.wind.force_n,
            turbulence_n_m=settings.wind.torque_n_m,
        ),
        observation_space=spaces.Box(task.OBSERVATION_LOW, task.OBSERVATION_HIGH),
        action_space=spaces.Box(-1, 1, (2,), np.float32) if continuous else spaces.Discrete(4),
        action_names=("main", "side") if continuous else choices,
        outcomes=task.Outcome,
        success=task.Outcome.LANDED,
        reward_terms=task.Reward,
        metrics=task.Metrics,
        step_s=STEP_S,
        time_limit_steps=FOLDER.time_limit_steps,
        scene=scene.scene,
        path_scene=scene.path_scene,
        columns=task.columns,
        observation_names=task.OBSERVATION_NAMES,
        sampled=task.sampled,
        charted_columns=("x_m", "y_m", "vy_m_s", "angle_rad"),
        reference=functools.partial(JudgedBox2DLander, settings),
    )
