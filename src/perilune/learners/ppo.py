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

from perilune.learners.base import Figures, Learner
from perilune.learners.collector import Adapter, Rollout, collect
from perilune.learners.config import PPOSettings
from perilune.learners.device_collector import collect_on_device
from perilune.learners.exploration import as_taken, draw_noise, log_probability
from perilune.learners.network import Layer, Network, to_numpy
from perilune.learners.network_policy import NetworkPolicy, SetPolicy
from perilune.learners.optimiser import TrainState, cosine, descend
from perilune.learners.policy import Policy
from perilune.learners.scaling import Moments, Scaler
from perilune.learners.set_network import Architecture
from perilune.sim.records import Array
from perilune.sim.sets import SetBox
from perilune.sim.simulator import Simulator

SCALING_SAMPLES = 512  # from each round, for the inputs' scale
PART_COLUMNS = 20_000  # of a large round, evaluated at a time
DEVICE_SLOTS = 1024  # with fewer, NumPy acts sooner than a GPU can answer


class State(NamedTuple):
    actor: TrainState
    critic: TrainState | Future[TrainState]  # predicts returns as scaled by `returns`
    inputs: Moments
    returns: Moments

    def fitted_critic(self) -> TrainState:
        return self.critic.result() if isinstance(self.critic, Future) else self.critic


class Batch(NamedTuple):
    """Each array is (minibatches, rows, minibatch size)."""

    inputs: Any
    taken: Any
    log_probabilities: Any
    advantages: Any
    returns: Any


class Schedule(NamedTuple):
    """The settings as they stand in one round."""

    discount: float
    gae_lambda: float
    clip: float
    noise: float
    entropy: float
    actor_rate: float
    critic_rate: float

    @classmethod
    def at(cls, progress: float, settings: PPOSettings) -> "Schedule":
        return cls(
            settings.discount_at(progress),
            settings.gae_lambda,
            settings.clip,
            noise=settings.noise * (settings.final_noise / settings.noise) ** progress,
            entropy=(1 - progress) * settings.entropy,
            actor_rate=cosine(progress) * settings.learning_rate,
            critic_rate=cosine(progress) * settings.critic_learning_rate,
        )


