from pathlib import Path

import pytest

from perilune.core.errors import InputError
from perilune.runs.config import configure
from perilune.sim import catalogue


@pytest.mark.parametrize("preset", catalogue.presets())
def test_a_resolved_config_reads_back_the_same(preset):
    config = configure(preset, {})
    config.write(Path("saved/config.toml"))
    assert configure("saved/config.toml", {}) == config


def test_settings_stack_from_defaults_to_file_to_changes():
    Path("lander.toml").write_text('mission = "lander"\n[wind]\nforce_n = 3\ntorque_n_m = 1\n')
    changes = {"wind.torque_n_m": 2, "wind.enabled": True}
    wind = configure("lander.toml", changes).scenario.settings.wind
    assert (wind.enabled, wind.force_n, wind.torque_n_m) == (True, 3, 2)


def test_a_file_inherits_nothing_from_a_preset_of_its_name():
    Path("lander-wind.toml").write_text('mission = "lander"\n')
    assert not configure("lander-wind.toml", {}).scenario.settings.wind.enabled


def test_a_file_saved_by_notepad_reads_the_same():
    Path("mine.toml").write_bytes(
        b'\xef\xbb\xbfmission = "lander"\r\n\r\n[wind]\r\nenabled = true\r\n'
    )
    assert configure("mine.toml", {}).scenario.settings.wind.enabled


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[wind]\nforce = 3", "unknown setting 'wind.force'. Did you mean 'force_n'"),
        ("[wnd]\nforce_n = 3", "Did you mean 'wind'"),
        ("[world]\nforce_n = 3", "Did you mean 'wind.force_n'"),
        ("[learner]\nwidht = 3", "unknown setting 'learner.widht'. Did you mean 'width'"),
        ("[lerner]\nwidth = 3", "Did you mean 'learner'"),
        ("sed = 3", "Did you mean 'seed'"),
        ("[learner]\nname = 'pop'", "Did you mean 'ppo'"),
        ("[learner]\nsteps = 5\nepisodes = 5", "either steps or episodes"),
        ("[learner]\nslots = 1000000\nhorizon = 1000", "the limit is"),
        ("[world]\ngravity_m_s2 = 10", "world.gravity_m_s2 = 10: input should be less than 0"),
        ("[wind]\nforce_n = nan", "wind.force_n"),
        ("[wind]\nforce_n = true", "wind.force_n"),
        ("wind = true", "'wind' is a table"),
        ("\n[wind\n", "line 3"),
        ("#" * 2_000_000, "at most 1,000,000 bytes"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_file_is_refused_by_name_and_key(text, message):
    Path("mine.toml").write_text(f'mission = "lander"\n{text}')
    with pytest.raises(InputError) as refusal:
        configure("mine.toml", {})
    assert str(refusal.value).startswith("mine.toml: ") and message in str(refusal.value)


def test_the_classic_switch_applies_to_a_saved_config_too():
    Path("saved.toml").write_text(configure("lander", {"learner.name": "actor-critic"}).to_toml())
    assert configure("saved.toml", {"learner.classic": True}).learner.replay == 1
