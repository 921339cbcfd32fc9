"""A `Mission` from the parts that a goal's folder supplies."""

import functools
from types import ModuleType
from typing import Any

import numpy as np
from gymnasium import spaces

from perilune.missions.rocket import draws
from perilune.missions.rocket.records import Params, State
from perilune.missions.rocket.sensors import LIMIT
from perilune.sim.mission import Mission, Rules
from perilune.sim.records import Array
from perilune.sim.shapes import Scene


def assemble(
    packed: Array,
    task: ModuleType,
    senses: ModuleType,
    scene: ModuleType,
    actions: tuple[str, ...],
    least_action: float = -1.0,
    **rest: Any,
) -> Mission:
    params = packed.view(np.recarray)[0]
    seen, hidden = senses.names(params)
    limit = 1.0 if params.basic_senses else LIMIT
    return Mission(
        rules=Rules(task.reset, task.step, senses.observe, task.measure),
        state=State,
        params=packed,
        observation_space=spaces.Box(-limit, limit, (len(seen),), np.float32),
        observation_names=seen,
        critic_only=len(hidden),
        action_space=spaces.Box(least_action, 1, (len(actions),), np.float32),
        action_names=actions,
        outcomes=task.Outcome,
        reward_terms=task.Reward,
        metrics=task.Metrics,
        step_s=float(params.decision_s),
        time_limit_steps=None,
        scene=scene.scene,
        path_scene=functools.partial(_last_frame, scene.scene),
        columns=task.columns,
        sampled=draws.sampled,
        **rest,
    )


def _last_frame(frame: Any, states: Any, params: Params) -> Scene:
    return frame(states, len(states) - 1, params)
