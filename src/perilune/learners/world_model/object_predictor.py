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
_SPIRAL = (REACH_PX + 1) * (_SEEDS / PROBES) ** 0.4 * np.exp(1j * np.pi * (3 - 5**0.5) * _SEEDS)
PROBE_X_PX, PROBE_Y_PX = _SPIRAL.real.astype(np.float32), _SPIRAL.imag.astype(np.float32)
_ONES = np.ones(PROBES, np.float32)
_PLACING = np.block(  # from (x, y, cosine, sine) to each probe's x, and then each one's y
    [[_ONES, 0 * _ONES], [0 * _ONES, _ONES], [PROBE_X_PX, PROBE_Y_PX], [-PROBE_Y_PX, PROBE_X_PX]]
)
_POOLING = np.stack([REACH_PX * _ONES, PROBE_X_PX, PROBE_Y_PX]) / PROBES
MOTION = 10  # of the senses come first: place, cosine and sine, and the velocity on two scales
PLACE = 2  # these the net does not see, or it would learn by heart where things happened
SURFACE = slice(MOTION, MOTION + 2)  # the direction across whatever is near
SENSES = MOTION + 8 + PROBES
THRUST_GAIN = 2.0  # so that a few hundred updates can reach an engine's strength
TOUCH_BIAS = 4.0  # log-odds against a touch,
ALONE_BIAS = 8.0  # and more where the probes feel nothing
ENDING_WIDTH = 32
HEADS = HEAD_WIDTH + ENDING_WIDTH
SPRING = 0.3  # the speed that a touch may add in a step, as a share of a usual push
OUTPUTS = 7  # of the head, for each row of a pose


class Estimate(NamedTuple):
    pose: Any
    velocity: Any
    pose_variance: Any
    covariance: Any
    velocity_variance: Any


class Belief(NamedTuple):
    estimate: Any  # an `Estimate`, stacked
    senses: Any
    memory: Any


class Prior(NamedTuple):
    estimate: Estimate
    sight_variance: Any  # of the encoder's reading
    blame: Any  # the share of a great surprise that is real, and no misreading
    actions: Any
    memory: Any
    recalled: Any  # its share in the gates


