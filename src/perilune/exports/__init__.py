"""A run's policy as files that need no perilune: an ONNX model, or C for a flight computer."""

from __future__ import annotations

from pathlib import Path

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
from perilune.runs.fliers import flier_of
from perilune.runs.flights import record
from perilune.runs.run import CHECKPOINT, CONFIG, EVALUATION, POLICY, Run
from perilune.sim.compiled_scenario import CompiledScenario


def write_onnx(run: Run, path: Path, overwrite: bool) -> list[Path]:
    inputs = [run.path / name for name in (CONFIG, POLICY, CHECKPOINT, EVALUATION)]
    check_outputs(path, overwrite=overwrite, kind=".onnx", inputs=inputs)
    policy, scenario = _exportable(run)
    interface = Interface.of(run, policy, scenario.mission if scenario else None)
    files.write(path, onnx_model(action_of(policy), interface))
    log.info("%s", interface.origin)  # so that a stale or failing run is not flown unawares
    return [path]


def write_c(run: Run, stem: Path, overwrite: bool) -> list[Path]:
    check_stem(stem)
    paths = {ending: stem.with_name(stem.name + ending) for ending in (".h", ".c", VECTORS_ENDING)}
    check_outputs(paths[".h"], paths[".c"], overwrite=overwrite)
    namesake = paths[VECTORS_ENDING].with_suffix(".h")  # another export's, of --out NAME_test
    policy, scenario = _exportable(run)
    computer = None
    if scenario and scenario.definition.onboard and not scenario.camera:
        check_outputs(paths[VECTORS_ENDING], overwrite=overwrite)
        if is_ours(namesake):
            raise InputError(f"{paths[VECTORS_ENDING]} is another export. Choose another --out.")
        (flight,) = record(scenario, policy, episodes=1, seed=0)
        computer = Computer(
            scenario.mission, scenario.definition.onboard, scenario.states(flight.snapshots)
        )
    interface = Interface.of(run, policy, scenario.mission if scenario else None)
    vectors = computer.vectors(policy) if computer else []
    texts = c_files(stem.name, action_of(policy), interface, computer, vectors)
    contents = {paths[ending]: text.encode() for ending, text in texts.items()}
    # An earlier policy's test vectors would not compile beside this one.
    is_stale = is_ours(paths[VECTORS_ENDING]) and not is_ours(namesake)
    files.write_together(contents, removed=[paths[VECTORS_ENDING]] if is_stale else [])
    log.info("%s", interface.origin)
    return list(contents)


def _exportable(run: Run) -> tuple[Policy, CompiledScenario | None]:
    """An outside environment is not made, so its runs export where it is not installed."""
    if isinstance(policy := run.policy, FramePolicy):
        raise InputError(
            f"{run.path}: a {run.config.learner.name} run cannot be exported, because it has "
            "memory. Feed-forward networks and Q-tables can."
        )
    if run.config.scenario.is_outside:
        return policy, None
    flier = flier_of(run)
    return flier.controller, flier.scenario  # type: ignore[return-value]
