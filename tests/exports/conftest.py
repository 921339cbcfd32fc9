import shutil

import numpy as np
import pytest
from exported import Compiled, Onnx
from gymnasium import spaces

import perilune
from perilune.learners.network import Layer, new_network
from perilune.learners.network_policy import NetworkPolicy
from perilune.learners.scaling import Scaler
from perilune.runs.config import configure
from perilune.runs.run import Run


@pytest.fixture
def compiler():
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")


@pytest.fixture(params=["c", "onnx"])
def exported(request):
    """Exports a run in each format, and returns it as a function of a batch of observations."""
    if request.param == "c":
        request.getfixturevalue("compiler")
    runner = {"c": Compiled, "onnx": Onnx}[request.param]
    return lambda run: runner(perilune.export(run, format=request.param))


@pytest.fixture
def run_of():
    """A run that holds this policy, with no training."""

    def make(policy, mission="gym:CartPole-v1", **changes):
        run = Run.create(configure(mission, changes), "run", overwrite=True)
        run.save_policy(policy, run.config.scenario.names)
        return run

    return make


@pytest.fixture
def random_network():
    def make(observations, actions, widths=(16, 8), activation="tanh"):
        rng, inputs = np.random.default_rng(0), spaces.flatdim(observations)
        network = new_network(rng, [inputs, *widths, spaces.flatdim(actions)], 2.0)
        network = tuple(
            Layer(weight, np.float32(rng.normal(0, 0.1, bias.shape))) for weight, bias in network
        )
        mean, gain = np.float32(rng.uniform([[[-0.3]], [[0.5]]], [[[0.3]], [[2]]], (2, inputs, 1)))
        scaler = Scaler(mean, gain, np.array(8, np.float32))
        return NetworkPolicy(observations, actions, scaler, network, activation)

    return make
