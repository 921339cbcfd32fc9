"""`perilune motor`."""

from dataclasses import dataclass
from json import dumps
from typing import Annotated, ClassVar

from tyro import conf

from perilune.api.motors import motor
from perilune.cli import text
from perilune.cli.arguments import Changes, Name


@dataclass
class Motor:
    """Sum up a thrust curve: its impulse, burn time, thrust and masses."""

    takes_settings: ClassVar = False
    file: Annotated[conf.Positional[str], conf.arg(metavar="FILE")]
    """A RASP .eng, RockSim .rse or CSV file."""
    name: Name = None
    """Which motor, if the file holds several."""
    json: bool = False
    """Print one JSON object."""

    def __call__(self, changes: Changes) -> None:
        curve = motor(self.file, name=self.name)
        if self.json:
            named = {"name": curve.name, "impulse_class": curve.impulse_class}
            print(dumps(named | curve.figures, indent=2))
        else:
            print(f"Motor {curve.name!r}, class {curve.impulse_class}")
            print(text.figures(curve.figures))
