"""`perilune tune`."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from tyro import conf

from perilune.api.sweeps import SEEDS
from perilune.api.tuning import tune
from perilune.cli import sweeps
from perilune.cli.arguments import Changes, Count
from perilune.cli.commands.sweep import ManyRuns
from perilune.cli.progress import jobs_bar


@dataclass
class Tune(ManyRuns):
    """Search for better settings, confirm them on fresh seeds, and write a file for train."""

    trials: Annotated[int, conf.arg(metavar="N")] = 30
    """How many sets of values to try."""
    search: Annotated[conf.UseAppendAction[list[str]], conf.arg(metavar="KEY=VALUES")] = field(
        default_factory=list
    )
    """A setting's choices A,B,C or range LOW:HIGH or LOW:HIGH:log. Repeat it for each setting.
    Without it, the learner's rates, discount and exploration are varied."""
    score: Annotated[Literal["return", "success"] | None, conf.arg(metavar="return|success")] = None
    """What to raise: the return, or the success rate if the mission's own settings are varied."""
    seeds: Annotated[int, conf.arg(metavar="N")] = 3
    """For each trial that is not pruned."""
    confirm: Annotated[int, conf.arg(metavar="N")] = SEEDS
    """Fresh seeds for the winner, and for the untuned settings beside it."""
    parallel: Count = None
    """Trials under way at a time; otherwise twice the workers."""

    def __call__(self, changes: Changes) -> None:
        search = sweeps.parse("--search", self.search, sweeps.values_or_range)
        with jobs_bar() as progress:
            result = tune(
                self.mission,
                trials=self.trials,
                search=search,
                score=self.score,
                seeds=self.seeds,
                confirm=self.confirm,
                parallel=self.parallel,
                **self.options(changes),
                progress=progress,
            )
        print(result.to_json() if self.json else sweeps.tuned(result))