def _poses(codes: Any, xp: Any) -> Any:
    angle = xp.arctan2(codes[3:4], codes[2:3])
    return xp.concatenate([(codes[:2] + 1) * HALF_PX, angle * RADIUS_PX])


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
        speed = _usual(velocities, within_episodes(seen, 1), 0.8)
        push = _usual(np.diff(velocities), within_episodes(seen, 2), 0.6)
        actions = seen.actions.shape[1]
        return {
            "predictor.fixed.units": np.array([speed, push], np.float32),
            **new_layers(rng, "predictor.thrust", [3 * actions, 3], 0.0),
            **new_layers(rng, "predictor.core.recall", [UNITS, 2 * UNITS + HEADS], 0.5),
            **new_layers(rng, "predictor.core.learn", [SENSES - PLACE + actions + 7, 2 * UNITS]),
            **new_layers(rng, "predictor.core.sense", [SENSES - PLACE + actions, HEADS]),
            **new_layers(rng, "predictor.core.head", [*[HEAD_WIDTH] * 2, 3 * OUTPUTS + 2], 0.1),
            **new_layers(rng, "predictor.core.ending", [ENDING_WIDTH, ENDING_WIDTH, 2], 0.1),
        }, SENSES

    def begin(self, codes: Any, scenery: Scenery) -> Belief:
        xp, (speed, _) = self.xp, self.weights["predictor.fixed.units"]
        pose, zeros = _poses(codes, xp), xp.zeros((3, codes.shape[1]))
        doubt = xp.where(codes[4] > 0.5, 0.01, HALF_PX**2)
        estimate = Estimate(pose, zeros, zeros + doubt, zeros, zeros + speed**2)
        memory = xp.zeros((UNITS, codes.shape[1]))
        return Belief(xp.stack(estimate), self._senses(estimate, scenery), memory)

    def _senses(self, estimate: Estimate, scenery: Scenery) -> Any:
        xp, (speed, push) = self.xp, self.weights["predictor.fixed.units"]
        pose, velocity = self.detach(estimate.pose), self.detach(estimate.velocity)
        cos, sin = xp.cos(pose[2:] / RADIUS_PX), xp.sin(pose[2:] / RADIUS_PX)
        # As a product, since XLA would otherwise work the pose out again for every probe.
        x, y = xp.split(xp.concatenate([pose[:2], cos, sin]).T @ _PLACING, 2, axis=1)
        table, firsts = scenery.pictures.reshape(-1, 1), scenery.rows[:, None] * SIDE_PX**2
        felt = self.sampled(table, firsts, SIDE_PX, x, y)[..., 0].T
        place = xp.clip(pose[:2] / HALF_PX - 1, -2, 2)
        cut = relu((abs(place) - 1) * HALF_PX / REACH_PX + 1, xp)  # by the picture's edges
        fast, slow = xp.clip(velocity / speed, -8, 8), xp.arcsinh(velocity / push) / 2
        across = _turned(_POOLING[1:] @ felt + 1e-3, cos, sin, xp)
        across /= _norm(across, xp)
        closing = _turned(velocity[:2], across[:1], -across[1:], xp)
        closing = xp.concatenate(
            [closing / speed[:2].mean(), xp.arcsinh(closing / push[:2].mean()) / 2]
        )
        return xp.concatenate([2 * place, cos, sin, fast, slow, across, closing, cut, felt])

    def forecast(self, belief: Belief, actions: Any) -> Forecast:
        xp, now = self.xp, Estimate(*belief.estimate)
        _, push = self.weights["predictor.fixed.units"]
        recalled = self.layers("predictor.core.recall", belief.memory)
        sensed = self.layers(
            "predictor.core.sense", xp.concatenate([belief.senses[PLACE:], actions])
        )
        hidden = xp.tanh(recalled[2 * UNITS :] + sensed)
        out = self.layers("predictor.core.head", hidden[:HEAD_WIDTH])
        endings = self.layers("predictor.core.ending", hidden[HEAD_WIDTH:])
        shove, grip, jolt, slip, blur, blame, early = out[:-2].reshape(OUTPUTS, 3, -1)

        def variance(output: Any, usual: float) -> Any:
            return xp.square(push * usual * xp.exp(7 * xp.tanh(output / 3)))

        velocity, oddity = self._next_velocity(belief, actions, shove, grip, out[-2])
        share = 0.8 + 0.5 * xp.tanh(early)  # of the change in velocity that tells within the step
        kick, carried = variance(jolt, 0.3), now.covariance + now.velocity_variance
        estimate = Estimate(
            now.pose + now.velocity + share * (velocity - now.velocity),
            velocity,
            now.pose_variance + now.covariance + carried + share**2 * kick,
            carried + share * kick,
            now.velocity_variance + kick + variance(slip, 0.1),
        )
        prior = Prior(
            estimate,
            variance(blur, 0.5),
            self.sigmoid(blame),
            actions,
            belief.memory,
            recalled[: 2 * UNITS],
        )
        spread = xp.sqrt(estimate.pose_variance + prior.sight_variance)
        return self._forecast(spread, out[-1], endings, oddity, prior)

    def _next_velocity(
        self, belief: Belief, actions: Any, shove: Any, grip: Any, touch: Any
    ) -> Any:
        """And its oddity. The last three arguments are outputs of the net."""
        xp, senses, (_, push) = self.xp, belief.senses, self.weights["predictor.fixed.units"]
        # An action's push is linear in the object's own frame. All else counts as a touch.
        turned = xp.concatenate([actions, actions * senses[2], actions * senses[3]])
        thrust = THRUST_GAIN * push * self.layers("predictor.thrust", turned)
        free = Estimate(*belief.estimate).velocity + thrust

        # A touch turns the velocity or takes from it, but adds next to no speed.
        most, (cos, sin) = _norm(free, xp) + SPRING * push.mean(), senses[SURFACE, None]
        touched = _turned(free, cos, -sin, xp) * self.sigmoid(-2 * grip) + most * shove
        touched = _turned(touched, cos, sin, xp)
        touched *= most / xp.maximum(_norm(touched, xp), most)

        alone = xp.clip(2 - 3 * xp.ptp(senses[-PROBES:], axis=0), 0, 1)
        root_share = xp.exp(-xp.logaddexp(0, TOUCH_BIAS + ALONE_BIAS * alone - 4 * touch) / 2)
        velocity = xp.clip(free + root_share**2 * (touched - free), -FASTEST_PX, FASTEST_PX)
        return velocity, root_share + xp.square(shove).sum(axis=0)

    def miss(self, forecast: Forecast, codes: Any) -> tuple[Any, Any]:
        expected = forecast.prior.estimate.pose
        return _shortest(_poses(codes, self.xp) - expected, self.xp), codes[4] > 0.5

    def in_sight(self, forecast: Forecast) -> Any:
        return (abs(forecast.prior.estimate.pose[:2] - HALF_PX) < HALF_PX + 1).all(axis=0)

    def absorb(self, forecast: Forecast, miss: Any, seen: Any, scenery: Scenery) -> Belief:
        xp, prior, (speed, _) = self.xp, forecast.prior, self.weights["predictor.fixed.units"]
        miss, before = miss * seen, prior.estimate
        # A miss beyond three spreads shows that this step's noise was greater than thought.
        excess = self.detach(relu(miss**2 - 9 * forecast.spread**2, xp))
        real = prior.blame * excess
        pose_variance, covariance = before.pose_variance + real, before.covariance + real
        weight = seen / (forecast.spread**2 + excess)
        left = 1 - seen + weight * (prior.sight_variance + excess - real)
        velocity_variance = before.velocity_variance + 2 * real - weight * covariance**2
        estimate = Estimate(
            before.pose + weight * pose_variance * miss,
            before.velocity + weight * covariance * miss,
            left * pose_variance,
            left * covariance,
            xp.maximum(velocity_variance, 1e-9),
        )
        senses, surprise = self._senses(estimate, scenery), xp.tanh(miss / forecast.spread / 3)
        doubt = xp.log(estimate.velocity_variance / speed**2) / 4 + 1
        news = self.detach(
            xp.concatenate([senses[PLACE:], prior.actions, surprise, doubt, seen[None]])
        )
        out = prior.recalled + self.layers("predictor.core.learn", news)
        memory = prior.memory + self.sigmoid(out[:UNITS] - 1) * (
            xp.tanh(out[UNITS:]) - prior.memory
        )
        return Belief(xp.stack(estimate), senses, memory)

    def codes(self, belief: Belief, earlier: Array) -> Array:
        pose = Estimate(*belief.estimate).pose
        moved = [*pose[:2] / HALF_PX - 1, *belief.senses[2:4], np.ones_like(pose[0])]
        return np.concatenate([moved, earlier[POSE:]])

    def is_still(self, belief: Belief) -> Any:
        _, push = self.weights["predictor.fixed.units"]
        return (abs(Estimate(*belief.estimate).velocity) < push).all(axis=0)

    def features(self, belief: Belief) -> Any:
        """The motion, and how much of the backdrop is near, and on which side."""
        return self.xp.concatenate([belief.senses[:MOTION], _POOLING @ belief.senses[-PROBES:]])


def _usual(changes: Array, valid: Array, quantile: float) -> Array:
    sizes = np.abs(changes[:, valid]) if valid.any() else np.ones((3, 1))
    return np.quantile(sizes, quantile, axis=1, keepdims=True) + 1e-3
