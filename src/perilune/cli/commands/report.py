"""`perilune report`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar

from tyro import conf

from perilune.api.reports import report
from perilune.cli.arguments import Changes, Count


@dataclass
class Report:
    """Write the evidence on some runs as one web page, which works offline."""

    takes_settings: ClassVar = True
    runs: Annotated[conf.Positional[list[str]], conf.arg(metavar="RUN...")]
    """Runs' folders, or folders that hold runs."""
    out: Annotated[Path, conf.arg(metavar="F.html")]
    """The file to write."""
    episodes: Count = None
    """Judge every run afresh, on this many."""
    seed: int = 0
    """Episode k has this seed + k."""
    nominal: bool = False
    """Turn the vehicle's dispersions off."""
    overwrite: bool = False
    """Replace a file that perilune did not write."""

    def __call__(self, changes: Changes) -> None:
        print(
            report(
                self.runs,
                self.out,
                episodes=self.episodes,
                seed=self.seed,
                settings=changes,
                nominal=self.nominal,
                overwrite=self.overwrite,
            )
        )
