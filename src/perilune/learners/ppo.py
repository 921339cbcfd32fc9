"""Proximal policy optimisation (Schulman et al., 2017), with generalised advantage estimation.

A round is a rollout, its advantages, and an update of the actor and the critic. They share no
weights, so the critic is fitted on a second thread, and has until the next rollout's end to finish.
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
from perilune.learners.exploration import as_taken, log_probability, sample_noise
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
FIRST_BIAS = 0.01  # with none, an input that never varies would leave the weights no gradient
MAX_LOG_RATIO = 10.0  # keeps a ratio, and its gradient, finite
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
    log_probabilities: Any  # under the policy that acted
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
        on_gpu, fits_float32 = self._device.platform != "cpu", self.adapter.dtype == np.float32
        self.acts_on_device = on_gpu and fits_float32 and settings.slots >= DEVICE_SLOTS

    def start(self) -> State:
        settings, adapter, rng = self.settings, self.adapter, np.random.default_rng(self.seed)
        actor_sizes = [adapter.seen, *[settings.width] * settings.depth, adapter.outputs]
        critic_sizes = [adapter.inputs, *[settings.critic_width] * settings.depth, 1]
        actor = _new_actor(adapter.architecture, rng, actor_sizes)
        critic = adapter.architecture.without_choices.new(rng, critic_sizes, 0.01)
        box = self.simulator.observation_space
        inputs = Moments.of_box(box) if isinstance(box, SetBox) else Moments.empty(adapter.inputs)
        return State(TrainState.new(actor), TrainState.new(critic), inputs, Moments.empty(1))

    def advance(self, state: State, index: int, progress: float) -> tuple[State, int, Figures]:
        schedule = Schedule.at(progress, self.settings)
        rollout, order = self._rollout(state, schedule, index)

        # A new scale makes another policy, so it waits until the one that acted has been updated.
        # Only the first is taken at once, since it does not change a new actor.
        inputs = self._input_moments(state.inputs, rollout, progress)
        if not state.inputs.total:
            state = state._replace(inputs=inputs)

        batch, value_error = self._advantages(state, schedule, rollout, order)
        state, figures = self._update(state, schedule, batch)
        figures = {"value_error": float(value_error)} | figures
        return self._with_inputs(state, inputs), rollout.rewards.size, figures

    def _rollout(self, state: State, schedule: Schedule, index: int) -> tuple[Rollout, Any]:
        """Also returns a random order of its steps."""
        adapter, horizon, slots = self.adapter, self.settings.horizon, self.settings.slots
        scaler, actor = adapter.actor_scaler(state.inputs), state.actor.network
        rng, std = np.random.default_rng([self.seed, index + 1]), schedule.noise
        if self.acts_on_device:
            return collect_on_device(adapter, scaler, actor, int(rng.integers(2**31)), std, horizon)
        noise = sample_noise(rng, adapter.discrete, std, (adapter.outputs, horizon, slots))
        return collect(adapter, scaler, to_numpy(actor), noise), rng.permutation(horizon * slots)

    def _input_moments(self, moments: Moments, rollout: Rollout, progress: float) -> Moments:
        """A set's members share one scale, which comes from their bounds."""
        if progress >= self.settings.scaling_share or self.adapter.architecture.members:
            return moments
        # An odd stride visits every slot, where their number is a power of two.
        stride = rollout.rewards.size // SCALING_SAMPLES | 1
        columns = rollout.inputs.reshape(self.adapter.inputs, -1)
        return moments.including(np.asarray(columns[:, ::stride]))

    def _with_inputs(self, state: State, inputs: Moments) -> State:
        """The actor's first bias takes up the move of the mean, which would unsettle it."""
        if inputs is state.inputs:
            return state
        old, new = map(self.adapter.actor_scaler, (state.inputs, inputs))
        (weight, bias), *rest = to_numpy(state.actor.network)
        first = Layer(weight, bias - weight @ np.float32(new.scaled(old.mean)))
        return state._replace(actor=state.actor._replace(network=(first, *rest)), inputs=inputs)

    def _advantages(
        self, state: State, schedule: Schedule, rollout: Rollout, order: Any
    ) -> tuple[Batch, Any]:
        """The rollout as minibatches, and the share of the returns' variance left unexplained."""
        if rollout.truncated_inputs.size:  # a time limit is not the end of what could be earned
            final_values = self.values(state, rollout.truncated_inputs)
            rollout.rewards[rollout.truncated] += schedule.discount * final_values
        scaler, count = self.adapter.critic_scaler(state.inputs), self.settings.minibatches
        centred = (rollout.inputs - scaler.mean[..., None]).astype(np.float32, copy=False)
        minibatch_steps = order[: len(order) - len(order) % count].reshape(count, -1)
        return _minibatches(
            (state.actor.network, state.fitted_critic().network),
            (scaler.after_centring(), state.returns.scaler()),
            (centred, rollout.samples, rollout.rewards, rollout.ended),
            minibatch_steps,
            schedule,
            self.adapter.architecture,
            self.adapter.discrete,
        )

    def _update(self, state: State, schedule: Schedule, batch: Batch) -> tuple[State, Figures]:
        architecture, discrete = self.adapter.architecture, self.adapter.discrete
        epochs, returns = self.settings.epochs, self._return_moments(state.returns, batch)
        critic, scaler = state.fitted_critic(), returns.scaler()

        def fit_critic() -> TrainState:
            with jax.default_device(self._device):  # each thread has a default of its own
                return _fit_critic(critic, batch, scaler, schedule, architecture, epochs)

        fitting_critic = self._critic_thread.submit(fit_critic)
        actor, (kl, entropy) = _fit_actor(
            state.actor, batch, schedule, architecture, discrete, epochs
        )
        exploration = {"entropy": float(entropy)} if discrete else {"noise": schedule.noise}
        return State(actor, fitting_critic, state.inputs, returns), {"kl": float(kl)} | exploration

    def _return_moments(self, moments: Moments, batch: Batch) -> Moments:
        """A minibatch stands for its round. A cap on the count makes old rounds fade."""
        sample = np.asarray(batch.returns)[0]
        moments = moments.including(sample)
        remembered = (self.settings.return_memory or np.inf) * sample.size
        return moments._replace(total=np.minimum(moments.total, remembered))

    def values(self, state: State, inputs: Array) -> Array:
        """The critic's estimate for each column."""
        critic = self.adapter.architecture.without_choices
        scaled = self.adapter.critic_scaler(state.inputs)(inputs)
        outputs = critic(to_numpy(state.fitted_critic().network), scaled)
        return state.returns.scaler().unscaled(outputs)[0]

    def policy(self, state: State) -> Policy:
        both = self.simulator.observation_space, self.simulator.action_space
        learned = self.adapter.actor_scaler(state.inputs), state.actor.network
        members = self.adapter.architecture.members
        return SetPolicy(*both, *learned, members) if members else NetworkPolicy(*both, *learned)


