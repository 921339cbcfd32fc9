"""Stable-Baselines3's PPO at its defaults: default_ppo.py ID STEPS. Scoring is not timed."""

import json
import sys
import time


def main(name, steps):
    started = time.perf_counter()
    import gymnasium
    import torch
    from stable_baselines3 import PPO
    from stable_baselines3.common.evaluation import evaluate_policy
    from stable_baselines3.common.monitor import Monitor

    torch.set_num_threads(1)  # faster than two, on networks this small
    model = PPO("MlpPolicy", name, seed=0, device="cpu").learn(int(steps))
    seconds = time.perf_counter() - started
    env = Monitor(gymnasium.make(name))
    env.reset(seed=1_000_000)
    print(json.dumps({"seconds": seconds, "score": float(evaluate_policy(model, env, 30)[0])}))


main(*sys.argv[1:])
