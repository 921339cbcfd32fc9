"""The actor-critic's update in plain PyTorch, for its speed: torch_actor_critic.py FORM.

It has the same networks, batch, losses and simulator. Its returns span one step, which spares it
some bookkeeping.
"""

import json
import sys
import time

import gymnasium
import torch
from torch import nn

from perilune.learners.config import ActorCriticSettings

settings = ActorCriticSettings(name="actor-critic", steps=1, classic=sys.argv[1] == "classic")


def network(outputs, normed):
    layers, inputs = [], 8
    for width in settings.widths:
        layers += [
            nn.Linear(inputs, width),
            *[nn.LayerNorm(width, elementwise_affine=False)] * normed,
            nn.ReLU(),
        ]
        inputs = width
    return nn.Sequential(*layers, nn.Linear(inputs, outputs))


def loss(actor, critic, batch):
    seen, later, action, old_log, reward, discount = batch.split([8, 8, 1, 1, 1, 1], dim=1)
    with torch.no_grad():
        target = reward + discount * critic(later)
    error, logs = target - critic(seen), actor(seen).log_softmax(dim=1)
    log, advantage = logs.gather(1, action.long()), error.detach()
    if settings.classic:
        return (error**2 - advantage * log).mean()
    ratio, most = (log.detach() - old_log).exp(), 1 + settings.clip
    advantage = advantage - advantage.mean()
    advantage = advantage.clamp(-advantage.abs().mean(), advantage.abs().mean())
    advantage = advantage / (advantage.square().mean().sqrt() + 1e-8)
    within = torch.where(advantage > 0, ratio < most, ratio > 1 / most)
    entropy = -(logs.exp() * logs).sum(dim=1, keepdim=True)
    actor_loss = -ratio.clamp(max=most) * within * advantage * log - settings.entropy * entropy
    return (actor_loss + ratio.clamp(max=1) * error**2).mean()


def steps_per_s(threads, steps=2000):
    torch.set_num_threads(threads)
    actor, critic = network(4, False), network(1, settings.normalise)
    adam = torch.optim.Adam([*actor.parameters(), *critic.parameters()], settings.learning_rate)
    env, buffer = gymnasium.make("perilune/Lander-v0"), torch.zeros(settings.replay, 20)
    seen, started = torch.from_numpy(env.reset(seed=0)[0]), time.perf_counter()
    for step in range(steps):
        with torch.no_grad():
            logs = actor(seen).log_softmax(dim=0)
        action = int(torch.multinomial(logs.exp(), 1))
        later, reward, terminated, truncated, _ = env.step(action)
        later = torch.from_numpy(later)
        rest = [action, logs[action], reward, settings.discount * (not terminated)]
        buffer[step % len(buffer)] = torch.cat([seen, later, torch.tensor(rest)])
        adam.zero_grad()
        loss(
            actor, critic, buffer[torch.randint(min(step + 1, len(buffer)), (settings.batch,))]
        ).backward()
        adam.step()
        seen = torch.from_numpy(env.reset()[0]) if terminated or truncated else later
    return steps / (time.perf_counter() - started)


print(json.dumps({"steps_per_s": max(steps_per_s(threads) for threads in (1, 2))}))
