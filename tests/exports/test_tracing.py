"""The generator, on a made-up flight computer that uses all that the contract allows."""

import math
import re
from pathlib import Path
from types import SimpleNamespace
from typing import Annotated, NamedTuple

import numpy as np
import pytest
from exported import STRICT, Compiled, run
from gymnasium.spaces import Box

from perilune.exports.c_files import c_files
from perilune.exports.interface import Interface
from perilune.exports.onboard import Computer, fields
from perilune.exports.policies import action_of
from perilune.exports.tracing import Tracer
from perilune.physics import vectors
from perilune.physics.vectors import X_AXIS, Vector
from perilune.sim.observation import Observation
from perilune.sim.onboard import Onboard
from perilune.sim.records import Array, Fields, Record


class Sensors(NamedTuple):
    height_m: float
    velocity_m_s: Vector
    stage: int


class Memory(Record):
    started: bool
    decisions: int
    height_m: float
    last: Annotated[Array, float, 2]


class Commands(NamedTuple):
    throttle: float
    turn: Vector


PARAMS = SimpleNamespace(gain=0.25, masses_kg=np.array([9.0, 4.0, 1.0]))


def update(sensors, memory, params):
    if not memory.started:
        memory.started, memory.height_m = True, sensors.height_m
    memory.height_m += params.gain * (sensors.height_m - memory.height_m)
    memory.decisions += 1
    memory.last[0], memory.last[1] = memory.last[1], memory.last[0]


def narrow(low, high, square):
    middle = (low + high) / 2
    return (middle, high) if middle**2 < square else (low, middle)


def observe(sensors, memory, params, observation):
    low, high, left_kg = 0.0, 4.0, 0.0
    for _ in range(30):
        low, high = narrow(low, high, abs(sensors.height_m))
    for stage in range(sensors.stage, len(params.masses_kg)):
        left_kg += params.masses_kg[stage]
        if left_kg > 3 * memory.height_m and sensors.height_m > 0:
            break
    across = vectors.unit(vectors.cross(sensors.velocity_m_s, X_AXIS))
    observation.add("root_and_mass", (low, left_kg))
    observation.add("angle_deg", math.degrees(math.atan2(across.y, 1.0)), unit=45.0, high=0.5)
    if sensors.height_m > 0.1:  # the branch that is not taken is not a number
        observation.add("either", math.log(sensors.height_m))
    else:
        observation.add("either", -memory.last[0])
    observation.add("count", min(max(int(sensors.height_m), -1), memory.decisions, 2))


def command(sensors, memory, params, action):
    memory.last[-1] = action[0]
    return Commands(max(action[len(action) - 1], 0), X_AXIS * math.copysign(2.0, action[0]))


ONBOARD = Onboard(
    sense=lambda state, params: state,
    observe=observe,
    memory=Memory,
    update=update,
    command=command,
    triggers={"cut_off": lambda sensors, params: vectors.norm(sensors.velocity_m_s) - 2},
    choices={"stage": 3},
    notes={"velocity_m_s": "x is up", "cut_off": "Stop the engine."},
)
observe(Sensors(1.0, X_AXIS, 0), Fields(Memory.pack()[0]), PARAMS, DECLARED := Observation())
MISSION = SimpleNamespace(
    values=SimpleNamespace(onboard=PARAMS),
    inputs=DECLARED.inputs,
    observation_space=Box(-9, 9, (5,)),
    action_space=Box(-1, 1, (2,)),
)


@pytest.fixture
def flight():
    rng = np.random.default_rng(0)
    sampled = np.float32(rng.normal(0, 2, (200, 4))).tolist()
    return [Sensors(0.0, vectors.ZERO, 0)] + [
        Sensors(height_m, Vector(*velocity), int(rng.integers(3)))
        for height_m, *velocity in sampled
    ]


@pytest.fixture
def files(compiler, flight, random_network):
    policy = random_network(MISSION.observation_space, MISSION.action_space)
    computer, interface = (
        Computer(MISSION, ONBOARD, flight),
        Interface("", 1, [""] * 5, [""] * 2, None, None),
    )
    texts = c_files("policy", action_of(policy), interface, computer, computer.vectors(policy))
    for ending, text in texts.items():
        Path(f"policy{ending}").write_text(text)
    return [Path(f"policy{ending}") for ending in texts]


def test_the_c_takes_every_branch_as_python_does(files, flight):
    program = Compiled(files)
    memory, c_memory = Memory.pack().view(np.recarray)[0], program.struct("memory")
    seen, commands = np.zeros(5, np.float32), program.struct("commands")
    for sensors in flight:
        c_sensors = program.struct("sensors", **fields(sensors))
        update(sensors, memory, PARAMS)
        observe(sensors, memory, PARAMS, wanted := Observation())
        program.call("observe", c_sensors, c_memory, seen)
        np.testing.assert_allclose(seen, wanted.values, atol=1e-5)
        program.call("command", c_sensors, c_memory, seen[2:4], commands)
        for name, value in fields(command(sensors, memory, PARAMS, seen[2:4])).items():
            assert getattr(commands.contents, name) == pytest.approx(value)
        speed_m_s = math.hypot(*sensors.velocity_m_s)
        assert program.call("cut_off", c_sensors) == pytest.approx(speed_m_s - 2, abs=1e-5)
    assert "float velocity_m_s_x; /* x is up */" in program.header


def test_the_test_vectors_pass_and_catch_a_changed_constant(files):
    run("cc", *STRICT, "-DPOLICY_TEST_MAIN", *files[1:], "-lm", "-o", "test")
    assert run("./test") == "0 of 48 test vectors are wrong.\n"
    source, changes = re.subn(r"\b0\.25f", "0.26f", files[1].read_text())
    files[1].write_text(source)
    assert changes and Compiled(files).call("self_test") > 0


def test_a_reading_that_is_no_number_leaves_the_filter_as_it_was(files):
    program, action = Compiled(files), np.zeros(2, np.float32)
    memory, commands = program.struct("memory"), program.struct("commands")
    for height_m, status in ((3.0, 0), (math.nan, 1), (math.inf, 1)):
        sensors = program.struct("sensors", height_m=height_m)
        assert program.call("decide", sensors, memory, action, commands) == status
        assert (memory.contents.height_m, memory.contents.decisions) == (3, 1)


def test_a_function_with_too_many_ways_through_it_is_named():
    def halve(value):
        for _ in range(30):
            value = value / 2 if value > 1 else value + 1
        return value

    tracer = Tracer()
    with pytest.raises(TypeError, match="halve has more than 256 ways"):
        tracer.call(halve, tracer.graph.input("value"))
