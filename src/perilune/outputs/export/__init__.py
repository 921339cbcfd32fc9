"""A run's policy as files that need no perilune: an ONNX model, or C for a flight computer."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from gymnasium import spaces

from perilune.core import files
from perilune.core.errors import InputError
from perilune.experiment.flights import record
from perilune.experiment.run import Run
from perilune.learners.policy import Policy
from perilune.missions.scenario import OwnScenario
from perilune.outputs.export.c_files import SIGNATURE, c_files
from perilune.outputs.export.interface import Interface
from perilune.outputs.export.onboard import Computer
from perilune.outputs.export.onnx_model import onnx_model
from perilune.outputs.export.policies import action_of

if TYPE_CHECKING:
    from perilune.core.mission import Mission


def write_onnx(run: Run, path: Path) -> list[Path]:
    if path.exists() and path.suffix.lower() != ".onnx":
        raise InputError(f"{path} exists, and is no .onnx file. Choose another --out.")
    policy, mission = _exportable(run)
    files.write(path, onnx_model(action_of(policy), Interface.of(run, policy, mission)))
    return [path]


def write_c(run: Run, stem: Path) -> list[Path]:
    if not re.fullmatch(r"[\w .+-]+", stem.name, re.ASCII):
        raise InputError(f"{stem}: name C files with ASCII letters, digits, '_' and '-'.")
    policy, mission = _exportable(run)
    scenario, computer = run.config.scenario, None
    if mission and mission.onboard and isinstance(scenario, OwnScenario):
        (flight,) = record(scenario, policy.act, episodes=1, seed=0)
        computer = Computer(mission, mission.onboard, scenario.states(flight.snapshots))
    interface = Interface.of(run, policy, mission)
    vectors = computer.vectors(policy) if computer else []
    texts = c_files(stem.name, action_of(policy), interface, computer, vectors)
    paths = [stem.with_name(stem.name + ending) for ending in texts]
    for path in paths:
        if path.is_file() and not path.read_bytes().startswith(SIGNATURE.encode()):
            raise InputError(f"{path} exists, and perilune did not write it. Choose another --out.")
    for path, text in zip(paths, texts.values(), strict=True):
        files.write(path, text.encode())
    return paths


def _exportable(run: Run) -> tuple[Policy, Mission | None]:
    """An outside environment is not made, so its runs export where it is not installed."""
    policy, scenario = run.policy, run.config.scenario
    if hasattr(policy, "reset"):
        raise InputError(
            f"{run.path}: a {run.config.learner.name} policy cannot be exported, because it has "
            "memory. Feed-forward networks and Q-tables can."
        )
    if not isinstance(scenario, OwnScenario):
        return policy, None
    mission, seen = scenario.mission, policy.observation_space
    if isinstance(seen, spaces.Box) and len(seen.shape) > 1:  # a camera's frames
        mission = replace(mission, observation_space=seen, observation_names=(), onboard=None)
    if fitted := policy.for_spaces(mission.observation_space, mission.action_space):
        return fitted, mission
    raise InputError(
        f"The policy in {run.path} has other observations or actions than its settings."
    )
