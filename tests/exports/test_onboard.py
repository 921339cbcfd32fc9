"""What the rocket computes on board, as compiled C, beside the simulator."""

import re
from pathlib import Path

import numpy as np
import pytest
from exported import CROSS_COMPILER, Compiled, build_for_cortex_m4, fly_on_board
from exported import run as run_program

import perilune
from perilune.exports.onboard import fields
from perilune.runs.config import configure
from perilune.runs.episodes import fly

KESTREL = Path(__file__).parents[2] / "examples" / "kestrel.toml"


@pytest.mark.parametrize(
    "preset", ["rocket-3d", "apollo-ascent", "two-stage", "mars-descent", "air-brakes"]
)
def test_the_c_sees_what_the_simulator_sees_through_a_pilots_whole_flight(
    compiler, run_of, random_network, preset
):
    pilot = "predictor" if preset == "air-brakes" else "zem-zev"
    scenario = configure(preset, {}).scenario
    mission, act = scenario.mission, scenario.pilot(pilot)
    policy = random_network(mission.observation_space, mission.action_space)
    program = Compiled(perilune.export(run_of(policy, preset)))
    simulator, memory, margins = scenario.simulator(1, resets=False), program.struct("memory"), []
    # An altitude worked out from a planet-centred position in single precision is 1e-3 off.
    tolerance = 2e-4 if preset == "apollo-ascent" else 5e-3
    seen = np.zeros(mission.observation_space.shape, np.float32)

    def sense():
        (state,) = scenario.states(simulator.snapshot(np.array([0])))
        sensors = program.struct(
            "sensors", **fields(mission.definition.onboard.sense(state, mission.values))
        )
        margins.extend(program.call(name, sensors) for name in mission.definition.onboard.triggers)
        return sensors

    def beside(_, actions):
        sensors = sense()
        program.call("observe", sensors, memory, seen)
        np.testing.assert_allclose(seen, simulator.observe()[0, : len(seen)], atol=tolerance)
        program.call("command", sensors, memory, actions[0], program.struct("commands"))

    fly(simulator, act, 1, 0, watch=beside)
    sense()
    if margins:  # the simulator cut the engine where the C would have
        assert max(margins[:-1]) < 0 and abs(margins[-1]) < 1e-5 * abs(margins[0])
    assert program.call("self_test") == 0


def test_a_run_is_judged_as_its_c_flies_on_its_own_rocket_and_on_one_with_smaller_brakes(compiler):
    run = perilune.train(KESTREL, steps=1_500_000, pictures=False)
    program, rates = Compiled(perilune.export(run)), []
    for changes in ({}, {"vehicle.air_brake_area_m2": 0.004}):
        judged = perilune.evaluate(run, episodes=60, seed=0, settings=changes)
        flown, _ = fly_on_board(run, program, 60, 0, configure(KESTREL, changes).scenario)
        assert flown.outcomes == judged.outcomes
        assert flown.metrics["apogee_m"] == pytest.approx(judged.metrics["apogee_m"], abs=0.01)
        rates.append(judged.success_rate)
    assert rates[0] > 0.95 and rates[1] < 0.85


@pytest.mark.parametrize(
    ("preset", "changes"),
    [
        ("two-stage", {"vehicle": {"payload_kg": 12_000, "stages[1].thrust_n": 8.5e6}}),
        ("apollo-ascent", {"goal.altitude_m": 20_000, "vehicle.stages[1].dry_mass_kg": 2400}),
        ("mars-descent", {"vehicle.thruster_turn_deg_s2": 40, "goal.pad_radius_m": 20}),
        ("air-brakes", {"vehicle.drag": 0.5, "launch.rail_tilt_deg": 5, "goal.altitude_m": 2900}),
    ],
)
def test_a_changed_world_is_observed_as_the_unchanged_c_observes_it(
    compiler, run_of, random_network, preset, changes
):
    made_for = configure(preset, {}).scenario
    run = run_of(random_network(*made_for.spaces), preset)
    world, program = configure(preset, changes).scenario, Compiled(perilune.export(run))
    _, frozen = fly_on_board(run, program, 1, 0, world.with_controller_of(made_for))
    _, told = fly_on_board(run, program, 1, 0, world)
    assert frozen < 0.02 < told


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
