"""A gated recurrent net that drives a Kalman filter on the object's pose.

The net gives the acceleration and every noise level, and the filter does the bookkeeping. It feels
the backdrop through probes that turn with the object, so one patch of ground teaches it about all.
A pose's three rows are x, y, and the angle as a distance along a circle, all in pixels.
"""

from typing import Any, NamedTuple

import numpy as np

from perilune.learners.network import relu
from perilune.learners.world_model.layers import Weights, new_layers
from perilune.learners.world_model.locating import REACH_PX
from perilune.learners.world_model.object_autoencoder import HALF_PX, POSE
from perilune.learners.world_model.predictor import (
    HEAD_WIDTH,
    UNITS,
    Forecast,
    Predictor,
    Scenery,
    within_episodes,
)
from perilune.learners.world_model.recording import Recording
from perilune.sim.drawing.frames import SIDE_PX
from perilune.sim.records import Array

RADIUS_PX = 4.0  # of that circle
FASTEST_PX = 16.0  # in a step
PROBES = 32
# Set like a sunflower's seeds, no two are equally far along any direction.
_SEEDS = np.arange(PROBES, dtype=np.float32) + 0.5
_GOLDEN_ANGLE_RAD = np.pi * (3 - 5**0.5)
_RADIUS_POWER = 0.4  # 0.5 would spread them evenly; this puts more near the rim
_RADII_PX = (REACH_PX + 1) * (_SEEDS / PROBES) ** _RADIUS_POWER
_SPIRAL = _RADII_PX * np.exp(1j * _GOLDEN_ANGLE_RAD * _SEEDS)
PROBE_X_PX, PROBE_Y_PX = _SPIRAL.real.astype(np.float32), _SPIRAL.imag.astype(np.float32)
_ONES = np.ones(PROBES, np.float32)
_PLACING = np.block(  # from (x, y, cosine, sine) to each probe's x, and then each one's y
    [[_ONES, 0 * _ONES], [0 * _ONES, _ONES], [PROBE_X_PX, PROBE_Y_PX], [-PROBE_Y_PX, PROBE_X_PX]]
)
_POOLING = np.stack([REACH_PX * _ONES, PROBE_X_PX, PROBE_Y_PX]) / PROBES

# The rows of an observation. Place, cosine and sine, and the velocity on two scales come first.
MOTION = 10
PLACE = 2  # these the net does not see, or it would learn by heart where things happened
HEADING = slice(PLACE, PLACE + 2)
SURFACE = slice(MOTION, MOTION + 2)  # the direction across whatever is near
OBSERVED = SURFACE.stop + 4 + 2 + PROBES  # then closing speeds, the picture's edges, the probes
FILTER_NEWS = 7  # for the memory: each row's innovation and variance, and whether it was seen
MAX_PLACE, MAX_SPEED = 2, 8  # as observed: in half pictures, and in usual speeds
ENDING_WIDTH = 32
HEADS = HEAD_WIDTH + ENDING_WIDTH

# The units: these quantiles of the recorded speeds, and of their changes in a step (a push).
SPEED_QUANTILE, PUSH_QUANTILE = 0.8, 0.6
THRUST_GAIN = 2.0  # so that a few hundred updates can reach an engine's strength
TOUCH_GAIN, TOUCH_BIAS = 4.0, 4.0  # from an output to the log-odds of a touch, and those against,
ALONE_BIAS = 8.0  # with this much more where the probes feel nothing
NO_CONTRAST, FULL_CONTRAST = 1 / 3, 2 / 3  # between the probes: feeling nothing, and something
SPRING = 0.3  # the speed that a touch may add in a step, as a share of a usual push
# The noise that an untrained net gives, in pushes, and by how many factors of e it can differ.
PUSH_NOISE, VELOCITY_NOISE, READING_NOISE, NOISE_RANGE = 0.3, 0.1, 0.5, 7
# How much of a step's change in velocity moves the pose in that step: an even push gives 0.5, and
# an impulse at the start 1.
EARLY_SHARE, EARLY_RANGE = 0.8, 0.5
FIRST_VARIANCE_PX2 = 0.01  # of a pose that is read from one frame
OUTLIER_SPREADS = 3


