"""An actor and a critic, both updated with Adam from the TD error after every single step.

The classic form learns from that one transition and its one-step error. By default each update
also replays earlier transitions, with errors over several steps, weighted by how likely the
actor still is to take them.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.flatten_util import ravel_pytree

from perilune.learners.base import Figures, Learner, check_limit
from perilune.learners.collector import Adapter
from perilune.learners.config import ActorCriticSettings
from perilune.learners.exploration import as_taken, log_probability, sample_noise
from perilune.learners.network import Network, forward, new_network, relu
from perilune.learners.network_policy import NetworkPolicy
from perilune.learners.optimiser import cosine
from perilune.learners.replay_buffer import ReplayBuffer, Transitions
from perilune.learners.scaling import CLIP, UNBOUNDED, ActionDecoder, Moments, Scaler
from perilune.sim.records import Array
from perilune.sim.simulator import Simulator

ROUND_STEPS = 500  # or to the end of an episode, if the budget counts those
MAX_BUFFER_VALUES = 500_000_000
MAX_LOG_RATIO = 5.0  # keeps an importance ratio finite
NORM_EPSILON = 1e-2  # added to the variance in layer normalisation
ADAM = optax.scale_by_adam()
# Otherwise XLA hands the update's tiny operations from thread to thread, which is slower.
IN_SEQUENCE = {"xla_cpu_scheduler_type": "CPU_SCHEDULER_TYPE_MEMORY_OPTIMIZED"}


class State(NamedTuple):
    weights: Any  # both networks as one vector, since each argument makes a JAX call dearer
    adam: Any
    inputs: Moments
    returns: Moments
    buffer: Array
    added: Array
    running_return: Array


class RoundConstants(NamedTuple):
    """What holds for a whole round."""

    scaler: Scaler  # of centred inputs
    reward_gain: Any
    learning_rate: Any


class ActorCritic(Learner):
    def __init__(self, settings: ActorCriticSettings, simulator: Simulator, seed: int) -> None:
        self.settings, self.simulator, self.seed = settings, simulator, seed
        self.adapter = adapter = Adapter(simulator)
        self.height = Transitions.height(adapter.inputs, adapter.outputs)
        kept = max(settings.replay, settings.batch)
        check_limit("learner.replay × a transition's values", kept * self.height, MAX_BUFFER_VALUES)
        rng = np.random.default_rng(seed)
        actor = new_network(rng, [adapter.seen, *settings.widths, adapter.outputs], 0.01)
        critic = new_network(rng, [adapter.inputs, *settings.widths, 1], 0.1)
        self._first_weights, self._unpack = ravel_pytree((actor, critic))
        step = functools.partial(_update, settings, adapter, self._unpack)
        self._update = jax.jit(step, donate_argnums=0, compiler_options=IN_SEQUENCE)

    def start(self) -> State:
        weights, zero = self._first_weights, np.zeros((), int)
        buffer = np.zeros((self.settings.replay, self.height), self.adapter.dtype)
        inputs, returns = Moments.empty(self.adapter.inputs), Moments.empty(1)
        if self.settings.normalise:  # or else a large offset would wreck the first round's updates
            first = self.adapter.observe().astype(float)
            inputs = inputs._replace(mean=np.where(abs(first) > CLIP, first, 0))
        return State(weights, ADAM.init(weights), inputs, returns, buffer, zero, np.zeros(()))

    def advance(self, state: State, index: int, progress: float) -> tuple[State, int, Figures]:
        settings, adapter = self.settings, self.adapter
        rng = np.random.default_rng([self.seed, index + 1])
        shape = ROUND_STEPS, adapter.outputs, 1
        noise = sample_noise(rng, adapter.discrete, settings.noise, shape)
        shares = rng.random((ROUND_STEPS, settings.batch + 1))
        shares[:, 0] = 0.0  # the newest transition is always in the batch
        rows = state.buffer.astype(adapter.dtype)  # a copy
        buffer = ReplayBuffer(rows, int(state.added), adapter.inputs, adapter.outputs)
        centre = np.zeros(self.height, adapter.dtype)
        parts = Transitions.of(centre, adapter.inputs, adapter.outputs)
        parts.inputs[:] = parts.later_inputs[:] = adapter.critic_scaler(state.inputs).mean[:, 0]
        constants = jax.device_put(self._constants(state, progress))
        train_state = jax.tree.map(jnp.array, (state.weights, state.adam))  # a copy, to be donated

        inputs = adapter.observe()
        outputs = self.policy(state).outputs(inputs[: adapter.seen])
        visited, returns, running_return = [], [], float(state.running_return)
        for time in range(ROUND_STEPS):
            samples = outputs + noise[time]
            buffer.add(inputs[:, 0], outputs[:, 0], samples[:, 0])
            step, inputs = adapter.step(samples)
            reward, ended = step.reward[0], step.terminated[0] or step.truncated[0]
            reached = adapter.features(step.final_observation) if ended else inputs
            discount = 0.0 if step.terminated[0] else settings.discount
            buffer.credit(reward, reached, discount, 0 if ended else settings.return_steps - 1)

            batch = buffer.sample(shares[time])
            batch[-1, : adapter.inputs] = inputs[:, 0]  # the last row asks for the next action
            batch = (batch - centre).astype(np.float32, copy=False)
            train_state, outputs = self._update(train_state, batch, constants)
            outputs = np.asarray(outputs)

            visited.append(inputs.copy())
            returns.append(running_return := settings.discount * running_return + reward)
            running_return *= not ended
            if ended and settings.episodes:
                break

        if settings.normalise:
            state = state._replace(
                inputs=state.inputs.including(np.hstack(visited)),
                returns=state.returns.including(np.array([returns])),
            )
        weights, adam = train_state
        state = state._replace(
            weights=weights,
            adam=adam,
            buffer=buffer.rows,
            added=np.array(buffer.added),
            running_return=np.array(running_return),
        )
        figures = {"weight_rms": float(np.sqrt(np.square(np.asarray(weights)).mean()))}
        return state, len(visited), figures

    def _constants(self, state: State, progress: float) -> RoundConstants:
        first, last = self.settings.learning_rate, self.settings.final_learning_rate
        rate = last + (first - last) * cosine(progress)
        typical = math.sqrt(state.returns.variance.item() + state.returns.mean.item() ** 2)
        scaler = self.adapter.critic_scaler(state.inputs).after_centring()
        return RoundConstants(scaler, np.float32(1 / (typical or 1.0)), np.float32(rate))

    def values(self, state: State, inputs: Array) -> Array:
        """The critic's estimate for each column."""
        constants, critic = self._constants(state, 0.0), self._unpack(state.weights)[1]
        scaled = _value(self.settings, critic, self.adapter.critic_scaler(state.inputs)(inputs))
        return np.asarray(scaled[0] / constants.reward_gain)

    def policy(self, state: State) -> NetworkPolicy:
        both = self.simulator.observation_space, self.simulator.action_space
        actor = self._unpack(state.weights)[0]
        return NetworkPolicy(*both, self.adapter.actor_scaler(state.inputs), actor, "relu")


