"""A sweep: which runs it is made of, the folder that holds them, and what they came to."""

import contextlib
import dataclasses
import hashlib
import itertools
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from perilune.core import files
from perilune.core.errors import InputError, PeriluneError, check_count
from perilune.core.tables import Tables, setting, stack
from perilune.runs.config import RunConfig, configure
from perilune.runs.run import CHECKPOINT, CONFIG, POLICY, Run, locked, usual_folder
from perilune.runs.statistics import Spread
from perilune.runs.verdict import Verdict
from perilune.sim.simulator import MAX_SEED

MAX_SEEDS, MAX_RUNS = 1000, 100_000
MAX_NAME_BYTES = 200
RESULTS, REPORT = "results.json", "report.html"


class Cell(NamedTuple):
    """One combination of settings. Its runs lie in a folder of its name."""

    name: str
    settings: Tables  # those that set it apart
    config: RunConfig

    def runs(self, folder: Path, seeds: int) -> dict[Path, RunConfig]:
        return {
            folder / self.name / f"seed-{seed}": dataclasses.replace(self.config, seed=seed)
            for seed in range(self.config.seed, self.config.seed + seeds)
        }


@dataclasses.dataclass(frozen=True)
class Outcome:
    """How one run ended: with a verdict, or else with an error."""

    path: Path
    seed: int
    verdict: Verdict | None = None
    error: str | None = None


@dataclasses.dataclass(frozen=True)
class Row:
    """The runs of one cell. The spreads are over those that finished."""

    name: str
    settings: Tables
    success_rate: Spread | None
    return_mean: Spread | None
    runs: list[Outcome]

    @classmethod
    def of(cls, cell: Cell, runs: list[Outcome]) -> "Row":
        def spread(score: str) -> Spread | None:
            scores = {run.seed: getattr(run.verdict, score) for run in runs if run.verdict}
            if all(value is None for value in scores.values()):
                return None
            return Spread.of([value or 0.0 for value in scores.values()], list(scores))

        return cls(cell.name, cell.settings, spread("success_rate"), spread("return_mean"), runs)


@dataclasses.dataclass(frozen=True)
class Sweep:
    path: Path
    rows: list[Row]
    report: Path | None = None

    @property
    def runs(self) -> list[Run]:
        """Those that finished."""
        return [Run(run.path) for row in self.rows for run in row.runs if run.verdict]

    @property
    def failures(self) -> list[Outcome]:
        return [run for row in self.rows for run in row.runs if run.error]

    def to_json(self) -> str:
        return json.dumps(dataclasses.asdict(self), indent=2, default=str)


def check_seeds(config: RunConfig, seeds: int) -> None:
    if config.seed + seeds - 1 > MAX_SEED:
        raise InputError("The last seed would be past 2^62. Start from a lower one.")


def check_varied(keys: Iterable[str], changes: Mapping[str, Any]) -> None:
    for key in keys:
        if key in ("seed", "format", "name"):
            raise InputError(f"'{key}' cannot be varied. For several seeds, give --seeds.")
        if setting(stack({}, changes), key) is not None:
            raise InputError(f"'{key}' is both set and varied. Choose one.")


def choices(key: str, values: Any) -> list[Any]:
    """As a list of plain values, from a list, a range or an array."""
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        raise InputError(f"'{key}' needs a list of values, not {values!r}.")
    taken = itertools.islice(values, MAX_RUNS + 1)
    plain = [value.tolist() if hasattr(value, "tolist") else value for value in taken]
    if not plain:
        raise InputError(f"'{key}' needs at least one value.")
    if len(set(map(repr, plain))) < len(plain):
        raise InputError(f"'{key}' has the same value twice.")
    return plain


def plan(
    mission: str | PathLike[str], changes: Mapping[str, Any], grid: Mapping[str, Any], seeds: int
) -> list[Cell]:
    """Every combination of the grid's values, checked."""
    check_count("seeds", seeds, MAX_SEEDS)
    check_varied(grid, changes)
    axes = [choices(key, values) for key, values in grid.items()]
    if (runs := seeds * math.prod(map(len, axes))) > MAX_RUNS:
        raise InputError(f"That is {runs:,} runs; the limit is {MAX_RUNS:,}.")
    combinations = (dict(zip(grid, values, strict=True)) for values in itertools.product(*axes))
    cells = [Cell(_name(own), own, configure(mission, {**changes, **own})) for own in combinations]
    check_seeds(cells[0].config, seeds)
    return cells


def describe(settings: Tables) -> list[str]:
    """Each as KEY=VALUE, the way it would be typed."""
    return [
        f"{key}={value if isinstance(value, str | PathLike) else json.dumps(value, default=str)}"
        for key, value in settings.items()
    ]


def _name(settings: Tables) -> str:
    """One that any file system takes, and that no other settings share."""
    text = ",".join(describe(dict(sorted(settings.items()))))
    safe = re.sub(r"[^\w.,=+-]+", "_", text, flags=re.ASCII)[:MAX_NAME_BYTES]
    return safe if safe == text else f"{safe}-{hashlib.sha256(text.encode()).hexdigest()[:8]}"


def default_folder(config: RunConfig, kind: str) -> Path:
    """Never numbered, so that the same command finds it again."""
    return usual_folder(f"{config.name}-{kind}")


@contextlib.contextmanager
def claimed(folder: Path, kind: str) -> Iterator[Path]:
    """Holds a folder that is new, or that this kind of command made. Yields its marker file."""
    marker = folder / f"{kind}.json"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        taken = any(not file.name.startswith(".") for file in folder.iterdir())
    except OSError as error:
        raise PeriluneError(f"Cannot make {error.filename}: {error.strerror}.") from None
    if taken and not _is_marker(marker):
        raise InputError(f"{folder} holds files that no {kind} made. Choose another folder.")
    with locked(folder):
        if not marker.exists():
            files.write(marker, b"{}\n")
        yield marker


def _is_marker(path: Path) -> bool:
    """Other tools have a sweep.json too. Ours is empty, or defines a search."""
    try:
        content = json.loads(path.read_bytes())
        return content == {} or {"settings", "space", "parallel"} <= content.keys()
    except (OSError, ValueError, AttributeError):
        return False


def holds(path: Path, config: RunConfig) -> bool:
    """Whether the run at `path` has these settings."""
    return (path / CONFIG).is_file() and Run(path).config.tables() == config.tables()


def refuse_other_runs(folder: Path, cells: list[Cell], seeds: int) -> None:
    """A run that never trained, as after a mistaken setting, is nothing to lose."""
    for path, config in (run for cell in cells for run in cell.runs(folder, seeds).items()):
        trained = (path / CHECKPOINT).exists() or (path / POLICY).exists()
        if trained and not holds(path, config):
            raise InputError(
                f"{path} holds a run with other settings. "
                "Choose another folder, or replace it with --overwrite."
            )


def reasons(errors: Iterable[str | None]) -> str:
    """The first few that differ."""
    return " ".join([error for error in dict.fromkeys(errors) if error][:3])
