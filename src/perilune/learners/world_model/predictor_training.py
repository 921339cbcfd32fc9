"""What a predictor learns from: windows of encoded episodes, with some frames hidden."""

import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.special import gammaln

from perilune.learners.world_model.fitting import Loss
from perilune.learners.world_model.layers import Weights
from perilune.learners.world_model.predictor import Forecast, Predictor, Scenery
from perilune.learners.world_model.recording import Recording
from perilune.sim.records import Array

SETTLING_STEPS = 2  # until a belief knows the velocity
SURPRISE_WEIGHT, WORTH_WEIGHT = 3.0, 10.0
STRAY_WEIGHT = 0.3  # on the plain size of blind misses, which heavy tails would forgive
ODDITY_WEIGHT = 0.5
ENDING_WEIGHT = 20.0  # endings are rare, and decide the most
STRAY_KNEE, WORTH_KNEE = 0.1, 0.02  # errors below which those two losses turn quadratic


class Encoded(NamedTuple):
    """A recording, as the autoencoder reads it."""

    codes: Array  # a row for each frame, of the part that changes
    pictures: Array  # the scenery of each episode


class Windows(NamedTuple):
    """Time comes first, and the batch last. A step leads from a frame to the next."""

    pictures: Any  # (batch, side, side)
    codes: Any  # one more than there are steps
    actions: Any
    rewards: Any
    flown: Any  # the step lies within the episode
    ends: Any
    timed: Any  # its last frame came a whole step later, and not at an ending inside it
    shown: Any  # for each frame


def windows(
    seen: Recording,
    encoded: Encoded,
    rng: np.random.Generator,
    shape: tuple[int, int],
    blind_share: float,
    action_repeat: int,
) -> Iterator[Windows]:
    """`shape` is (steps, batch). Windows overrun their episodes, or an ending would always come
    at a window's last step, and the memory would learn to count them.
    """
    (steps, size), lengths = shape, np.diff(seen.starts) - 1
    odds, times = np.sqrt(lengths).cumsum(), np.arange(steps + 1)[:, None]
    while True:
        episodes = odds.searchsorted(rng.uniform(0, odds[-1], size))
        length, starts = lengths[episodes], seen.starts[episodes]
        latest = np.maximum(length - steps // 4, 0)
        offsets = np.maximum(rng.integers(-steps // 2, latest + 1), 0) + times
        indices = starts + np.minimum(offsets, length)
        last = offsets[1:] == length
        ends = last & seen.terminated[episodes]
        blind = rng.random(size) < blind_share
        yield Windows(
            encoded.pictures[episodes],
            encoded.codes[indices].swapaxes(1, 2),
            seen.actions[indices[:-1]].swapaxes(1, 2),
            seen.rewards[indices[:-1]],
            flown=offsets[1:] <= length,
            ends=ends,
            timed=(offsets[1:] < length) | (last & (action_repeat == 1)),
            shown=~blind | (times <= rng.integers(SETTLING_STEPS, steps, size)),
        )


def followed(predictor: Predictor, batch: Windows) -> tuple[Any, Forecast, Any, Any]:
    """For each step: the belief after it, its forecast, the miss, and whether that is trusted."""
    scenery = Scenery(batch.pictures, jnp.arange(len(batch.pictures)))

    def step(belief: Any, now: Any) -> Any:
        actions, codes, shown = now
        forecast = predictor.forecast(belief, actions)
        miss, trusted = predictor.miss(forecast, codes)
        belief = predictor.absorb(forecast, miss, trusted & shown, scenery)
        return belief, (belief, forecast._replace(prior=None), miss, trusted)

    steps = batch.actions, batch.codes[1:], batch.shown[1:] & batch.timed
    return jax.lax.scan(step, predictor.begin(batch.codes[0], scenery), steps)[1]


def _mean(values: Any, counted: Any, axis: int | None = None) -> Any:
    return jnp.where(counted, values, 0).sum(axis) / jnp.maximum(counted.sum(axis), 1)


def _huber(errors: Any, knee: Any) -> Any:
    return jnp.sqrt(errors**2 + knee**2) - knee


@functools.cache
def predictor_loss(kind: type[Predictor]) -> Loss:
    def loss(weights: Weights, batch: Windows) -> Any:
        predictor = kind(weights, jnp)
        beliefs, forecast, miss, trusted = followed(predictor, batch)
        worth_unit = weights["predictor.fixed.worth"]

        # The surprise is the negative log-likelihood of the miss under Student's t.
        freedom = forecast.freedom
        peak = gammaln((freedom + 1) / 2) - gammaln(freedom / 2) - jnp.log(np.pi * freedom) / 2
        tails = (freedom + 1) / 2 * jnp.log1p(jnp.square(miss / forecast.spread) / freedom)
        surprise = _mean((tails + jnp.log(forecast.spread) - peak).mean(1), trusted & batch.timed)

        sighted, odds = batch.flown & batch.shown[:-1], forecast.ending_log_odds
        happened = batch.ends * jnp.where(batch.rewards > 0, odds[:, 1], odds[:, 0])
        ending = _mean(jnp.logaddexp(jax.nn.logsumexp(odds, axis=1), 0) - happened, sighted)

        # Worth is fitted to the running sum of rewards, in which the noise of velocities cancels.
        observation = jax.lax.stop_gradient(beliefs.observation).swapaxes(0, 1)
        earned = (batch.rewards + predictor.cost(batch.actions.swapaxes(0, 1))).cumsum(axis=0)
        counted = batch.flown & ~batch.ends & batch.shown[1:] & trusted
        counted &= jnp.arange(len(counted))[:, None] >= SETTLING_STEPS - 1
        gaps = (predictor.worth(observation) - earned) / worth_unit
        worth = _mean(_huber(gaps - _mean(gaps, counted, axis=0), WORTH_KNEE), counted)

        oddity = _mean(forecast.oddity, batch.flown)
        blind = trusted & batch.timed & ~batch.shown[1:]
        straying = _mean(_huber(miss, STRAY_KNEE).sum(1), blind)
        total = (
            SURPRISE_WEIGHT * surprise
            + STRAY_WEIGHT * straying
            + ODDITY_WEIGHT * oddity
            + ENDING_WEIGHT * ending
            + WORTH_WEIGHT * worth
        )
        figures = {"surprise": surprise, "ending_error": ending, "reward_error": worth * worth_unit}
        return total, figures | {"oddity": oddity, "straying": straying}

    return loss