class PPO(Learner):
    def __init__(self, settings: PPOSettings, simulator: Simulator, seed: int) -> None:
        self.settings, self.simulator, self.seed = settings, simulator, seed
        self.adapter = Adapter(simulator, settings.decision_steps, settings.action_between)
        self._critic_thread = ThreadPoolExecutor(1, "perilune-critic")
        self._device = jax.device_put(np.zeros(())).device  # the default, here and now
        self.acts_on_device = self._device.platform != "cpu" and settings.slots >= DEVICE_SLOTS

    def start(self) -> State:
        settings, sizes, rng = self.settings, self.adapter, np.random.default_rng(self.seed)
        actor_sizes = [sizes.seen, *[settings.width] * settings.depth, sizes.outputs]
        critic_sizes = [sizes.inputs, *[settings.critic_width] * settings.depth, 1]
        actor = TrainState.new(sizes.architecture.new(rng, actor_sizes, 0.01))
        critic = TrainState.new(sizes.architecture.without_choices.new(rng, critic_sizes, 0.01))
        space = self.simulator.observation_space
        inputs = Moments.of_box(space) if isinstance(space, SetBox) else Moments.empty(sizes.inputs)
        return State(actor, critic, inputs, Moments.empty(1))

    def advance(self, state: State, index: int, progress: float) -> tuple[State, int, Figures]:
        settings, sizes, schedule = (
            self.settings,
            self.adapter,
            Schedule.at(progress, self.settings),
        )
        rng = np.random.default_rng([self.seed, index + 1])
        steps, form = settings.horizon * settings.slots, sizes.architecture

        rollout, order = self._fly(state, rng, schedule.noise)
        if progress < settings.scaling_share and not form.members:  # members share one scale
            met = rollout.inputs.reshape(sizes.inputs, -1)[:, :: steps // SCALING_SAMPLES | 1]
            state = state._replace(inputs=state.inputs.including(np.asarray(met)))
        if rollout.truncated_inputs.size:  # a time limit is not the end of what could be earned
            left = self.values(state, rollout.truncated_inputs)
            rollout.rewards[rollout.truncated] += schedule.discount * left

        order = order[: steps - steps % settings.minibatches].reshape(settings.minibatches, -1)
        critic, scalers = state.fitted_critic(), (state.inputs.scaler(), state.returns.scaler())
        networks = state.actor.network, critic.network
        batch, value_error = _prepare(
            *networks, *scalers, rollout[:4], order, schedule, form, sizes.discrete
        )
        returns = state.returns.including(np.asarray(batch.returns)[0])
        if settings.return_memory:  # the scale follows the returns as they close in
            most = settings.return_memory * order.shape[1]
            returns = returns._replace(total=np.minimum(returns.total, most))
            critic = _rescaled(critic, state.returns.scaler(), returns.scaler())

        fitting_critic = self._critic_thread.submit(
            self._fit_critic_there, critic, batch, returns.scaler(), schedule, form, settings.epochs
        )
        actor, (kl, entropy) = _fit_actor(
            state.actor, batch, schedule, form, sizes.discrete, settings.epochs
        )
        figures = {"value_error": float(value_error), "kl": float(kl)}
        figures |= {"entropy": float(entropy)} if sizes.discrete else {"noise": schedule.noise}
        return State(actor, fitting_critic, state.inputs, returns), steps, figures

    def _fly(self, state: State, rng: np.random.Generator, std: float) -> tuple[Rollout, Any]:
        """A round, and a random order of its steps."""
        sizes, horizon, slots = self.adapter, self.settings.horizon, self.settings.slots
        scaler, actor = state.inputs.scaler(sizes.seen), state.actor.network
        if self.acts_on_device:
            return collect_on_device(sizes, scaler, actor, int(rng.integers(2**31)), std, horizon)
        noise = draw_noise(rng, sizes.discrete, std, (sizes.outputs, horizon, slots))
        return collect(sizes, scaler, to_numpy(actor), noise), rng.permutation(horizon * slots)

    def _fit_critic_there(self, *arguments: Any) -> TrainState:
        with jax.default_device(self._device):  # each thread has a default of its own
            return _fit_critic(*arguments)

    def values(self, state: State, inputs: Array) -> Array:
        """The critic's estimate for each column."""
        critic = self.adapter.architecture.without_choices
        scaled = critic(to_numpy(state.fitted_critic().network), state.inputs.scaler()(inputs))
        return _unscaled(scaled, state.returns.scaler())[0]

    def policy(self, state: State) -> Policy:
        both = self.simulator.observation_space, self.simulator.action_space
        learned = state.inputs.scaler(self.adapter.seen), state.actor.network
        members = self.adapter.architecture.members
        return SetPolicy(*both, *learned, members) if members else NetworkPolicy(*both, *learned)


def _unscaled(values: Any, scaler: Scaler) -> Any:
    return values / scaler.gain + scaler.mean


def _rescaled(critic: TrainState, old: Scaler, new: Scaler) -> TrainState:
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


@functools.partial(jax.jit, static_argnames=("form", "discrete"))
def _prepare(
    actor: Network,
    critic: Network,
    scaler: Scaler,
    value_scaler: Scaler,
    rollout: tuple[Any, ...],
    order: Any,
    schedule: Schedule,
    form: Architecture,
    discrete: bool,
) -> tuple[Batch, Any]:
    """Shuffled minibatches, and the share of the returns' variance that the critic missed."""
    inputs, samples, rewards, ended = rollout
    inputs = scaler(inputs.reshape(len(inputs), -1), jnp)
    values = _in_parts(lambda part: form.without_choices(critic, part, jnp), inputs)
    values = _unscaled(values, value_scaler).reshape(-1, rewards.shape[1])
    advantage = advantages(rewards, values, ended, schedule.discount, schedule.gae_lambda).reshape(
        1, -1
    )
    returns = advantage + values[:-1].reshape(1, -1)

    inputs = inputs[:, : rewards.size]
    taken = as_taken(samples.reshape(len(samples), -1), discrete)
    outputs = _in_parts(functools.partial(_act, form, actor), inputs)
    logs, _ = log_probability(outputs, taken, discrete, schedule.noise)
    centred = advantage - advantage.mean()
    spread = jnp.square(centred).mean()
    whole = Batch(inputs, taken, logs[None], centred / (jnp.sqrt(spread) + 1e-8), returns)
    unchecked: dict[str, Any] = {"mode": "promise_in_bounds", "wrap_negative_indices": False}
    shuffled = Batch(*(part.at[:, order].get(**unchecked).swapaxes(0, 1) for part in whole))
    return shuffled, spread / (returns.var() + 1e-12)


def _in_parts(network: Callable[[Any], Any], columns: Any) -> Any:
    """XLA's CPU kernels slow down a hundredfold once a layer's output passes 32 MB."""
    rows, count = columns.shape
    if count <= 2 * PART_COLUMNS:
        return network(columns)
    parts = jnp.pad(columns, ((0, 0), (0, -count % PART_COLUMNS))).reshape(rows, -1, PART_COLUMNS)
    outputs = jax.lax.map(network, parts.swapaxes(0, 1)).swapaxes(0, 1)
    return outputs.reshape(len(outputs), -1)[:, :count]


def _act(form: Architecture, actor: Network, inputs: Any) -> Any:
    return form(actor, inputs if form.members else inputs[: actor[0].weight.shape[1]], jnp)


def _fit(
    loss: Callable[[Network, Batch], Any],
    train_state: TrainState,
    batch: Batch,
    rate: float,
    epochs: int,
) -> tuple[TrainState, Any]:
    """Descend on each minibatch in turn, and return what `loss` reported on the last."""

    def step(train_state: TrainState, index: Any) -> tuple[TrainState, Any]:
        pick = functools.partial(jax.lax.dynamic_index_in_dim, allow_negative_indices=False)
        minibatch = Batch(*(pick(part, index, keepdims=False) for part in batch))
        gradients, report = jax.grad(loss, has_aux=True)(train_state.network, minibatch)
        return descend(train_state, gradients, rate), report

    train_state, reports = jax.lax.scan(
        step, train_state, np.tile(np.arange(len(batch.inputs)), epochs)
    )
    return train_state, [report[-1] for report in reports]


@functools.partial(jax.jit, static_argnames=("form", "discrete", "epochs"))
def _fit_actor(
    actor: TrainState,
    batch: Batch,
    schedule: Schedule,
    form: Architecture,
    discrete: bool,
    epochs: int,
) -> Any:
    def loss(network: Network, part: Batch) -> tuple[Any, Any]:
        logs, entropy = log_probability(
            _act(form, network, part.inputs), part.taken, discrete, schedule.noise
        )
        log_ratio = jnp.minimum(logs - part.log_probabilities, 10.0)
        ratio = jnp.exp(log_ratio)
        clipped = jnp.clip(ratio, 1 - schedule.clip, 1 + schedule.clip)
        gain = jnp.minimum(ratio * part.advantages, clipped * part.advantages)
        report = (ratio - 1 - log_ratio).mean(), entropy.mean()
        return -gain.mean() - schedule.entropy * entropy.mean(), report

    return _fit(loss, actor, batch, schedule.actor_rate, epochs)


@functools.partial(jax.jit, static_argnames=("form", "epochs"))
def _fit_critic(
    critic: TrainState,
    batch: Batch,
    scaler: Scaler,
    schedule: Schedule,
    form: Architecture,
    epochs: int,
) -> Any:
    def loss(network: Network, part: Batch) -> tuple[Any, Any]:
        targets = (part.returns - scaler.mean) * scaler.gain
        return jnp.square(form.without_choices(network, part.inputs, jnp) - targets).mean(), ()

    return _fit(loss, critic, batch, schedule.critic_rate, epochs)[0]