class Head(NamedTuple):
    """The net's outputs for each row of a pose, before they are squashed."""

    rebound: Any  # the velocity that a touch adds,
    damping: Any  # and how much it takes away
    push_noise: Any
    velocity_noise: Any
    reading_noise: Any
    real_share: Any
    early_share: Any


class Estimate(NamedTuple):
    pose: Any
    velocity: Any
    pose_variance: Any
    covariance: Any
    velocity_variance: Any


class Belief(NamedTuple):
    estimate: Any  # an `Estimate`, stacked
    observation: Any
    memory: Any


class Prior(NamedTuple):
    estimate: Estimate
    reading_variance: Any  # of the encoder
    real_share: Any  # of an outlier: the rest is a misreading
    actions: Any
    memory: Any
    recalled: Any  # its share in the gates


def _poses(codes: Any, xp: Any) -> Any:
    angle = xp.arctan2(codes[3:4], codes[2:3])
    return xp.concatenate([(codes[:2] + 1) * HALF_PX, angle * RADIUS_PX])


def _is_visible(codes: Any) -> Any:
    return codes[POSE - 1] > 0.5


def _shortest(changes: Any, xp: Any) -> Any:
    turn = 2 * np.pi * RADIUS_PX
    return xp.concatenate([changes[:2], changes[2:] - turn * xp.round(changes[2:] / turn)])


def _turned(rows: Any, cos: Any, sin: Any, xp: Any) -> Any:
    """The first two rows are x and y. Any others stay as they are."""
    x, y = rows[:1], rows[1:2]
    return xp.concatenate([cos * x - sin * y, sin * x + cos * y, rows[2:]])


def _norm(columns: Any, xp: Any) -> Any:
    return xp.sqrt(xp.square(columns).sum(axis=0) + 1e-12)


