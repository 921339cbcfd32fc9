import contextlib
import json
import signal

import gymnasium
import numpy as np
import pytest
from PIL import Image

import perilune
from perilune.core.errors import InputError
from perilune.learners.world_model.learner import WorldModelLearner
from perilune.learners.world_model.predictor import Scenery
from perilune.runs.config import configure
from perilune.runs.episodes import fly
from perilune.runs.run import Run
from perilune.runs.trainer import Trainer


@pytest.fixture(autouse=True)
def short_verdicts(monkeypatch):
    monkeypatch.setattr("perilune.sim.compiled_scenario.CompiledScenario.verdict_episodes", 20)


def flight(seed, steps):
    env = gymnasium.make("perilune/LanderPixels-v0")
    actions = np.random.default_rng(seed).integers(4, size=steps)
    return np.array([env.reset(seed=seed)[0], *(env.step(one)[0] for one in actions)]), actions


def test_even_a_rough_model_beats_the_baselines(pixel_run, cli, tmp_path):
    status, out, _ = cli("predict", pixel_run.path, "--json", "--episodes", 80, "--out", "p.png")
    scores = json.loads(out)
    far = scores["centre_error_px"]["50"]
    assert status == 0 and scores["reconstruction_mse"] < 0.004
    assert far["model"] < far["shuffled_actions"] < far["constant_velocity"] < far["repeat"]
    assert scores["centre_error_px"]["10"]["model"] < 1
    assert Image.open("p.gif").n_frames == 25 and Image.open("p.png").height > 1000


class Blindfold:
    """Passes on frames, rewards and endings. Anything else of the simulator is out of reach."""

    def __init__(self, simulator):
        self.slots, self.action_space = simulator.slots, simulator.action_space
        self.observation_space = simulator.observation_space
        self.reset = lambda *arguments: simulator.reset(*arguments).copy()
        self.step = lambda actions: simulator.step(actions)._replace(final_observation=None)


def test_the_simulators_state_cannot_reach_the_model_or_the_policy(pixel_run, quick):
    config = configure("lander-pixels", quick)
    simulator = Blindfold(config.scenario.simulator(config.learner.slots, resets=False))
    learner = WorldModelLearner(config.learner, simulator, config.seed)
    state = learner.start()
    for index in range(len(pixel_run.metrics)):
        state = learner.advance(state, index, 0.0)[0]
    np.testing.assert_equal(learner.policy(state).to_arrays(), pixel_run.policy.to_arrays())


def test_a_run_stopped_in_each_stage_ends_as_an_unbroken_one(pixel_run, quick):
    stops, rounds = {1, 4, 8, 11, 13}, []
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it

    def stop(row):
        rounds.append(row)
        if len(rounds) in stops:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        perilune.train("lander-pixels", settings=quick, out="run", progress=stop)
    with pytest.raises(InputError, match="not fitted yet"):
        perilune.load_model("run")
    for _ in range(len(stops) - 1):
        with pytest.raises(KeyboardInterrupt):
            perilune.resume("run", progress=stop)
    resumed = perilune.resume("run")
    np.testing.assert_equal(resumed.policy.to_arrays(), pixel_run.policy.to_arrays())
    assert len(resumed.pictures) == 6


def test_real_steps_stay_within_the_budget(quick):
    changes = {**quick, "learner.steps": 700, "learner.round_steps": 150, "learner.slots": 2}
    del changes["learner.episodes"]
    changes |= {"learner.random_episodes": 2, "learner.round_updates": 0}
    with contextlib.ExitStack() as closing:
        trainer, taken = Trainer(configure("lander-pixels", changes), closing), []
        driver, step = trainer.simulator.inner, trainer.simulator.inner.step

        def counted(actions):
            taken.append(np.count_nonzero(driver.records["outcome"] == 0))
            return step(actions)

        driver.step = counted
        while trainer.progress < 1:
            trainer.do_round()
    assert 690 < sum(taken) == trainer.position.steps <= 700
    assert not hasattr(trainer, "validator")


def test_a_policy_flies_alike_alone_and_in_a_batch_whose_episodes_end_apart(pixel_run):
    policy, env = perilune.load_policy(pixel_run), gymnasium.make("perilune/LanderPixels-v0")
    alone = []
    for seed in range(3):
        policy.reset()
        (frame, _), earned, ended = env.reset(seed=seed), 0.0, False
        while not ended:
            frame, reward, *endings, _ = env.step(policy(frame))
            earned, ended = earned + reward, any(endings)
        alone.append(earned)
    flown = fly(pixel_run.config.scenario.simulator(3, resets=False), policy, 3, 0)
    assert flown.tallies[:, flown.ledger.RETURN] == pytest.approx(alone)


