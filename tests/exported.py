"""Exported policies, run by programs that we did not write: a C compiler and onnxruntime."""

import ctypes
import functools
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import onnxruntime

from perilune.exports.onboard import fields
from perilune.runs.episodes import fly
from perilune.runs.verdict import Verdict

STRICT = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Wdouble-promotion", "-Wconversion"]
STRICT += ["-Wshadow", "-Werror"]
CROSS_COMPILER = shutil.which("arm-none-eabi-gcc")
CORTEX_M4 = ["-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16", "-Os"]


def run(*command):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True)
    assert done.returncode == 0 and not done.stderr, done.stderr or done.stdout
    return done.stdout


def _floats(array):
    return array.ctypes.data_as(ctypes.c_void_p)


class Compiled:
    """The files that `export` returned, under the name `policy`, built for this machine."""

    def __init__(self, files, *flags):
        self.header = files[0].read_text()
        # A new folder each time, since a library that is already loaded is not loaded again.
        library = Path(tempfile.mkdtemp(dir=files[0].parent), "policy.so").resolve()
        objects = [library.with_name(f"{file.name}.o") for file in files[1:]]
        for file, built in zip(files[1:], objects, strict=True):
            run("cc", *STRICT, "-O1", *flags, "-fPIC", "-c", file, "-o", built)
        # Without the flags: linked with -ffast-math, it would change how this process rounds.
        run("cc", "-shared", *objects, "-lm", "-o", library)
        self.library = ctypes.CDLL(str(library))
        actions = re.search(r"POLICY_ACTIONS (\d+)", self.header)
        self.actions = int(actions[1]) if actions else None

    def __call__(self, observations):
        dtype = np.float64 if "_act(const double" in self.header else np.float32
        rows = np.ascontiguousarray(observations, dtype).reshape(len(observations), -1)
        if self.actions is None:
            return np.array([self.library.policy_act(_floats(row)) for row in rows])
        actions = np.zeros((len(rows), self.actions), np.float32)
        for row, action in zip(rows, actions, strict=True):
            self.library.policy_act(_floats(row), _floats(action))
        return actions

    @functools.cache  # noqa: B019
    def _struct_type(self, name):
        found = re.search(rf"typedef struct {{([^}}]*)}} policy_{name};", self.header)
        if not found:
            return None
        members = re.findall(r"^    (float|int|long) (\w+);", found[1], re.M)
        layout = [(field, getattr(ctypes, f"c_{kind}")) for kind, field in members]
        return type(name, (ctypes.Structure,), {"_fields_": layout})

    def struct(self, name, **values):
        """A pointer to a new struct, laid out as the header says, or None if it has none."""
        struct = self._struct_type(name)
        return struct and ctypes.pointer(struct(**values))

    def call(self, name, *arguments):
        function = getattr(self.library, f"policy_{name}")
        function.restype = ctypes.c_int if name in ("self_test", "decide") else ctypes.c_float
        given = [argument for argument in arguments if argument is not None]
        return function(*(_floats(a) if isinstance(a, np.ndarray) else a for a in given))


def fly_on_board(run, program, episodes, seed, scenario=None):
    """The C flies from the sensors alone, in the run's own scenario unless one is given.

    Returns the verdict, and the largest difference from the loaded policy's action on the
    simulator's own observation.
    """
    scenario, policy, memories, worst = scenario or run.config.scenario, run.policy, {}, 0.0
    mission = scenario.mission
    simulator = scenario.simulator(episodes, resets=False)

    def decide(flying, actions):
        nonlocal worst
        for slot, state in zip(flying, scenario.states(simulator.snapshot(flying)), strict=True):
            sensors = program.struct(
                "sensors", **fields(mission.definition.onboard.sense(state, mission.values))
            )
            if slot not in memories:
                memories[slot] = program.struct("memory")
            wanted = actions[slot].copy()
            program.call(
                "decide", sensors, memories[slot], actions[slot], program.struct("commands")
            )
            worst = max(worst, np.abs(actions[slot] - wanted).max())

    flown = fly(simulator, policy, episodes, seed, watch=decide)
    simulator.close()
    return Verdict.of(flown), worst


class Onnx:
    def __init__(self, files):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(files[0], options)

    def __call__(self, observations):
        (port,) = self.session.get_inputs()
        dtype = np.float64 if port.type == "tensor(double)" else np.float32
        rows = np.asarray(observations, dtype).reshape(len(observations), port.shape[1])
        return self.session.run(None, {"observation": rows})[0]


def build_for_cortex_m4(files):
    """Every function of policy.c, linked with what it needs of libm: the file, and its bytes."""
    program = files[1].with_suffix(".elf")
    kept = [f"-Wl,-u,{name}" for name in re.findall(r"^\w+ (\w+)\(", files[1].read_text(), re.M)]
    link = ["-nostartfiles", "--specs=nano.specs", "-Wl,--gc-sections", "-Wl,-e,policy_act"]
    run(CROSS_COMPILER, *STRICT, *CORTEX_M4, *link, *kept, files[1], "-lm", "-o", program)
    code, data = run("arm-none-eabi-size", program).splitlines()[1].split()[:2]
    return program, int(code) + int(data)
