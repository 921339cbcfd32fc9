"""Tiny tasks with known answers. Each isolates one mistake that a learner can make."""

import gymnasium
import numpy as np
from gymnasium import spaces

LARGEST, EARTH_RADIUS_M = float(np.finfo(np.float32).max), 6_371_000


class Probe(gymnasium.Env):
    observation_space = spaces.Box(-1, 1, (1,))
    action_space = spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time, self.sign = 0, self.np_random.choice([-1.0, 1.0])
        return self.observe(), {}

    def observe(self):
        return np.float32([self.sign])

    def step(self, action):
        assert action in self.action_space
        self.time += 1
        reward, terminated = self.pay(action)
        return self.observe(), reward, terminated, False, {}


class SignPays(Probe):
    """One step, worth the observation, whatever is done."""

    def pay(self, action):
        return self.sign, True


class MatchTheSign(Probe):
    action_space = spaces.Discrete(2, start=5)

    def pay(self, action):
        return float((action == 6) == (self.sign > 0)), True


class HitTheTarget(Probe):
    """The best action is 14 ± 1.5, in a box that is not centred on zero."""

    action_space = spaces.Box(10, 20, (1,))

    def pay(self, action):
        return -abs(action[0] - 14 - 1.5 * self.sign), True


class HitTheWholeNumber(Probe):
    """The best action is 2 or 4."""

    action_space = spaces.Box(0, 4, (1,), np.int64)

    def pay(self, action):
        return -abs(action[0] - 3 - self.sign), True


class NoRealBounds(Probe):
    """The best action is ±2, and both spaces reach as far as float32 does."""

    observation_space = action_space = spaces.Box(-LARGEST, LARGEST, (1,))

    def pay(self, action):
        return -abs(action[0] - 2 * self.sign), True


class FarFromZero(MatchTheSign):
    """Float32 has steps of 0.5 here."""

    observation_space = spaces.Box(-LARGEST, LARGEST, (1,), np.float64)

    def observe(self):
        return np.array([EARTH_RADIUS_M + 0.1 * self.sign])


class Endless(Probe):
    """Pays 1 a step. At discount 0.9 the value is 10, whatever the time limit."""

    def observe(self):
        return np.float32([0])

    def pay(self, action):
        return 1.0, False


class PaysLater(Probe):
    """Pays 1 after the start, for ever. Bootstrapping from the next start gives too little."""

    def observe(self):
        return np.float32([self.time > 0])

    def pay(self, action):
        return float(self.time > 1), False


class Patience(Probe):
    """Action 0 takes 1 and ends. Action 1, three times, takes 2."""

    def observe(self):
        return np.float32([self.time / 3])

    def pay(self, action):
        return (1.0, True) if action == 0 else (2.0 * (self.time == 3), self.time == 3)


class Breaks(Endless):
    def pay(self, action):
        self.paid = getattr(self, "paid", 0) + 1
        return np.nan if self.paid > 100 else 1.0, False


for probe in (*Probe.__subclasses__(), FarFromZero, Breaks):
    gymnasium.register(f"{probe.__name__}-v0", probe, max_episode_steps=5, disable_env_checker=True)
