"""Proximal policy optimisation (Schulman et al., 2017), with generalised advantage estimation.

A round flies the policy, works out advantages, and fits the actor and the critic. They share no
weights, so the critic is fitted on a second thread, and has until the next flight's end to finish.
"""

import functools
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from perilune.core.records import Array
from perilune.core.simulator import Simulator
from perilune.learners.collector import Interface, collect
from perilune.learners.config import PPOSettings
from perilune.learners.exploration import as_taken, draw_noise, log_probability
from perilune.learners.network import Layer, Network, forward, new_network, to_numpy
from perilune.learners.optimiser import Trainee, cosine, descend
from perilune.learners.policy import NetworkPolicy
from perilune.learners.scaling import Moments, Scaler

# The inputs' scale is learned in this first share of the budget. Later, when the learning rate has
# fallen, the networks could no longer follow its drift.
SCALING_SHARE, SCALING_SAMPLES = 0.3, 512


class State(NamedTuple):
    actor: Trainee
    critic: Trainee | Future[Trainee]  # predicts returns as scaled by `returns`
    inputs: Moments
    returns: Moments

    def fitted_critic(self) -> Trainee:
        return self.critic.result() if isinstance(self.critic, Future) else self.critic


class Batch(NamedTuple):
    """Each array is (minibatches, rows, minibatch size)."""

    inputs: Any
    taken: Any
    log_probabilities: Any
    advantages: Any
    returns: Any


