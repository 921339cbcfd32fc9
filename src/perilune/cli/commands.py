"""The commands: the public function that each calls, and how its result is printed."""

import json
from collections.abc import Callable
from operator import attrgetter, methodcaller
from pathlib import Path
from typing import Any, NamedTuple

import perilune
from perilune.cli import prediction_text, sweep_text, text

Keywords = dict[str, Any]  # of the call


class Command(NamedTuple):
    function: Callable[..., Any]
    text: Callable[[Any, Keywords], str] = lambda result, _: str(result)
    json: Callable[[Any], str] | None = None  # for `--json`
    warnings: Callable[[Any], list[str]] = lambda _: []
    error: Callable[[Any], str | None] = lambda _: None  # fails the command, result and all
    text_defaults: Callable[[Keywords], Keywords] = lambda _: {}  # unless `--json` is given
    note: str = ""  # for the help, where the command does more than its function


def _sheet_in_run(given: Keywords) -> Keywords:
    from perilune.runs.run import PREDICTION_SHEET

    return {"out": Path(given["run"], PREDICTION_SHEET)}


def _dumps(figures: dict[str, Any]) -> str:
    return json.dumps(figures, indent=2)


_to_json, _warnings = methodcaller("to_json"), attrgetter("warnings")
COMMANDS = {
    "list": Command(text.catalogue),
    "train": Command(perilune.train, lambda run, _: text.finished(run), warnings=_warnings),
    "resume": Command(perilune.resume, lambda run, _: text.finished(run), warnings=_warnings),
    "evaluate": Command(
        perilune.evaluate,
        lambda verdict, given: text.verdict(verdict, given["run"], given["simulator"]),
        _to_json,
        _warnings,
    ),
    "replay": Command(
        perilune.replay, lambda outcome, given: f"{given['out']}: seed {given['seed']}, {outcome}"
    ),
    "report": Command(perilune.report),
    "export": Command(perilune.export, lambda paths, _: "\n".join(map(str, paths))),
    "predict": Command(
        perilune.predict,
        lambda scores, given: prediction_text.prediction(scores, Path(given["out"])),
        _to_json,
        lambda scores: [scores.failure] if scores.failure else [],
        text_defaults=_sheet_in_run,
        note="Without --out, the pictures go to the run's folder; with --json, none are made.",
    ),
    "optimal": Command(perilune.optimum, lambda figures, _: text.figures(figures), _dumps),
    "motor": Command(
        perilune.motor,
        lambda motor, _: text.motor(motor),
        lambda motor: _dumps(
            {"name": motor.name, "impulse_class": motor.impulse_class, **motor.figures}
        ),
    ),
    "sweep": Command(
        perilune.sweep,
        lambda sweep, _: sweep_text.swept(sweep),
        _to_json,
        sweep_text.warnings,
        sweep_text.error,
    ),
    "tune": Command(
        perilune.tune,
        lambda tuning, _: sweep_text.tuned(tuning),
        _to_json,
        lambda tuning: sweep_text.warnings(tuning.confirmation),
    ),
}
