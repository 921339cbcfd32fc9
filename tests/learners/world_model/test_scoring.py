import json

import numpy as np
import pytest

from perilune.learners.world_model.locating import Locator
from perilune.learners.world_model.recording import Recording
from perilune.learners.world_model.scoring import Scorer, random_episodes
from perilune.runs.config import configure


def test_the_located_centre_follows_the_simulators_whatever_flame_burns():
    scenario = configure("lander-frames", {}).scenario
    simulator = scenario.simulator(8, resets=False)
    locate = Locator.of(random_episodes(simulator, 8, 0, 1), scenario.settings.camera.tint)
    simulator.reset(0)
    for _ in range(45):
        simulator.step(np.zeros(8, int))
    frames = simulator.step(np.arange(8) % 4).observation.reshape(-1, 64, 64, 3)
    states = scenario.states(simulator.snapshot(np.arange(8)))
    expected = np.column_stack([32 + 4.8 * (states.x_m - 10), 64 - 4.8 * states.y_m])
    gaps = locate(frames) - expected  # the pixels' centroid is not quite the centre of mass
    assert np.abs(gaps).max() < 0.5 and gaps[:, 1].std() < 0.04


def square(x_px):
    """Green, on red, 4 px wide."""
    frames = np.tile(np.array([90, 0, 0], np.uint8), (len(x_px), 64, 64, 1))
    cover = np.clip(2.5 - abs(np.arange(64) + 0.5 - x_px[:, None]), 0, 1)
    frames[:, 30:34, :, 1] = np.round(250 * cover)[:, None]
    return frames


class Oracle:
    """A model of a square that moves 0.25 px a step, which it predicts `wrong_px` off."""

    action_repeat = 1

    def __init__(self, wrong_px):
        self.wrong_px = wrong_px

    def encode(self, frames):
        green = frames[..., 31, :, 1].astype(float)
        return (green @ (np.arange(64) + 0.5) / green.sum(axis=-1))[..., None]

    def decode(self, codes):
        return square(codes[:, 0])

    def roll(self, frames, actions, rng=None):
        nows = self.encode(frames[-1]).repeat(actions.shape[2] // frames.shape[1], axis=0)
        ahead = np.arange(1, actions.shape[1] - len(frames) + 2)[:, None, None]
        return nows + 0.25 * ahead + self.wrong_px


@pytest.mark.parametrize(("wrong_px", "error_px", "lost"), [(0, 0, 0), (3, 3, 0), (99, 12.5, 1)])
def test_errors_are_measured_in_the_decoded_frames_and_a_lost_object_counts(
    wrong_px, error_px, lost
):
    frames = square(10 + 0.25 * np.arange(120))
    seen = Recording.of_episode(frames, np.ones((119, 1)), np.zeros(119), False)
    scores = Scorer(Oracle(wrong_px), seen, None, 0).scores()
    errors = scores.centre_error_px["50"]
    assert errors["model"] == pytest.approx(error_px, abs=0.05)
    assert errors["repeat"] == pytest.approx(12.5, abs=0.05) and errors["constant_velocity"] < 1
    assert (scores.lost_share["50"], scores.windows) == (lost, 7)
    assert scores.region_coverage["50"] == 0 or not wrong_px


def test_a_long_episode_is_scored_to_its_end():
    frames = square(10 + 0.1 * np.arange(400))
    seen = Recording.of_episode(frames, np.ones((399, 1)), np.zeros(399), False)
    assert Scorer(Oracle(0), seen, None, 0).windows(50).tolist() == list(range(9, 350, 10))


class Guesser(Oracle):
    """Each prediction is off by a normal error, and its futures spread by `share` of that."""

    def __init__(self, share):
        self.wrong_px, self.share, self.rng = 0, share, np.random.default_rng(0)

    def roll(self, frames, actions, rng=None):
        exact, windows = super().roll(frames, actions), frames.shape[1]
        errors = self.rng.normal(size=windows).repeat(exact.shape[1] // windows)
        return exact + (errors + self.share * self.rng.normal(size=exact.shape[1]))[:, None]


@pytest.mark.parametrize(("share", "low", "high"), [(1, 0.83, 0.96), (0.3, 0.2, 0.55)])
def test_the_region_holds_the_truth_nine_times_in_ten_only_if_its_spread_is_right(share, low, high):
    frames = square(10 + 0.25 * np.arange(160))
    episode = Recording.of_episode(frames, np.ones((159, 1)), np.zeros(159), False)
    scores = Scorer(Guesser(share), episode.followed_by([episode] * 14), None, 0).scores()
    assert low < scores.region_coverage["10"] < high


class Pushed(Oracle):
    """A model of a square that each action moves by its size in px, believing `share` of that."""

    def __init__(self, share, wrong_px):
        self.share, self.wrong_px = share, wrong_px

    def roll(self, frames, actions, rng=None):
        nows = self.encode(frames[-1]).repeat(actions.shape[2] // frames.shape[1], axis=0)
        pushes = actions[0, len(frames) - 1 :, :, None].cumsum(axis=0)
        return nows + self.share * pushes + self.wrong_px


def pushed_square(steps):
    actions = np.random.default_rng(0).uniform(-1, 1, (steps, 1))
    frames = square(22 + np.append(0, actions.cumsum()))
    return Recording.of_episode(frames, actions, np.zeros(steps), False)


@pytest.mark.parametrize(
    ("model", "steps", "words"),
    [
        (Pushed(1, 0), 150, None),
        (Pushed(1, 4), 150, "worse than repeating the last frame"),
        (Pushed(0.02, 0), 150, "with shuffled actions much the same"),
        (Pushed(1, 0), 15, "could not be scored"),
    ],
)
def test_a_model_fails_unless_it_beats_the_baselines_and_heeds_the_actions(model, steps, words):
    scores = Scorer(model, pushed_square(steps), None, 0).scores()
    assert scores.failure is None if words is None else words in scores.failure
    assert json.loads(scores.to_json())["failure"] == scores.failure