class PPO:
    def __init__(self, settings: PPOSettings, simulator: Simulator, seed: int) -> None:
        self.settings, self.simulator, self.seed = settings, simulator, seed
        self.interface = Interface(simulator)
        self._critic_thread = ThreadPoolExecutor(1, "perilune-critic")

    def start(self) -> State:
        settings, rng = self.settings, np.random.default_rng(self.seed)
        inputs = self.interface.inputs
        actor = new_network(
            rng,
            [self.interface.seen, *[settings.width] * settings.depth, self.interface.outputs],
            0.01,
        )
        critic = new_network(rng, [inputs, *[settings.critic_width] * settings.depth, 1], 0.01)
        return State(
            Trainee.new(actor), Trainee.new(critic), Moments.empty(inputs), Moments.empty(1)
        )

    def advance(
        self, state: State, index: int, progress: float
    ) -> tuple[State, int, dict[str, float]]:
        settings, rng = self.settings, np.random.default_rng([self.seed, index + 1])
        steps = settings.horizon * settings.slots
        std = settings.noise * (settings.final_noise / settings.noise) ** progress
        pace = cosine(progress)

        noise = draw_noise(
            rng,
            self.interface.discrete,
            std,
            (self.interface.outputs, settings.horizon, settings.slots),
        )
        actor = to_numpy(state.actor.network)
        rollout = collect(self.interface, state.inputs.scaler(self.interface.seen), actor, noise)
        inputs = state.inputs
        if progress < SCALING_SHARE:
            met = rollout.inputs.reshape(len(rollout.inputs), -1)
            inputs = inputs.including(met[:, :: steps // SCALING_SAMPLES | 1])
        scaler, value_scaler = inputs.scaler(), state.returns.scaler()

        critic = state.fitted_critic()
        if rollout.truncated_inputs.size:  # a time limit is not the end of what could be earned
            left = self.values(state._replace(inputs=inputs), rollout.truncated_inputs)
            rollout.rewards[rollout.truncated] += settings.discount * left

        minibatches = max(1, round(steps / settings.minibatch))
        order = rng.permutation(steps)[: steps - steps % minibatches].reshape(minibatches, -1)
        batch, value_error = _prepare(
            *(state.actor.network, critic.network, scaler, value_scaler, rollout[:4], order),
            *(settings.discount, settings.gae_lambda, std, self.interface.discrete),
        )
        returns = state.returns.including(np.asarray(batch.returns)[0])
        if settings.return_memory:  # the scale follows the returns as they close in
            most = settings.return_memory * order.shape[1]
            returns = returns._replace(total=np.minimum(returns.total, most))
            critic = _rescaled(critic, value_scaler, returns.scaler())

        fitting_critic = self._critic_thread.submit(
            _fit_critic,
            critic,
            batch,
            returns.scaler(),
            pace * settings.critic_learning_rate,
            settings.epochs,
        )
        fitted_actor, (divergence, entropy) = _fit_actor(
            *(state.actor, batch, pace * settings.learning_rate, settings.clip),
            *((1 - progress) * settings.entropy, std, self.interface.discrete, settings.epochs),
        )
        figures = {"value_error": float(value_error), "kl": float(divergence)}
        figures |= {"entropy": float(entropy)} if self.interface.discrete else {"noise": std}
        return State(fitted_actor, fitting_critic, inputs, returns), steps, figures

    def values(self, state: State, inputs: Array) -> Array:
        """The critic's estimate for each column."""
        scaled = forward(to_numpy(state.fitted_critic().network), state.inputs.scaler()(inputs))
        return _unscaled(scaled, state.returns.scaler())[0]

    def policy(self, state: State) -> NetworkPolicy:
        both = self.simulator.observation_space, self.simulator.action_space
        return NetworkPolicy(*both, state.inputs.scaler(self.interface.seen), state.actor.network)


def _unscaled(values: Any, scaler: Scaler) -> Any:
    return values / scaler.gain + scaler.mean


def _rescaled(critic: Trainee, old: Scaler, new: Scaler) -> Trainee:
    """The same predictions on a new scale (van Hasselt et al., 2016)."""
    *hidden, last = to_numpy(critic.network)
    last = Layer(
        last.weight * new.gain / old.gain, (_unscaled(last.bias, old) - new.mean) * new.gain
    )
    return critic._replace(network=(*hidden, last))


def advantages(rewards: Any, values: Any, ended: Any, discount: Any, gae_lambda: Any) -> Any:
    """`values` has one more row than the others: the value after the last step."""
    carried = discount * ~ended
    errors = rewards + carried * values[1:] - values[:-1]

    def step_back(later: Any, now: tuple[Any, Any]) -> tuple[Any, Any]:
        advantage = now[0] + gae_lambda * now[1] * later
        return advantage, advantage

    return jax.lax.scan(step_back, jnp.zeros_like(errors[0]), (errors, carried), reverse=True)[1]


@functools.partial(jax.jit, static_argnames="discrete")
def _prepare(
    actor: Network,
    critic: Network,
    scaler: Scaler,
    value_scaler: Scaler,
    rollout: tuple[Any, ...],
    order: Any,
    discount: float,
    gae_lambda: float,
    std: float,
    discrete: bool,
) -> tuple[Batch, Any]:
    """Shuffled minibatches, and the share of the returns' variance that the critic missed."""
    inputs, samples, rewards, ended = rollout
    inputs = scaler(inputs.reshape(len(inputs), -1), jnp)
    values = _unscaled(forward(critic, inputs, jnp), value_scaler).reshape(-1, rewards.shape[1])
    advantage = advantages(rewards, values, ended, discount, gae_lambda).reshape(1, -1)
    returns = advantage + values[:-1].reshape(1, -1)

    inputs = inputs[:, : rewards.size]
    taken = as_taken(samples.reshape(len(samples), -1), discrete)
    logs, _ = log_probability(_act(actor, inputs), taken, discrete, std)
    centred = advantage - advantage.mean()
    spread = jnp.square(centred).mean()
    whole = Batch(inputs, taken, logs[None], centred / (jnp.sqrt(spread) + 1e-8), returns)
    shuffled = Batch(
        *(
            part.at[:, order]
            .get(mode="promise_in_bounds", wrap_negative_indices=False)
            .swapaxes(0, 1)
            for part in whole
        )
    )
    return shuffled, spread / (returns.var() + 1e-12)


def _act(actor: Network, inputs: Any) -> Any:
    return forward(actor, inputs[: actor[0].weight.shape[1]], jnp)


def _fit(
    loss: Callable[[Network, Batch], Any], trainee: Trainee, batch: Batch, rate: float, epochs: int
) -> tuple[Trainee, Any]:
    """Descend on each minibatch in turn, and return what `loss` reported on the last."""

    def step(trainee: Trainee, index: Any) -> tuple[Trainee, Any]:
        minibatch = Batch(
            *(
                jax.lax.dynamic_index_in_dim(part, index, 0, False, allow_negative_indices=False)
                for part in batch
            )
        )
        gradients, report = jax.grad(loss, has_aux=True)(trainee.network, minibatch)
        return descend(trainee, gradients, rate), report

    trainee, reports = jax.lax.scan(step, trainee, np.tile(np.arange(len(batch.inputs)), epochs))
    return trainee, [report[-1] for report in reports]


@functools.partial(jax.jit, static_argnames=("discrete", "epochs"))
def _fit_actor(
    actor: Trainee,
    batch: Batch,
    rate: float,
    clip: float,
    entropy_weight: float,
    std: float,
    discrete: bool,
    epochs: int,
) -> tuple[Trainee, Any]:
    def loss(network: Network, part: Batch) -> tuple[Any, Any]:
        logs, entropy = log_probability(_act(network, part.inputs), part.taken, discrete, std)
        log_ratio = jnp.minimum(logs - part.log_probabilities, 10.0)
        ratio = jnp.exp(log_ratio)
        gain = jnp.minimum(
            ratio * part.advantages, jnp.clip(ratio, 1 - clip, 1 + clip) * part.advantages
        )
        report = (ratio - 1 - log_ratio).mean(), entropy.mean()
        return -gain.mean() - entropy_weight * entropy.mean(), report

    return _fit(loss, actor, batch, rate, epochs)


@functools.partial(jax.jit, static_argnames="epochs")
def _fit_critic(critic: Trainee, batch: Batch, scaler: Scaler, rate: float, epochs: int) -> Trainee:
    def loss(network: Network, part: Batch) -> tuple[Any, Any]:
        targets = (part.returns - scaler.mean) * scaler.gain
        return jnp.square(forward(network, part.inputs, jnp) - targets).mean(), ()

    return _fit(loss, critic, batch, rate, epochs)[0]


LEARNER = PPO
