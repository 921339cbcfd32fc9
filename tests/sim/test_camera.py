import copy
import pickle
import signal
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

import perilune
from perilune.core.errors import InputError
from perilune.runs.config import configure
from perilune.sim.drawing.frames import framed

PIXELS = "perilune/LanderPixels-v0"


def test_a_frame_shows_what_the_replay_shows():
    env = gymnasium.make(PIXELS, render_mode="rgb_array")
    assert env.observation_space == gymnasium.spaces.Box(0, 255, (64, 64, 3), np.uint8)
    env.reset(seed=0)
    for time in range(48):
        frame = env.step(time % 4)[0]
        if time >= 44:  # each flame
            gaps = np.abs(frame.astype(int) - framed(env.render()))
            assert gaps.mean() < 0.5 and gaps.max() < 70  # Pillow fattens thin shapes


def test_the_camera_changes_nothing_but_the_observation():
    def flown(name):
        envs = gymnasium.make_vec(name, 3, autoreset_mode="SameStep")
        envs.reset(seed=1)
        return [envs.step(row)[1:4] for row in np.random.default_rng(0).integers(4, size=(300, 3))]

    np.testing.assert_array_equal(flown(PIXELS), flown("perilune/Lander-v0"))


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_vector_frames_match_single_ones_through_endings(mode):
    ours = gymnasium.make_vec(PIXELS, 3, autoreset_mode=mode)
    theirs = gymnasium.make_vec(PIXELS, 3, "sync", {"autoreset_mode": mode})
    np.testing.assert_array_equal(ours.reset(seed=3)[0], theirs.reset(seed=3)[0])
    endings = 0
    for actions in np.random.default_rng(0).integers(4, size=(200, 3)):
        (frames, *_, info), (expected, _, ended, _, told) = ours.step(actions), theirs.step(actions)
        np.testing.assert_array_equal(frames, expected)
        for slot in np.flatnonzero(told.get("_final_obs", [])):
            np.testing.assert_array_equal(info["final_obs"][slot], told["final_obs"][slot])
        endings += ended.sum()
    assert endings >= 3


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_draws_its_own_flight(clone):
    env = gymnasium.make(PIXELS)
    env.reset(seed=0)
    twin = clone(env)
    flown = [env.step(2)[0] for _ in range(30)]
    np.testing.assert_array_equal([twin.step(2)[0] for _ in range(30)], flown)


def test_an_outside_environment_is_seen_through_its_own_pictures():
    pytest.importorskip("Box2D", reason="Box2D is not installed")
    config = configure("gym:LunarLander-v3", {"learner.name": "world-model"})
    simulator = config.scenario.simulator(1, resets=False)
    env = gymnasium.make("LunarLander-v3", render_mode="rgb_array")
    env.reset(seed=5)
    np.testing.assert_array_equal(simulator.reset(5)[0], framed(env.render()).ravel())
    for _ in range(20):
        state, frame = env.step(2)[0], simulator.step(np.array([2])).observation[0]
        np.testing.assert_array_equal(frame, framed(env.render()).ravel())
    np.testing.assert_array_equal(simulator.snapshot(np.array([0]))[0], state)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to catch")
def test_a_process_that_draws_with_pygame_can_still_be_terminated(monkeypatch):
    pytest.importorskip("pygame", reason="pygame is not installed")
    monkeypatch.delenv("SDL_NO_SIGNAL_HANDLERS", raising=False)
    program = """
import signal
from perilune.runs.config import configure
config = configure("gym:CartPole-v1", {"learner.name": "world-model"})
config.scenario.simulator(1, resets=False).reset(0)
signal.raise_signal(signal.SIGTERM)
"""
    assert (
        subprocess.run([sys.executable, "-c", program], check=False).returncode == -signal.SIGTERM
    )


def test_a_scripted_pilot_still_reads_its_instruments():
    assert perilune.evaluate("lander-pixels", pilot="scripted", episodes=20).success_rate > 0.8


def test_a_mission_without_a_camera_says_so():
    with pytest.raises(InputError, match="'spaceship' has no camera"):
        configure("spaceship", {"learner.name": "world-model"})
