"""`perilune export`."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from tyro import conf

from perilune.api.exports import export
from perilune.cli.arguments import Changes


@dataclass
class Export:
    """Write a run's policy as C for a flight computer, or as an ONNX model."""

    takes_settings: ClassVar = False
    run: Annotated[conf.Positional[str], conf.arg(metavar="RUN")]
    """A run's folder."""
    format: Annotated[Literal["onnx", "c"] | None, conf.arg(metavar="onnx|c")] = None
    """Unless given: onnx if --out ends in .onnx, and otherwise c."""
    out: Annotated[str | None, conf.arg(metavar="PATH")] = None
    """The ONNX file, or the name of PATH.c and PATH.h. Unless given: policy."""
    overwrite: bool = False
    """Replace a file that perilune did not write."""

    def __call__(self, changes: Changes) -> None:
        print(*export(self.run, self.out, format=self.format, overwrite=self.overwrite), sep="\n")