class ObjectPredictor(Predictor):
    MISSES, FEATURES = 3, MOTION + len(_POOLING)

    @staticmethod
    def _new(rng: np.random.Generator, seen: Recording, codes: Array) -> tuple[Weights, int]:
        velocities = _shortest(np.diff(_poses(codes.T, np)), np)
        speed = _usual(velocities, within_episodes(seen, 1), SPEED_QUANTILE)
        push = _usual(np.diff(velocities), within_episodes(seen, 2), PUSH_QUANTILE)
        actions = seen.actions.shape[1]
        inputs, outputs = OBSERVED - PLACE + actions, 3 * len(Head._fields) + 2
        return {
            "predictor.fixed.units": np.array([speed, push], np.float32),
            **new_layers(rng, "predictor.thrust", [3 * actions, 3], 0.0),
            **new_layers(rng, "predictor.core.recall", [UNITS, 2 * UNITS + HEADS], 0.5),
            **new_layers(rng, "predictor.core.learn", [inputs + FILTER_NEWS, 2 * UNITS]),
            **new_layers(rng, "predictor.core.sense", [inputs, HEADS]),
            **new_layers(rng, "predictor.core.head", [HEAD_WIDTH, HEAD_WIDTH, outputs], 0.1),
            **new_layers(rng, "predictor.core.ending", [ENDING_WIDTH, ENDING_WIDTH, 2], 0.1),
        }, OBSERVED

    def begin(self, codes: Any, scenery: Scenery) -> Belief:
        xp, (speed, _) = self.xp, self.weights["predictor.fixed.units"]
        pose, zeros = _poses(codes, xp), xp.zeros((3, codes.shape[1]))
        variance = xp.where(_is_visible(codes), FIRST_VARIANCE_PX2, HALF_PX**2)
        estimate = Estimate(pose, zeros, zeros + variance, zeros, zeros + speed**2)
        memory = xp.zeros((UNITS, codes.shape[1]))
        return Belief(xp.stack(estimate), self._observation(estimate, scenery), memory)

    def _observation(self, estimate: Estimate, scenery: Scenery) -> Any:
        xp, (speed, push) = self.xp, self.weights["predictor.fixed.units"]
        pose, velocity = self.detach(estimate.pose), self.detach(estimate.velocity)
        cos, sin = xp.cos(pose[2:] / RADIUS_PX), xp.sin(pose[2:] / RADIUS_PX)
        # As a product, since XLA would otherwise work the pose out again for every probe.
        x, y = xp.split(xp.concatenate([pose[:2], cos, sin]).T @ _PLACING, 2, axis=1)
        table, firsts = scenery.pictures.reshape(-1, 1), scenery.rows[:, None] * SIDE_PX**2
        felt = self.sampled(table, firsts, SIDE_PX, x, y)[..., 0].T
        place = xp.clip(pose[:2] / HALF_PX - 1, -MAX_PLACE, MAX_PLACE)
        cut = relu((abs(place) - 1) * HALF_PX / REACH_PX + 1, xp)  # by the picture's edges
        fast = xp.clip(velocity / speed, -MAX_SPEED, MAX_SPEED)
        slow = xp.arcsinh(velocity / push) / 2
        across = _turned(_POOLING[1:] @ felt + 1e-3, cos, sin, xp)
        across /= _norm(across, xp)
        closing = _turned(velocity[:2], across[:1], -across[1:], xp)
        closing = xp.concatenate(
            [closing / speed[:2].mean(), xp.arcsinh(closing / push[:2].mean()) / 2]
        )
        return xp.concatenate([2 * place, cos, sin, fast, slow, across, closing, cut, felt])

    def forecast(self, belief: Belief, actions: Any) -> Forecast:
        """The filter's prediction, for each row's pose and velocity.

        P' = F P Fᵀ + q G Gᵀ + diag(0, r), where F = [[1, 1], [0, 1]] and G = (early, 1).
        q is the variance of the step's push, and r that of noise on the velocity alone.
        """
        xp, now = self.xp, Estimate(*belief.estimate)
        _, push = self.weights["predictor.fixed.units"]
        recalled = self.layers("predictor.core.recall", belief.memory)
        for_gates, for_heads = recalled[: 2 * UNITS], recalled[2 * UNITS :]
        inputs = xp.concatenate([belief.observation[PLACE:], actions])
        hidden = xp.tanh(for_heads + self.layers("predictor.core.sense", inputs))
        outputs = self.layers("predictor.core.head", hidden[:HEAD_WIDTH])
        endings = self.layers("predictor.core.ending", hidden[HEAD_WIDTH:])
        head = Head(*outputs[:-2].reshape(len(Head._fields), 3, -1))
        touch, tails = outputs[-2:]

        def variance(output: Any, usual: float) -> Any:
            return xp.square(push * usual * xp.exp(NOISE_RANGE * xp.tanh(output / 3)))

        velocity, oddity = self._next_velocity(belief, actions, head, touch)
        early = EARLY_SHARE + EARLY_RANGE * xp.tanh(head.early_share)
        q, r = variance(head.push_noise, PUSH_NOISE), variance(head.velocity_noise, VELOCITY_NOISE)
        covariance = now.covariance + now.velocity_variance
        estimate = Estimate(
            pose=now.pose + now.velocity + early * (velocity - now.velocity),
            velocity=velocity,
            pose_variance=now.pose_variance + now.covariance + covariance + early**2 * q,
            covariance=covariance + early * q,
            velocity_variance=now.velocity_variance + q + r,
        )
        reading_variance = variance(head.reading_noise, READING_NOISE)
        real_share = self.sigmoid(head.real_share)
        prior = Prior(estimate, reading_variance, real_share, actions, belief.memory, for_gates)
        spread = xp.sqrt(estimate.pose_variance + reading_variance)
        return self._forecast(spread, tails, endings, oddity, prior)

    def _next_velocity(self, belief: Belief, actions: Any, head: Head, touch: Any) -> Any:
        """Also returns its oddity."""
        xp, observation = self.xp, belief.observation
        _, push = self.weights["predictor.fixed.units"]
        # An action's push is linear in the object's own frame. All else counts as a touch.
        cos, sin = observation[HEADING]
        turned = xp.concatenate([actions, actions * cos, actions * sin])
        thrust = THRUST_GAIN * push * self.layers("predictor.thrust", turned)
        free = Estimate(*belief.estimate).velocity + thrust

        # A touch turns the velocity or takes from it, but adds next to no speed.
        most, (cos, sin) = _norm(free, xp) + SPRING * push.mean(), observation[SURFACE, None]
        kept = _turned(free, cos, -sin, xp) * self.sigmoid(-2 * head.damping)
        touched = _turned(kept + most * head.rebound, cos, sin, xp)
        touched *= most / xp.maximum(_norm(touched, xp), most)

        contrast = xp.ptp(observation[-PROBES:], axis=0)
        alone = xp.clip((FULL_CONTRAST - contrast) / (FULL_CONTRAST - NO_CONTRAST), 0, 1)
        log_odds_against = TOUCH_BIAS + ALONE_BIAS * alone - TOUCH_GAIN * touch
        root_chance = xp.exp(-xp.logaddexp(0, log_odds_against) / 2)
        velocity = xp.clip(free + root_chance**2 * (touched - free), -FASTEST_PX, FASTEST_PX)
        return velocity, root_chance + xp.square(head.rebound).sum(axis=0)

    def miss(self, forecast: Forecast, codes: Any) -> tuple[Any, Any]:
        expected = forecast.prior.estimate.pose
        return _shortest(_poses(codes, self.xp) - expected, self.xp), _is_visible(codes)

    def in_sight(self, forecast: Forecast) -> Any:
        return (abs(forecast.prior.estimate.pose[:2] - HALF_PX) < HALF_PX + 1).all(axis=0)

    def absorb(self, forecast: Forecast, miss: Any, seen: Any, scenery: Scenery) -> Belief:
        xp, prior, (speed, _) = self.xp, forecast.prior, self.weights["predictor.fixed.units"]
        miss = miss * seen
        estimate = self._corrected(forecast, miss, seen)
        observation = self._observation(estimate, scenery)

        innovation = xp.tanh(miss / forecast.spread / OUTLIER_SPREADS)
        doubt = xp.log(estimate.velocity_variance / speed**2) / 4 + 1  # near the range ±1
        news = xp.concatenate([observation[PLACE:], prior.actions, innovation, doubt, seen[None]])
        gates = prior.recalled + self.layers("predictor.core.learn", self.detach(news))
        update, candidate = self.sigmoid(gates[:UNITS] - 1), xp.tanh(gates[UNITS:])
        memory = prior.memory + update * (candidate - prior.memory)
        return Belief(xp.stack(estimate), observation, memory)

    def _corrected(self, forecast: Forecast, miss: Any, seen: Any) -> Estimate:
        """The filter's update: K = P Hᵀ / S, x' = x + K miss, P' = (I - K H) P, with H = (1, 0).

        An outlier shows that this step's noise was greater than thought. Its excess variance goes
        partly to P, as a real jolt, and partly to the reading.
        """
        xp, prior, before = self.xp, forecast.prior, forecast.prior.estimate
        excess = self.detach(relu(miss**2 - OUTLIER_SPREADS**2 * forecast.spread**2, xp))
        jolt = prior.real_share * excess
        pose_variance, covariance = before.pose_variance + jolt, before.covariance + jolt
        precision = seen / (forecast.spread**2 + excess)  # 1 / S
        remaining = 1 - seen + precision * (prior.reading_variance + excess - jolt)  # 1 - K[0]
        velocity_variance = before.velocity_variance + 2 * jolt - precision * covariance**2
        return Estimate(
            pose=before.pose + precision * pose_variance * miss,
            velocity=before.velocity + precision * covariance * miss,
            pose_variance=remaining * pose_variance,
            covariance=remaining * covariance,
            velocity_variance=xp.maximum(velocity_variance, 1e-9),
        )

    def codes(self, belief: Belief, earlier: Array) -> Array:
        pose = Estimate(*belief.estimate).pose
        moved = [*pose[:2] / HALF_PX - 1, *belief.observation[HEADING], np.ones_like(pose[0])]
        return np.concatenate([moved, earlier[POSE:]])

    def is_still(self, belief: Belief) -> Any:
        _, push = self.weights["predictor.fixed.units"]
        return (abs(Estimate(*belief.estimate).velocity) < push).all(axis=0)

    def features(self, belief: Belief) -> Any:
        """The motion, and how much of the backdrop is near, and on which side."""
        return self.xp.concatenate(
            [belief.observation[:MOTION], _POOLING @ belief.observation[-PROBES:]]
        )


def _usual(changes: Array, valid: Array, quantile: float) -> Array:
    sizes = np.abs(changes[:, valid]) if valid.any() else np.ones((3, 1))
    return np.quantile(sizes, quantile, axis=1, keepdims=True) + 1e-3
