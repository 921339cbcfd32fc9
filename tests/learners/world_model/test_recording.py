import gymnasium
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from perilune.learners.world_model.recording import Recording, random_actions, record
from perilune.runs.config import configure


def episode(rng, length):
    frames = np.tile(rng.integers(256, size=(64, 64, 3), dtype=np.uint8), (length, 1, 1, 1))
    changed = rng.random(frames.shape) < rng.choice([0, 0.01, 1])
    frames[changed] = rng.integers(256, size=changed.sum())
    return frames, Recording.of_episode(frames, np.ones((length - 1, 2)), np.ones(length - 1), True)


@given(st.lists(st.integers(2, 5), min_size=1, max_size=3), st.integers(0, 1000))
def test_every_frame_comes_back_as_it_was(lengths, seed):
    rng = np.random.default_rng(seed)
    frames, parts = zip(*(episode(rng, length) for length in lengths), strict=True)
    seen = Recording.empty(gymnasium.spaces.Discrete(2)).followed_by(list(parts))
    order = rng.permutation(seen.size)
    np.testing.assert_array_equal(seen.frames(order), np.concatenate(frames)[order])


def test_an_object_that_rests_for_most_of_an_episode_leaves_no_ghost():
    frames = np.zeros((200, 64, 64, 3), np.uint8)
    for time, frame in enumerate(frames):
        frame[min(time, 50) :][:5, 30:35] = 200
    seen = Recording.of_episode(frames, np.zeros((199, 1)), np.zeros(199), False)
    assert not seen.backdrops.any()


def flown(episodes, repeat, most_steps):
    simulator = configure("lander-frames", {}).scenario.simulator(episodes, resets=False)
    space, rng = simulator.action_space, np.random.default_rng(0)

    def choose(rows, frames):
        return random_actions(space, rng, len(rows))

    return record(simulator, choose, episodes, 7, repeat, most_steps)


def test_a_recording_is_what_the_environment_gives_under_held_actions():
    (_, seen), steps = flown(2, 3, 10**6)
    env = gymnasium.make("perilune/LanderPixels-v0")
    frames, rewards, ended = [env.reset(seed=8)[0]], [], False
    for action in seen.actions[:-1].argmax(axis=1):
        assert not ended
        results = [env.step(action) for _ in range(3)]  # an ended episode stays as it is
        frames.append(results[-1][0])
        rewards.append(sum(result[1] for result in results))
        ended = results[-1][2]
    assert ended and seen.terminated.all() and steps > 3 * len(rewards)
    np.testing.assert_array_equal(seen.frames(np.arange(seen.size)), frames)
    np.testing.assert_allclose(seen.rewards[:-1], rewards, rtol=1e-6)
    assert sum(part.nbytes for part in seen) < np.array(frames).nbytes / 10


def test_flights_are_cut_short_before_they_pass_their_steps():
    recordings, steps = flown(4, 3, 100)
    assert steps == 96 == 3 * sum(seen.size - 1 for seen in recordings)
    assert not any(seen.terminated.any() for seen in recordings)
