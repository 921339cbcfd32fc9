"""A run's policy as files that need no perilune: an ONNX model, or C for a flight computer."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING

from perilune.core import files
from perilune.core.errors import InputError
from perilune.core.notices import log
from perilune.exports.c_files import SIGNATURE, VECTORS_ENDING, c_files
from perilune.exports.interface import Interface
from perilune.exports.onboard import Computer
from perilune.exports.onnx_model import ONNX_SIGNATURE, onnx_model
from perilune.exports.policies import action_of
from perilune.learners.policy import Policy
from perilune.learners.world_model.policy import FramePolicy
from perilune.runs.flights import record
from perilune.runs.run import Run
from perilune.sim.compiled_scenario import CompiledScenario

if TYPE_CHECKING:
    from perilune.sim.mission import Mission


def write_onnx(run: Run, path: Path) -> list[Path]:
    policy, mission = _exportable(run)
    interface = Interface.of(run, policy, mission)
    return _write({path: onnx_model(action_of(policy), interface)}, ONNX_SIGNATURE, interface)


def write_c(run: Run, stem: Path) -> list[Path]:
    if not re.fullmatch(r"[\w .+-]+", stem.name, re.ASCII):
        raise InputError(f"{stem}: name C files with ASCII letters, digits, '_' and '-'.")
    policy, mission = _exportable(run)
    scenario, computer = run.config.scenario, None
    if (
        mission
        and mission.definition.onboard
        and isinstance(scenario, CompiledScenario)
        and not scenario.camera
    ):
        (flight,) = record(scenario, policy, episodes=1, seed=0)
        computer = Computer(mission, mission.definition.onboard, scenario.states(flight.snapshots))
    interface = Interface.of(run, policy, mission)
    vectors = computer.vectors(policy) if computer else []
    texts = c_files(stem.name, action_of(policy), interface, computer, vectors)
    contents = {stem.with_name(stem.name + ending): text.encode() for ending, text in texts.items()}
    written = _write(contents, SIGNATURE.encode(), interface)
    vectors_path = stem.with_name(stem.name + VECTORS_ENDING)
    if vectors_path not in written and _starts_with(vectors_path, SIGNATURE.encode()):
        vectors_path.unlink()  # an earlier policy's, which would not compile beside this one
    return written


def _write(contents: dict[Path, bytes], signature: bytes, interface: Interface) -> list[Path]:
    """Only an earlier export is replaced, or an empty file such as `mktemp` leaves."""
    for path in contents:
        if path.exists() and path.stat().st_size and not _starts_with(path, signature):
            raise InputError(f"{path} exists, and perilune did not write it. Choose another --out.")
    for path, content in contents.items():
        files.write(path, content)
    log.info("%s", interface.origin)  # so that a stale or failing run is not flown unawares
    return list(contents)


def _starts_with(path: Path, signature: bytes) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(signature)) == signature
    except OSError:
        return False


def _exportable(run: Run) -> tuple[Policy, Mission | None]:
    """An outside environment is not made, so its runs export where it is not installed."""
    policy, scenario = run.policy, run.config.scenario
    if not run.config.learner.trains_policy:
        raise InputError(f"{run.path}: a world-model run with no policy cannot be exported.")
    if isinstance(policy, FramePolicy):
        raise InputError(
            f"{run.path}: a {run.config.learner.name} policy cannot be exported, because it has "
            "memory. Feed-forward networks and Q-tables can."
        )
    if not isinstance(scenario, CompiledScenario):
        return policy, None
    mission = scenario.mission
    if fitted := policy.for_spaces(*scenario.spaces):
        return fitted, mission
    raise InputError(
        f"The policy in {run.path} has other observations or actions than its settings."
    )
