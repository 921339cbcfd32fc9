"""What the rocket computes on board, as compiled C, beside the simulator."""

import re

import numpy as np
import pytest
from exported import CROSS_COMPILER, Compiled, build_for_cortex_m4, fly_on_board
from exported import run as run_program

import perilune
from perilune.api.arguments import flier_of
from perilune.exports.onboard import fields
from perilune.runs.config import configure
from perilune.runs.evaluation import fly_batch


@pytest.mark.parametrize(
    "preset", ["rocket-3d", "apollo-ascent", "two-stage", "mars-descent", "air-brakes"]
)
def test_the_c_sees_what_the_simulator_sees_through_a_pilots_whole_flight(
    compiler, run_of, random_network, preset
):
    pilot = "predictor" if preset == "air-brakes" else "zem-zev"
    scenario, act = flier_of(preset, pilot, {})
    mission, changes = scenario.mission, scenario.settings.for_pilots
    policy = random_network(mission.observation_space, mission.action_space)
    program = Compiled(perilune.export(run_of(policy, preset, **changes)))
    simulator, memory, margins = scenario.simulator(1, resets=False), program.struct("memory"), []
    # An altitude worked out from a planet-centred position in single precision is 1e-3 off.
    tolerance = 2e-4 if preset == "apollo-ascent" else 5e-3
    seen = np.zeros(mission.observation_space.shape, np.float32)

    def sense():
        (state,) = scenario.states(simulator.snapshot(np.array([0])))
        sensors = program.struct("sensors", **fields(mission.onboard.sense(state, mission.values)))
        margins.extend(program.call(name, sensors) for name in mission.onboard.triggers)
        return sensors

    def beside(_, actions):
        sensors = sense()
        program.call("observe", sensors, memory, seen)
        np.testing.assert_allclose(seen, simulator.observe()[0, : len(seen)], atol=tolerance)
        program.call("command", sensors, memory, actions[0], program.struct("commands"))

    fly_batch(simulator, act, 1, 0, beside)
    sense()
    if margins:  # the simulator cut the engine where the C would have
        assert max(margins[:-1]) < 0 and abs(margins[-1]) < 1e-5 * abs(margins[0])
    assert program.call("self_test") == 0


def test_air_brakes_flown_by_the_c_from_the_sensors_alone_reach_the_goal(compiler):
    run = perilune.train("air-brakes", steps=1_000_000, pictures=False)
    verdict, worst = fly_on_board(run, Compiled(perilune.export(run)), episodes=10, seed=0)
    assert worst < 1e-3 and verdict.success_rate >= 0.8


@pytest.mark.skipif(not CROSS_COMPILER, reason="gcc-arm-none-eabi is not installed")
@pytest.mark.parametrize("preset", ["rocket", "air-brakes"])
def test_a_rockets_whole_guidance_fits_16_kb_of_a_cortex_m4(run_of, random_network, preset):
    config = configure(preset, {})
    mission, widths = config.scenario.mission, [config.learner.width] * config.learner.depth
    policy = random_network(mission.observation_space, mission.action_space, widths)
    program, size_bytes = build_for_cortex_m4(perilune.export(run_of(policy, preset)))
    symbols = run_program("arm-none-eabi-nm", program)
    assert "policy_decide" in symbols and not re.search("malloc|sbrk|__aeabi_d", symbols)
    assert size_bytes < 16_000