def normed_relu(columns: Any, xp: Any) -> Any:
    """Layer normalisation first, which keeps a critic steady when it bootstraps from replay."""
    centred = columns - columns.mean(axis=0)
    return relu(centred * jax.lax.rsqrt(jnp.square(centred).mean(axis=0) + NORM_EPSILON), xp)


def _value(settings: ActorCriticSettings, critic: Network, inputs: Any) -> Any:
    return forward(critic, inputs, jnp, normed_relu if settings.normalise else relu)


def _evened(errors: Any) -> Any:
    """Centred, and cut to their mean size: else a few crashes drown out all the other steps."""
    centred = errors - errors.mean() * (len(errors) > 1)
    typical = jnp.abs(centred).mean()
    cut = jnp.clip(centred, -typical, typical)
    return cut / (jnp.sqrt(jnp.square(cut).mean()) + 1e-8)


def _past_bounds(decode: ActionDecoder, outputs: Any) -> Any:
    bounds = decode.encoded(np.array([decode.low, decode.high])).clip(-UNBOUNDED, UNBOUNDED)
    return relu(bounds[:, :1] - outputs, jnp) + relu(outputs - bounds[:, 1:], jnp)


def _update(
    settings: ActorCriticSettings,
    adapter: Adapter,
    unpack: Callable[[Any], tuple[Network, Network]],
    train_state: tuple[Any, Any],
    rows: Any,
    constants: RoundConstants,
) -> tuple[tuple[Any, Any], Any]:
    """One step of Adam. Also returns the updated actor's outputs for the last row's inputs."""
    batch = Transitions.of(rows[:-1].T, adapter.inputs, adapter.outputs)
    inputs, taken = constants.scaler(batch.inputs, jnp), as_taken(batch.samples, adapter.discrete)
    # From the outputs as they were when it acted, whatever weights and scale it has now.
    old_logs, _ = log_probability(batch.outputs, taken, adapter.discrete, settings.noise)

    def loss(networks: tuple[Network, Network]) -> Any:
        actor, critic = networks
        later_value = _value(settings, critic, constants.scaler(batch.later_inputs, jnp))
        target = constants.reward_gain * batch.returns + batch.discounts * later_value
        error = (jax.lax.stop_gradient(target) - _value(settings, critic, inputs))[0]

        outputs = forward(actor, inputs[: adapter.seen], jnp, relu)
        logs, entropy = log_probability(outputs, taken, adapter.discrete, settings.noise)
        ratio = jax.lax.stop_gradient(jnp.exp(jnp.minimum(logs - old_logs, MAX_LOG_RATIO)))
        advantage, most = jax.lax.stop_gradient(error), 1 + settings.clip
        if settings.normalise:
            advantage = _evened(advantage)
        # As in PPO, an action is pushed no further once it has moved `clip` from how it was taken.
        within = jnp.where(advantage > 0, ratio < most, ratio > 1 / most)
        actor_loss = -jnp.minimum(ratio, most) * within * advantage * logs
        if not adapter.discrete:  # past its bounds an action has no gradient to bring it back
            actor_loss += jnp.square(_past_bounds(adapter.decode, outputs)).sum(axis=0)
        critic_loss = jnp.minimum(ratio, 1.0) * jnp.square(error)
        return (actor_loss - settings.entropy * entropy + critic_loss).mean()

    weights, adam = train_state
    gradients = jax.grad(loss)(unpack(weights))
    actor_size = sum(part.size for part in jax.tree.leaves(gradients[0]))
    actor_share = jnp.where(jnp.arange(len(weights)) < actor_size, settings.actor_share, 1.0)
    # Left to itself, XLA fuses the joining into Adam's loop, which then does not vectorise.
    direction, adam = ADAM.update(jax.lax.optimization_barrier(ravel_pytree(gradients)[0]), adam)
    weights -= constants.learning_rate * actor_share * direction
    asked = constants.scaler(rows[-1:, : adapter.inputs].T, jnp)[: adapter.seen]
    return (weights, adam), forward(unpack(weights)[0], asked, jnp, relu)
