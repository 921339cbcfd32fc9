"""`perilune motor`."""

from dataclasses import dataclass
from json import dumps
from typing import Annotated, ClassVar

from tyro import conf

from perilune import api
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
        motor = api.motor(self.file, name=self.name)
        if self.json:
            named = {"name": motor.name, "impulse_class": motor.impulse_class}
            print(dumps(named | motor.figures, indent=2))
        else:
            print(f"Motor {motor.name!r}, class {motor.impulse_class}")
            print(text.figures(motor.figures))
