"""An outside environment with pictures. Its renderer's process imports it from here."""

import os

import gymnasium
import numpy as np


class Fading(gymnasium.Env):
    """Its picture goes from black to white in ten steps. A `fault` strikes half-way."""

    observation_space = gymnasium.spaces.Box(0, 10, (1,))
    action_space = gymnasium.spaces.Discrete(2)
    metadata = {"render_modes": ["rgb_array"], "render_fps": 5}  # noqa: RUF012

    def __init__(self, render_mode=None, fault=None):
        self.render_mode, self.fault = render_mode, fault

    def reset(self, *, seed=None, options=None):
        self.steps = 0
        return np.float32([0]), {}

    def step(self, action):
        self.steps += 1
        return np.float32([self.steps]), 1.0, self.steps == 10, False, {}

    def render(self):
        print("a renderer's chatter")
        match self.fault if self.steps > 4 else None:
            case "raise":
                raise RuntimeError("no OpenGL")
            case "die":
                os._exit(134)  # as an abort does, with no core file
            case "nothing":
                return None
        return np.full((40, 60, 3), 25 * self.steps, np.uint8)


gymnasium.register("Fading-v0", Fading)
