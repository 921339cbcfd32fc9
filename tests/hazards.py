"""An environment that goes wrong on request. Nothing in it is random, so it resumes exactly."""

import os
import signal
import time
from pathlib import Path

import gymnasium
import numpy as np
from gymnasium import spaces

from perilune.runs.trainer import CHECKPOINT_EVERY_S

MISSION = "gym:hazards:Hazard-v0"
ROUND_STEPS, STEPS, FAULT_STEP = 100, 1000, 550
QUICK = {
    "learner": "q-table",
    "steps": STEPS,
    "pictures": False,
    "settings": {"learner.round_steps": ROUND_STEPS, "learner.validations": 1},
}


def quick(**settings):
    """The keywords of a short sweep, with these settings of the environment."""
    own = {f"environment.{name}": value for name, value in settings.items()}
    return QUICK | {"settings": QUICK["settings"] | own}


class Hazard(gymnasium.Env):
    """One step. Action 1 succeeds, and is paid the more the nearer that `knob` is to 3."""

    observation_space = spaces.Discrete(1)
    action_space = spaces.Discrete(2)

    def __init__(self, fault="none", notes="", knob=3.0):
        self.fault, self.notes, self.knob, self.steps = fault, Path(notes), knob, 0

    def reset(self, *, seed=None, options=None):
        return np.int64(0), {}

    def step(self, action):
        self.steps += 1
        if self.steps == FAULT_STEP - 3 * ROUND_STEPS and self.strikes_once():
            time.sleep(CHECKPOINT_EVERY_S)  # so that this round ends with a checkpoint
        if self.steps == FAULT_STEP - ROUND_STEPS and self.strikes_once():
            time.sleep(0.5)  # and so that a Ray node has sent it home
        if self.steps == FAULT_STEP:
            self.strike()
        pay = 100 - (self.knob - 3) ** 2
        return np.int64(0), pay * action, True, False, {"is_success": action == 1}

    def close(self):
        if self.notes.name and self.steps > ROUND_STEPS:  # the one that was trained on
            (self.notes / "steps").write_text(str(self.steps))

    def strikes_once(self):
        return self.fault.endswith("once") and not (self.notes / "pid").exists()

    def strike(self):
        if self.fault == "raises":
            print("Some noise on standard output.")
            raise RuntimeError("the valve stuck")
        if self.fault == "dies":
            os.kill(os.getpid(), signal.SIGKILL)
        if self.strikes_once():
            time.sleep(0.5)
            (self.notes / "next").write_text(str(os.getpid()))
            (self.notes / "next").rename(self.notes / "pid")
            if self.fault == "dies-once":
                os.kill(os.getpid(), signal.SIGKILL)
            time.sleep(600)


gymnasium.register("Hazard-v0", Hazard, max_episode_steps=10)