def test_a_mask_makes_a_policy_forget_only_its_rows(pixel_run):
    frames = flight(1, 40)[0]
    both, first, second = (perilune.load_policy(pixel_run) for _ in range(3))
    for time, frame in enumerate(frames):
        if time == 21:
            both.reset([False, True])
            second.reset()
        assert both([frame, frame]).tolist() == [first(frame), second(frame)]
    with pytest.raises(InputError, match=r"following 2 episodes.*reset"):
        both(frames[0])


def test_a_model_and_a_policy_run_without_jax(pixel_run, python):
    program = f"""
import sys, numpy, perilune
frames = numpy.zeros((2, 64, 64, 3), numpy.uint8)
perilune.load_policy({str(pixel_run.path)!r})(frames)
perilune.load_model({str(pixel_run.path)!r}).predict(frames, [0, 1])
print({{"jax", "numba"}} & set(sys.modules))
"""
    assert python(program) == "set()"


def test_a_users_own_frames_are_encoded_decoded_and_predicted(pixel_run):
    model, frames = perilune.load_model(pixel_run), flight(2, 40)[0][::2]
    codes = model.encode(frames)
    assert codes.shape == (21, 50) and model.decode(codes[0]).shape == (64, 64, 3)
    large = np.pad(frames[-1].repeat(3, axis=0).repeat(3, axis=1), ((0, 0), (40, 40), (0, 0)))
    np.testing.assert_allclose(model.encode(large), codes[-1], atol=1e-3)

    def heights(plan, **options):
        return model.encode(model.predict(frames, [0] * 20 + plan, **options))[..., 1]

    assert heights([2] * 8)[-1] < heights([0] * 8)[-1] - 0.05  # the main engine holds it up
    spreads = heights([], steps=8, samples=30).std(axis=0)
    assert spreads.shape == (8,) and spreads[-1] > 3 * spreads[1] > 0


def test_the_predictor_remembers_more_than_its_filter_does(pixel_run):
    model, frames = perilune.load_model(pixel_run), flight(2, 30)[0][::2]
    predictor = model.predictor
    scenery = Scenery(model.autoencoder.scenery(frames[:1]), np.zeros(1, int))
    codes, coast = model.encode(frames)[:, :, None], np.eye(4)[:, :1]
    belief = predictor.begin(codes[0], scenery)
    for code in codes[1:]:
        belief = predictor.observe(belief, coast, code, scenery)
    blank = belief._replace(memory=np.zeros((200, 1)))
    assert belief.memory.shape == (200, 1)
    spreads = [predictor.forecast(one, coast).spread for one in (belief, blank)]
    assert not np.allclose(*spreads, rtol=0.01)


@pytest.mark.parametrize(
    ("frames", "actions", "message"),
    [
        (np.zeros((2, 64, 64), np.uint8), [0, 0], "rows, columns, 3"),
        (np.full((2, 64, 64, 3), 0.5), [0, 0], "from 0 to 255"),
        (np.zeros((3, 64, 64, 3), np.uint8), [0, 0], "3 frames need 2 actions between them, and"),
        (np.zeros((2, 64, 64, 3), np.uint8), [0, 4], "The action 4 is not in"),
        (np.zeros((2, 64, 64, 3), np.uint8), [0, np.nan], "not finite"),
    ],
)
def test_frames_or_actions_that_cannot_be_used_are_refused(pixel_run, frames, actions, message):
    with pytest.raises(InputError, match=message):
        perilune.load_model(pixel_run).predict(frames, actions)


def test_the_general_form_trains_a_model_alone_on_continuous_actions(cli):
    options = "--episodes 4 --learner.form general --engines.continuous true --learner.batch 8"
    small = "--learner.channels 8 --learner.window 8 --out run --no-pictures"
    status, out, _ = cli("train", "lander-frames", *options.split(), *small.split())
    assert status == 0 and "Reconstruction" in out
    assert out.count("WARNING") == 1 and out.endswith(f"WARNING: {Run('run').prediction.failure}\n")
    assert cli("predict", "run", "--episodes", 2)[1].count("WARNING: The model") == 1
    errors = [row["frame_error"] for row in Run("run").metrics if "frame_error" in row]
    assert errors[-1] < errors[0]
    frames = flight(0, 3)[0]
    assert perilune.load_model("run").predict(frames, np.zeros((5, 2))).shape == (2, 64, 64, 3)
    status, _, error = cli("evaluate", "run")
    assert status == 1 and "no policy" in error


def test_a_run_without_a_model_is_refused(lander_run):
    with pytest.raises(InputError, match="has no world model"):
        perilune.predict(lander_run)
