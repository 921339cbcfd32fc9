"""The rocket's parts, put together."""

import numpy as np
from gymnasium import spaces

from perilune.core.mission import Mission, Rules
from perilune.missions.rocket import scene, senses, task
from perilune.missions.rocket.config import MissionSettings
from perilune.missions.rocket.packing import pack
from perilune.missions.rocket.records import State


def build(settings: MissionSettings) -> Mission:
    packed = pack(settings)
    params = packed.view(np.recarray)[0]
    seen, hidden = senses.names(params)
    limit = 1.0 if params.basic_senses else senses.LIMIT
    actions: tuple[str, ...] = ("pitch",) if params.planar else ("pitch", "yaw", "roll")
    actions += ("throttle",) * int(params.throttles)
    charted = ("altitude_m", "horizontal_speed_m_s", "vertical_speed_m_s", "pitch_deg")
    return Mission(
        rules=Rules(task.reset, task.step, senses.observe, task.measure),
        state=State,
        params=packed,
        observation_space=spaces.Box(-limit, limit, (len(seen),), np.float32),
        observation_names=seen,
        drawn=task.drawn,
        critic_only=len(hidden),
        action_space=spaces.Box(-1, 1, (len(actions),), np.float32),
        action_names=actions,
        outcomes=task.Outcome,
        success=task.Outcome.ORBIT,
        reward_terms=task.Reward,
        metrics=task.Metrics,
        step_s=float(params.decision_s),
        time_limit_steps=None,
        scene=scene.scene,
        path_scene=scene.path_scene,
        columns=task.columns,
        charted_columns=charted
        + ("angle_of_attack_deg", "dynamic_pressure_pa") * int(params.has_air),
    )
