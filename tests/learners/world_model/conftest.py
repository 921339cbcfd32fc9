import pytest

import perilune


@pytest.fixture(scope="session")
def quick():
    """Settings that fit a model roughly, in seconds."""
    updates = {"autoencoder_updates": 240, "pose_updates": 480, "predictor_updates": 240}
    later = {"round_updates": 20, "imagined_steps": 16_384, "random_episodes": 30, "slots": 15}
    small = {"batch": 16, "window": 24, "channels": 16, "action_repeat": 2, "episodes": 45}
    return {f"learner.{key}": value for key, value in (updates | later | small).items()}


@pytest.fixture(scope="session")
def pixel_run(quick, tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / "pixels"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("perilune.sim.compiled_scenario.CompiledScenario.verdict_episodes", 20)
        return perilune.train("lander-pixels", settings=quick, out=out, pictures=False)