def _new_actor(architecture: Architecture, rng: np.random.Generator, sizes: list[int]) -> Network:
    """Its last layer is zero, so it acts alike at any scale of its inputs."""
    if architecture.members:  # whose scale never changes
        return architecture.new(rng, sizes, 0.01)
    *hidden, last = architecture.new(rng, sizes, 0.0)
    return *(Layer(weight, bias + FIRST_BIAS) for weight, bias in hidden), last


def advantages(rewards: Any, values: Any, ended: Any, discount: Any, gae_lambda: Any) -> Any:
    """A(t) = δ(t) + γ λ A(t+1), with δ(t) = r(t) + γ V(t+1) - V(t), and γ = 0 at an ending.

    `values` has one more row than the others: the value after the last step.
    """
    discounts = discount * ~ended
    errors = rewards + discounts * values[1:] - values[:-1]

    def step_back(later: Any, now: tuple[Any, Any]) -> tuple[Any, Any]:
        error, discount = now
        advantage = error + discount * gae_lambda * later
        return advantage, advantage

    return jax.lax.scan(step_back, jnp.zeros_like(errors[0]), (errors, discounts), reverse=True)[1]


@functools.partial(jax.jit, static_argnames=("architecture", "discrete"))
def _minibatches(
    networks: tuple[Network, Network],
    scalers: tuple[Scaler, Scaler],
    rollout: tuple[Any, ...],
    order: Any,
    schedule: Schedule,
    architecture: Architecture,
    discrete: bool,
) -> tuple[Batch, Any]:
    (actor, critic), (input_scaler, return_scaler) = networks, scalers
    inputs, samples, rewards, ended = rollout
    inputs = input_scaler(inputs.reshape(len(inputs), -1), jnp)
    values = _in_parts(lambda part: architecture.without_choices(critic, part, jnp), inputs)
    values = return_scaler.unscaled(values).reshape(-1, rewards.shape[1])
    advantage = advantages(rewards, values, ended, schedule.discount, schedule.gae_lambda)
    returns = (advantage + values[:-1]).reshape(1, -1)
    centred = (advantage - advantage.mean()).reshape(1, -1)
    variance = jnp.square(centred).mean()

    inputs = inputs[:, : rewards.size]  # without those after the last step
    taken = as_taken(samples.reshape(len(samples), -1), discrete)
    outputs = _in_parts(functools.partial(_act, architecture, actor), inputs)
    logs, _ = log_probability(outputs, taken, discrete, schedule.noise)

    whole = Batch(inputs, taken, logs[None], centred / (jnp.sqrt(variance) + 1e-8), returns)
    unchecked: dict[str, Any] = {"mode": "promise_in_bounds", "wrap_negative_indices": False}
    shuffled = Batch(*(part.at[:, order].get(**unchecked).swapaxes(0, 1) for part in whole))
    return shuffled, variance / (returns.var() + 1e-12)


