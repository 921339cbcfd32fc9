"""Gymnasium's own Box2D lander, judged and measured by the same rules as ours."""

import math
from typing import Any, SupportsFloat

import gymnasium
import numpy as np

from perilune.core.errors import import_extra
from perilune.missions.lander.body import STEP_S
from perilune.missions.lander.settings import MissionSettings
from perilune.missions.lander.task import PAD_X_M, Metrics, judge, throttles
from perilune.sim.records import Array
from perilune.sim.simulator import TIME_LIMIT


class JudgedBox2DLander(gymnasium.Wrapper[Array, Any, Array, Any]):
    """Adds `outcome` and `metrics` to the `info` of an episode's last step."""

    def __init__(self, settings: MissionSettings) -> None:
        import_extra("Box2D", "box2d", "Gymnasium's lander")
        tables = settings.model_dump()
        keys = {option: key.split(".") for option, key in settings.gymnasium_options.items()}
        options = {option: tables[table][name] for option, (table, name) in keys.items()}
        options["render_mode"] = (
            "rgb_array" if settings.camera and settings.camera.enabled else None
        )
        super().__init__(gymnasium.make("LunarLander-v3", disable_env_checker=True, **options))
        self.box2d: Any = self.env.unwrapped

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Array, Any]:
        self.steps, self.burn_s, self.touchdown_m_s, self.has_touched = 0, 0.0, 0.0, False
        return self.env.reset(seed=seed, options=options)

    def step(self, action: Any) -> tuple[Array, SupportsFloat, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        hull = self.box2d.lander
        self.steps += 1
        self.burn_s += float(throttles(np.atleast_1d(action), self.box2d.continuous)[0]) * STEP_S
        self.has_touched |= bool(observation[6] or observation[7])
        if not self.has_touched:
            self.touchdown_m_s = math.hypot(*hull.linearVelocity)
        if terminated or truncated:
            offset_m = abs(hull.position.x - PAD_X_M)
            # Ask Box2D what touches: the observation's flags can miss a leg.
            standing = [any(e.contact.touching for e in leg.contacts) for leg in self.box2d.legs]
            outcome = judge(not hull.awake, self.box2d.game_over, all(standing), offset_m)
            metrics = Metrics(self.steps * STEP_S, offset_m, self.touchdown_m_s, self.burn_s)
            name = outcome.name.lower() if terminated else TIME_LIMIT
            info = {"outcome": name, "metrics": metrics._asdict()}
        return observation, reward, terminated, truncated, info
