"""`perilune train`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from tyro import conf

from perilune.api.training import train
from perilune.cli import text
from perilune.cli.arguments import Changes, Count, Name
from perilune.cli.progress import progress_bar


@dataclass
class Train:
    """Learn to fly a mission. Change any setting by its dotted name, as --learner.width 64."""

    takes_settings: ClassVar = True
    mission: Annotated[conf.Positional[str], conf.arg(metavar="MISSION")]
    """A preset's name, a TOML file, gym:ID for a Gymnasium environment, or module:name."""
    learner: Name = None
    """In place of the mission's own."""
    seed: Count = None
    """Of the training; 0 unless the file gives one."""
    steps: Count = None
    """Train for this many decisions, summed over the slots."""
    episodes: Count = None
    """Train for this many episodes."""
    device: Annotated[Literal["auto", "cpu", "gpu"] | None, conf.arg(metavar="auto|cpu|gpu")] = None
    """For the networks; auto, which picks the quicker, unless the file says otherwise."""
    out: Annotated[Path | None, conf.arg(metavar="RUN")] = None
    """The run's folder; otherwise a new one under runs/."""
    overwrite: bool = False
    """Replace the run that is in that folder."""
    no_pictures: bool = False
    """Draw no learning curve and no flight."""

    def options(self, changes: Changes) -> dict[str, Any]:
        """The keywords that `train`, `sweep` and `tune` share."""
        return {
            "learner": self.learner,
            "seed": self.seed,
            "steps": self.steps,
            "episodes": self.episodes,
            "settings": changes | ({"learner.device": self.device} if self.device else {}),
            "out": self.out,
            "overwrite": self.overwrite,
            "pictures": not self.no_pictures,
        }

    def __call__(self, changes: Changes) -> None:
        with progress_bar() as progress:
            run = train(self.mission, **self.options(changes), progress=progress)
        print(text.finished(run))
