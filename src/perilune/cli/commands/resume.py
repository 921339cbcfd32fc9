"""`perilune resume`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar

from tyro import conf

from perilune.api.training import resume
from perilune.cli import text
from perilune.cli.arguments import Changes
from perilune.cli.progress import progress_bar


@dataclass
class Resume:
    """Take a stopped run to its end."""

    takes_settings: ClassVar = False
    run: Annotated[conf.Positional[Path], conf.arg(metavar="RUN")]
    """The run's folder."""
    no_pictures: bool = False
    """Draw no learning curve and no flight."""

    def __call__(self, changes: Changes) -> None:
        with progress_bar() as progress:
            run = resume(self.run, pictures=not self.no_pictures, progress=progress)
        print(text.finished(run))