def _in_parts(network: Callable[[Any], Any], columns: Any) -> Any:
    """XLA's CPU kernels slow down a hundredfold once a layer's output passes 32 MB."""
    rows, count = columns.shape
    if count <= 2 * PART_COLUMNS:
        return network(columns)
    parts = jnp.pad(columns, ((0, 0), (0, -count % PART_COLUMNS))).reshape(rows, -1, PART_COLUMNS)
    outputs = jax.lax.map(network, parts.swapaxes(0, 1)).swapaxes(0, 1)
    return outputs.reshape(len(outputs), -1)[:, :count]


def _act(architecture: Architecture, actor: Network, inputs: Any) -> Any:
    """The actor's outputs. It does not see the last inputs, if those are the critic's own."""
    seen = inputs if architecture.members else inputs[: actor[0].weight.shape[1]]
    return architecture(actor, seen, jnp)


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

    indices = np.tile(np.arange(len(batch.inputs)), epochs)
    train_state, reports = jax.lax.scan(step, train_state, indices)
    return train_state, [report[-1] for report in reports]


@functools.partial(jax.jit, static_argnames=("architecture", "discrete", "epochs"))
def _fit_actor(
    actor: TrainState,
    batch: Batch,
    schedule: Schedule,
    architecture: Architecture,
    discrete: bool,
    epochs: int,
) -> Any:
    """Maximises min(r A, clip(r) A) and the entropy, where r = π(action) / π_old(action)."""

    def loss(network: Network, part: Batch) -> tuple[Any, Any]:
        outputs = _act(architecture, network, part.inputs)
        logs, entropy = log_probability(outputs, part.taken, discrete, schedule.noise)
        log_ratio = jnp.minimum(logs - part.log_probabilities, MAX_LOG_RATIO)
        ratio = jnp.exp(log_ratio)
        clipped = jnp.clip(ratio, 1 - schedule.clip, 1 + schedule.clip)
        surrogate = jnp.minimum(ratio * part.advantages, clipped * part.advantages)
        kl = (ratio - 1 - log_ratio).mean()  # an unbiased estimate, and never negative
        return -surrogate.mean() - schedule.entropy * entropy.mean(), (kl, entropy.mean())

    return _fit(loss, actor, batch, schedule.actor_rate, epochs)


@functools.partial(jax.jit, static_argnames=("architecture", "epochs"))
def _fit_critic(
    critic: TrainState,
    batch: Batch,
    scaler: Scaler,
    schedule: Schedule,
    architecture: Architecture,
    epochs: int,
) -> Any:
    def loss(network: Network, part: Batch) -> tuple[Any, Any]:
        errors = architecture.without_choices(network, part.inputs, jnp) - scaler.scaled(
            part.returns
        )
        return jnp.square(errors).mean(), ()

    return _fit(loss, critic, batch, schedule.critic_rate, epochs)[0]
