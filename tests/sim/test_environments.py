import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode

from perilune.core.errors import InputError
from perilune.sim import catalogue

IDS = [catalogue.environment_id(preset) for preset in catalogue.presets()]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", IDS)
def test_gymnasiums_checker_passes_without_a_warning(name):
    check_env(gymnasium.make(name).unwrapped)


@pytest.mark.parametrize("name", IDS)
def test_every_observation_lies_in_the_declared_space(name):
    envs = gymnasium.make_vec(name, num_envs=256)
    envs.reset(seed=0)
    envs.action_space.seed(0)
    held = envs.action_space.sample()  # a held action spins and speeds the most
    for time in range(600):
        observations = envs.step(held if time < 300 else envs.action_space.sample())[0]
        assert observations in envs.observation_space


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_the_vector_environment_matches_gymnasiums_own_over_single_ones(mode):
    options = {"num_envs": 5, "max_episode_steps": 90}
    ours = gymnasium.make_vec("perilune/LanderWind-v0", **options, autoreset_mode=mode)
    theirs = gymnasium.make_vec(
        "perilune/LanderWind-v0",
        **options,
        vectorization_mode="sync",
        vector_kwargs={"autoreset_mode": mode},
    )
    assert ours.metadata["autoreset_mode"] == mode
    np.testing.assert_array_equal(ours.reset(seed=3)[0], theirs.reset(seed=3)[0])
    endings = np.zeros(2)
    for actions in np.random.default_rng(0).integers(4, size=(500, 5)):
        *got, info = ours.step(actions)
        *expected, their_info = theirs.step(actions)
        expected[3] &= ~expected[2]  # on the last step Gymnasium sets both, and we only one
        for mine, other in zip(got, expected, strict=True):
            np.testing.assert_array_equal(mine, other)
        for slot in np.flatnonzero(their_info.get("_final_obs", [])):
            np.testing.assert_array_equal(info["final_obs"][slot], their_info["final_obs"][slot])
        endings += got[2].sum(), got[3].sum()
    assert endings.all()


def test_a_reset_mask_resets_only_its_slots():
    envs = gymnasium.make_vec("perilune/Lander-v0", num_envs=2, autoreset_mode="Disabled")
    envs.reset(seed=0)
    before = envs.step(np.array([2, 2]))[0]
    after = envs.reset(options={"reset_mask": np.array([True, False])})[0]
    assert (after != before).any(axis=1).tolist() == [True, False]


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("slots", [None, 1500])
def test_a_copy_in_flight_goes_on_exactly(clone, slots):
    name = "perilune/LanderWind-v0"
    env = gymnasium.make_vec(name, slots) if slots else gymnasium.make(name)
    action = np.full(slots, 2) if slots else 2
    env.reset(seed=0)
    env.step(action)
    twin = clone(env)
    flown = [env.step(action)[0] for _ in range(30)] + [env.reset()[0]]
    np.testing.assert_array_equal(
        [twin.step(action)[0] for _ in range(30)] + [twin.reset()[0]], flown
    )


@pytest.mark.parametrize("slots", [None, 3])
def test_what_the_caller_keeps_is_not_changed_by_later_steps(slots):
    name = "perilune/Lander-v0"
    env = gymnasium.make_vec(name, slots) if slots else gymnasium.make(name)
    kept = [env.reset(seed=0)]
    copies = copy.deepcopy(kept)
    for _ in range(200):
        kept.append(env.step(np.zeros(slots, int) if slots else 0))
        copies.append(copy.deepcopy(kept[-1]))
    np.testing.assert_equal(kept, copies)


def test_the_options_of_gymnasiums_lander_apply():
    def second_observation(**options):
        env = gymnasium.make("perilune/Lander-v0", **options)
        env.reset(seed=0)
        return env.step(0)[0]

    calm = second_observation()
    assert second_observation(gravity=-1.0)[3] - calm[3] == pytest.approx(2 * 9 / 50 / 7.5, 1e-3)
    assert second_observation(enable_wind=True)[2] != calm[2]
    still = second_observation(enable_wind=True, wind_power=0.0, turbulence_power=0.0)
    np.testing.assert_array_equal(still, calm)
    assert gymnasium.make("perilune/Lander-v0", continuous=True).action_space.shape == (2,)
    with pytest.raises(InputError, match="Did you mean 'enable_wind'"):
        gymnasium.make("perilune/Lander-v0", enable_wnd=True)


def test_stepping_before_the_first_reset_is_an_error():
    with pytest.raises(gymnasium.error.ResetNeeded):
        gymnasium.make_vec("perilune/Lander-v0", 2).step(np.zeros(2, int))


def test_rendering_gives_a_frame_for_each_environment():
    envs = gymnasium.make_vec("perilune/Lander-v0", num_envs=2, render_mode="rgb_array")
    envs.reset(seed=0)
    first, second = envs.render()
    assert first.shape == (400, 600, 3) and first.dtype == np.uint8 and (first != second).any()


def test_making_an_environment_imports_no_jax_or_box2d(python):
    program = """
import sys, gymnasium, perilune
gymnasium.make("perilune/Lander-v0").reset()
print({"jax", "Box2D", "matplotlib"} & set(sys.modules))
"""
    assert python(program) == "set()"


@pytest.mark.parametrize("name", ["perilune/Lander-v0", "perilune/LanderContinuous-v0"])
def test_stable_baselines3_trains_on_it_unchanged(name):
    sb3 = pytest.importorskip("stable_baselines3", reason="Stable-Baselines3 is not installed")
    model = sb3.PPO("MlpPolicy", name, n_steps=512, n_epochs=2, seed=0, device="cpu").learn(1024)
    assert len(model.ep_info_buffer) > 3 and len(model.ep_success_buffer) > 3


def test_an_ended_episode_stays_ended_until_it_is_reset():
    env = gymnasium.make("perilune/SpaceshipWeak-v0")
    envs = gymnasium.make_vec("perilune/SpaceshipWeak-v0", 1, autoreset_mode="Disabled")
    env.reset(seed=0), envs.reset(seed=0)
    while not env.step(0)[2]:
        envs.step(np.zeros(1, int))
    assert env.step(0)[1:3] == (0, True) and envs.step(np.zeros(1, int))[2].all()
    with pytest.raises(gymnasium.error.ResetNeeded):
        envs.step(np.zeros(1, int))


def test_a_file_stands_in_for_a_preset_of_its_own_mission_only(tmp_path):
    (file := tmp_path / "mine.toml").write_text('mission = "lander"\nengines.continuous = true')
    assert gymnasium.make("perilune/Lander-v0", mission=file).action_space.shape == (2,)
    with pytest.raises(InputError, match="this id is for 'spaceship'"):
        gymnasium.make("perilune/Spaceship-v0", mission=file)
