"""`perilune optimal`."""

from dataclasses import dataclass
from json import dumps
from typing import Annotated, ClassVar

from tyro import conf

from perilune.api.optima import optimum
from perilune.cli import text
from perilune.cli.arguments import Changes


@dataclass
class Optimal:
    """Find the least-propellant flight to a rocket's orbit or landing, as a point mass."""

    takes_settings: ClassVar = True
    mission: Annotated[conf.Positional[str], conf.arg(metavar="MISSION")]
    """A preset's name, a vehicle file, or a run's folder."""
    json: bool = False
    """Print one JSON object."""

    def __call__(self, changes: Changes) -> None:
        figures = optimum(self.mission, settings=changes)
        print(dumps(figures, indent=2) if self.json else text.figures(figures))
