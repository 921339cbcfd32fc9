"""A run's policy as files that need no perilune: an ONNX model, or C for a flight computer."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from gymnasium import spaces

from perilune.core import files
from perilune.core.errors import InputError
from perilune.core.notices import log
from perilune.core.outputs import check_outputs, is_ours
from perilune.exports.c_files import VECTORS_ENDING, c_files
from perilune.exports.c_names import check_stem
from perilune.exports.interface import Interface
from perilune.exports.onboard import Computer
from perilune.exports.onnx_model import onnx_model
from perilune.exports.policies import action_of
from perilune.learners.policy import Policy
from perilune.learners.world_model.policy import FramePolicy
from perilune.runs.flights import record
from perilune.runs.run import CHECKPOINT, CONFIG, EVALUATION, POLICY, Run
from perilune.sim.compiled_scenario import CompiledScenario

if TYPE_CHECKING:
    from perilune.sim.mission import Mission


def write_onnx(run: Run, path: Path, overwrite: bool) -> list[Path]:
    inputs = [run.path / name for name in (CONFIG, POLICY, CHECKPOINT, EVALUATION)]
    check_outputs(path, overwrite=overwrite, kind=".onnx", inputs=inputs)
    policy, mission = _exportable(run)
    interface = Interface.of(run, policy, mission)
    files.write(path, onnx_model(action_of(policy), interface))
    log.info("%s", interface.origin)  # so that a stale or failing run is not flown unawares
    return [path]


def write_c(run: Run, stem: Path, overwrite: bool) -> list[Path]:
    check_stem(stem)
    paths = {ending: stem.with_name(stem.name + ending) for ending in (".h", ".c", VECTORS_ENDING)}
    check_outputs(paths[".h"], paths[".c"], overwrite=overwrite)
    namesake = paths[VECTORS_ENDING].with_suffix(".h")  # another export's, of --out NAME_test
    policy, mission = _exportable(run)
    scenario, computer = run.config.scenario, None
    if mission and mission.onboard and isinstance(scenario, CompiledScenario):
        check_outputs(paths[VECTORS_ENDING], overwrite=overwrite)
        if is_ours(namesake):
            raise InputError(f"{paths[VECTORS_ENDING]} is another export. Choose another --out.")
        (flight,) = record(scenario, policy.act, episodes=1, seed=0)
        computer = Computer(mission, mission.onboard, scenario.states(flight.snapshots))
    interface = Interface.of(run, policy, mission)
    vectors = computer.vectors(policy) if computer else []
    texts = c_files(stem.name, action_of(policy), interface, computer, vectors)
    contents = {paths[ending]: text.encode() for ending, text in texts.items()}
    # An earlier policy's test vectors would not compile beside this one.
    is_stale = is_ours(paths[VECTORS_ENDING]) and not is_ours(namesake)
    files.write_together(contents, removed=[paths[VECTORS_ENDING]] if is_stale else [])
    log.info("%s", interface.origin)
    return list(contents)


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
    mission, seen = scenario.mission, policy.observation_space
    if isinstance(seen, spaces.Box) and len(seen.shape) > 1:  # a camera's frames
        mission = replace(mission, observation_space=seen, observation_names=(), onboard=None)
    if fitted := policy.for_spaces(mission.observation_space, mission.action_space):
        return fitted, mission
    raise InputError(
        f"The policy in {run.path} has other observations or actions than its settings."
    )
