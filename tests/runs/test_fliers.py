"""A user's own pilot, a frozen controller, and settings that would do nothing."""

import sys
from pathlib import Path

import numpy as np
import pytest

import perilune
from perilune.core.errors import InputError
from perilune.runs.config import configure

PILOTS = """
def heuristic(observation):
    from gymnasium.envs.box2d.lunar_lander import heuristic
    from types import SimpleNamespace
    return heuristic(SimpleNamespace(unwrapped=SimpleNamespace(continuous=False)), observation)

class Timer:
    def reset(self):
        self.steps = 0

    def __call__(self, observation):
        self.steps += 1
        return 2 if self.steps <= 10 else 0

class BatchedTimer(Timer):
    batched = True

    def __call__(self, observations):
        return [super().__call__(observations)] * len(observations)

def broken(observation):
    return observation[8]
"""


@pytest.fixture
def pilots(tmp_path, monkeypatch):
    Path("pilots.py").write_text(PILOTS)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "pilots", raising=False)


def test_a_function_is_judged_as_it_flies_the_environment(pilots):
    import pilots as theirs

    env, returns = perilune.make("lander"), np.zeros(5)
    for seed in range(5):
        seen, ended = env.reset(seed=seed)[0], False
        while not ended:
            seen, reward, *ends, _ = env.step(theirs.heuristic(seen))
            returns[seed], ended = returns[seed] + reward, any(ends)
    for pilot in (theirs.heuristic, "pilots:heuristic"):
        verdict = perilune.evaluate("lander", pilot=pilot, episodes=5)
        assert verdict.return_mean == pytest.approx(returns.mean()) and "heuristic" in verdict.pilot
    assert perilune.replay("lander", "path.png", pilot="pilots:heuristic") in verdict.outcomes


@pytest.mark.parametrize("name", ["Timer", "BatchedTimer"])
def test_a_pilot_with_memory_starts_each_episode_anew(pilots, name):
    verdict = perilune.evaluate("lander", pilot=f"pilots:{name}", episodes=6)
    burns_s = verdict.percentiles["main_burn_s"]
    assert (burns_s["min"], burns_s["max"]) == pytest.approx((0.2, 0.2))


def test_a_stable_baselines3_model_flies_as_its_own_predictions():
    model = pytest.importorskip("stable_baselines3").PPO(
        "MlpPolicy", perilune.make("lander"), seed=0
    )
    verdicts = [
        perilune.evaluate("lander", pilot=pilot, episodes=4)
        for pilot in (model, lambda seen: model.predict(seen, deterministic=True)[0])
    ]
    assert verdicts[0].return_mean == pytest.approx(verdicts[1].return_mean)


def test_a_loaded_policy_is_a_pilot(lander_run):
    flown = perilune.evaluate("lander", pilot=perilune.load_policy(lander_run))
    assert flown.return_mean == lander_run.verdict.return_mean


@pytest.mark.parametrize(
    ("pilot", "message"),
    [
        ("pilots:broken", r"pilots:broken failed: pilots.py, line \d+: IndexError"),
        ("pilots:absent", "nothing named 'absent'"),
        ("pilots.py:broken", "name it as pilots:broken"),
        (lambda _: 4, r"must give actions in Discrete\(4\)"),
        (lambda _: None, "must give actions"),
        (lambda _: [0, 1], "must give actions"),
        (3, "is no function"),
    ],
)
def test_a_faulty_pilot_gets_one_message(pilots, pilot, message):
    with pytest.raises(InputError, match=message):
        perilune.evaluate("lander", pilot=pilot, episodes=3)


def test_a_verdict_says_what_was_changed_for_it(lander_run):
    verdict = perilune.evaluate(lander_run, episodes=2, settings={"wind": {"enabled": True}})
    assert verdict.settings == {"wind.enabled": True}
    assert verdict.mission_digest != lander_run.verdict.mission_digest
    same = perilune.evaluate(lander_run, episodes=2, settings={"world.gravity_m_s2": -10})
    assert same.mission_digest == lander_run.verdict.mission_digest


@pytest.mark.parametrize(
    ("mission", "settings", "nominal"),
    [
        ("lander", {"wind.force_n": 19}, False),
        ("lander-wind", {"wind.force_n": 19, "wind.enabled": False}, False),
        ("air-brakes", {"dispersions.drag_percent": 9}, True),
        ("air-brakes", {"dispersions.drag_percent": 9, "dispersions.enabled": False}, False),
        ("air-brakes", {"dispersions.azimuth_deg": 9}, False),
        ("apollo-ascent", {"dispersions.wind_m_s": 9}, False),
    ],
)
def test_a_flag_that_can_do_nothing_is_refused(mission, settings, nominal):
    with pytest.raises(InputError, match=f"{next(iter(settings))} would change nothing"):
        perilune.evaluate(mission, pilot=lambda _: 0, settings=settings, nominal=nominal)


def test_a_file_may_turn_a_table_off_but_not_leave_it_off_unawares():
    Path("mine.toml").write_text('mission = "lander"\n[wind]\nforce_n = 5\n')
    with pytest.raises(InputError, match=r"mine.toml: wind.force_n .* wind.enabled is false"):
        configure("mine.toml", {})
    assert configure("mine.toml", {"wind.enabled": True}).scenario.settings.wind.force_n == 5
    Path("mine.toml").write_text('mission = "lander"\n[wind]\nforce_n = 5\nenabled = false\n')
    assert configure("mine.toml", {}).scenario.settings.wind.force_n == 5


def test_what_a_flag_leaves_idle_in_a_preset_is_dropped_so_that_the_runs_config_trains_again():
    config = configure("air-brakes", {"planet.atmosphere": "exponential", "planet.sound_m_s": 300})
    config.write(Path("config.toml"))
    configure("config.toml", {"planet.atmosphere": "us1976"}).write(Path("again.toml"))
    assert configure("again.toml", {}).scenario.settings.planet.sound_m_s != 300


def test_a_pilot_that_remembers_and_has_no_reset_is_copied_for_each_episode():
    class Timer:
        steps = 0

        def __call__(self, observation):
            self.steps += 1
            return 2 if self.steps <= 10 else 0

    for pilot in (Timer, Timer(), Timer().__call__):
        burns_s = perilune.evaluate("lander", pilot=pilot, episodes=4).percentiles["main_burn_s"]
        assert (burns_s["min"], burns_s["max"]) == pytest.approx((0.2, 0.2))


def test_a_run_flies_in_a_world_where_no_new_one_could_be_trained():
    run = Path(__file__).parents[1] / "stored" / "0.3.0" / "apogee"
    failed_brakes = {"vehicle.air_brake_area_m2": 0}
    assert perilune.evaluate(run, settings=failed_brakes, episodes=20).outcomes["too_high"] == 20
    with pytest.raises(InputError, match="brakes"):
        perilune.train("air-brakes", settings=failed_brakes)
