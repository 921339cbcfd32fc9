"""`perilune sweep`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from tyro import conf

from perilune.api.sweeps import SEEDS, sweep
from perilune.cli import sweeps
from perilune.cli.arguments import Changes, Count
from perilune.cli.commands.train import Train
from perilune.cli.progress import jobs_bar
from perilune.core.errors import PeriluneError


@dataclass
class ManyRuns(Train):
    """The options that `sweep` and `tune` share."""

    out: Annotated[Path | None, conf.arg(metavar="DIR")] = None
    """The folder; otherwise one under runs/. What it already holds is not trained again."""
    overwrite: bool = False
    """Replace what is in that folder."""
    workers: Count = None
    """Runs at a time; otherwise one for each core."""
    ray: Annotated[str | None, conf.arg(metavar="ADDRESS")] = None
    """Train on this Ray cluster: its head's HOST:PORT, or auto."""
    json: bool = False
    """Print one JSON object."""

    def options(self, changes: Changes) -> dict[str, Any]:
        return super().options(changes) | {"workers": self.workers, "ray": self.ray}


@dataclass
class Sweep(ManyRuns):
    """Train many seeds, and a grid of settings, in parallel. Ends with a table and a report."""

    seeds: Annotated[int, conf.arg(metavar="N")] = SEEDS
    """How many, counting up from --seed."""
    grid: Annotated[conf.UseAppendAction[list[str]], conf.arg(metavar="KEY=A,B")] = field(
        default_factory=list
    )
    """A setting's values, as learner.width=32,64. Repeat it to get every combination."""

    def __call__(self, changes: Changes) -> None:
        grid = sweeps.parse("--grid", self.grid, sweeps.values)
        with jobs_bar() as progress:
            result = sweep(
                self.mission,
                seeds=self.seeds,
                grid=grid,
                **self.options(changes),
                progress=progress,
            )
        print(result.to_json() if self.json else sweeps.swept(result))
        if failed := len(result.failures):
            total = failed + len(result.runs)
            raise PeriluneError(
                f"{failed} of {total} runs failed. The command, repeated, retries them."
            )
