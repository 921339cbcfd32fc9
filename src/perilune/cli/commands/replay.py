"""`perilune replay`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar

from tyro import conf

from perilune.api.replays import replay
from perilune.cli.arguments import Changes, Name


@dataclass
class Replay:
    """Draw one episode, as a film, a picture of its path, or a web page that plays it."""

    takes_settings: ClassVar = True
    run: Annotated[conf.Positional[str], conf.arg(metavar="RUN")]
    """The run's folder or, with --pilot, a mission."""
    out: Annotated[Path, conf.arg(metavar="F.gif|F.mp4|F.png|F.html")]
    """The file to write."""
    pilot: Name = None
    """A scripted pilot, in place of a learned policy."""
    seed: int = 0
    """Of the episode, as in evaluate."""
    nominal: bool = False
    """Turn the vehicle's dispersions off."""
    overwrite: bool = False
    """Replace a file that perilune did not write."""

    def __call__(self, changes: Changes) -> None:
        outcome = replay(
            self.run,
            self.out,
            pilot=self.pilot,
            seed=self.seed,
            settings=changes,
            nominal=self.nominal,
            overwrite=self.overwrite,
        )
        print(f"{self.out}: seed {self.seed}, {outcome}")
