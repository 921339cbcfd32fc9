"""A peer's time to a lander policy that scores 200 in Box2D: lander_ppo.py SETUP SEED STARTED.

The peer stops at the first check that passes, and the clock stands still during the checks.
"""

import json
import sys
import time

import gymnasium
import numpy as np
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv, VecNormalize

TARGET, CHECK_EVERY, MOST_STEPS = 200, 32_768, 2_000_000


class Pooled(VecEnv):
    """EnvPool, which resets in the next step, as the same-step environment that SBX expects."""

    def __init__(self, slots, seed):
        import envpool

        self.pool = envpool.make("LunarLander-v3", "gymnasium", num_envs=slots, seed=1000 * seed)
        super().__init__(slots, self.pool.observation_space, self.pool.action_space)

    def reset(self):
        return self.pool.reset()[0]

    def step_async(self, actions):
        self.actions = actions

    def step_wait(self):
        observations, rewards, terminated, truncated, _ = self.pool.step(self.actions)
        infos, ended = [{} for _ in rewards], terminated | truncated
        if len(slots := np.flatnonzero(ended)):
            for slot in slots:
                infos[slot]["terminal_observation"] = observations[slot].copy()
                infos[slot]["TimeLimit.truncated"] = not terminated[slot]
            observations[slots] = self.pool.reset(slots)[0]
        return observations, rewards, ended, infos

    def get_attr(self, attr_name, indices=None):
        return [None] * self.num_envs

    close = set_attr = env_method = env_is_wrapped = None


def zoo(seed):
    """RL Baselines3 Zoo's hyperparams/ppo.yml, for LunarLander."""
    import torch
    from stable_baselines3 import PPO
    from stable_baselines3.common.env_util import make_vec_env

    torch.set_num_threads(1)  # faster than two, on networks this small
    envs = make_vec_env("LunarLander-v3", 16, seed)
    tuned = {"n_steps": 1024, "batch_size": 64, "n_epochs": 4, "gae_lambda": 0.98, "gamma": 0.999}
    return PPO("MlpPolicy", envs, ent_coef=0.01, seed=seed, device="cpu", **tuned)


def sbx(seed):
    import perilune

    perilune.tune_jax()  # the same compilation cache and threading that we have
    from sbx import PPO

    # The best of six settings tried, over the slots, the batch sizes and the learning rate.
    tuned = {"n_steps": 128, "batch_size": 512, "n_epochs": 8, "gae_lambda": 0.98, "gamma": 0.995}
    tuned |= {"learning_rate": 3e-3, "ent_coef": 0.0}
    envs = VecNormalize(Pooled(32, seed), gamma=tuned["gamma"])
    return PPO("MlpPolicy", envs, seed=seed, **tuned)


def mean_return(model, envs):
    observations = envs.reset(seed=1_000_000)[0]
    returns, flying = np.zeros(envs.num_envs), np.ones(envs.num_envs, bool)
    normaliser = model.get_vec_normalize_env()
    while flying.any():
        seen = normaliser.normalize_obs(observations) if normaliser else observations
        actions = model.predict(seen, deterministic=True)[0]
        observations, rewards, terminated, truncated, _ = envs.step(actions)
        returns += rewards * flying
        flying &= ~(terminated | truncated)
    return float(returns.mean())


class StopAtTarget(BaseCallback):
    paused_s, score, checks = 0.0, -np.inf, 0

    def _on_rollout_start(self):
        if self.num_timesteps // CHECK_EVERY > self.checks:
            started, self.checks = time.time(), self.num_timesteps // CHECK_EVERY
            self.score = mean_return(
                self.model, gymnasium.make_vec("perilune:perilune/Lander-v0", 100)
            )
            if self.score >= TARGET - 20:  # worth the slower check
                self.score = mean_return(self.model, gymnasium.make_vec("LunarLander-v3", 40))
            self.paused_s += time.time() - started

    def _on_step(self):
        return self.score < TARGET


if __name__ == "__main__":
    setup, seed, started = sys.argv[1], int(sys.argv[2]), float(sys.argv[3])
    stop = StopAtTarget()
    {"zoo": zoo, "sbx": sbx}[setup](seed).learn(MOST_STEPS, stop)
    seconds = time.time() - started - stop.paused_s
    print(json.dumps({"seconds": seconds, "steps": stop.checks * CHECK_EVERY, "score": stop.score}))
