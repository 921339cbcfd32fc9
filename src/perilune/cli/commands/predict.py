"""`perilune predict`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar

from tyro import conf

from perilune.api.prediction import predict
from perilune.cli.arguments import Changes, Count
from perilune.cli.prediction_text import prediction


@dataclass
class Predict:
    """Score a run's world model on fresh episodes of random actions, and draw what it foresees."""

    takes_settings: ClassVar = False
    run: Annotated[conf.Positional[Path], conf.arg(metavar="RUN")]
    """The folder of a run of the world-model learner."""
    out: Annotated[Path | None, conf.arg(metavar="F.png")] = None
    """The sheet of pictures, with a film beside it as F.gif; otherwise in the run's folder."""
    episodes: Count = None
    """How many to record: 500 unless told, or 50 of a gym:ID."""
    seed: int = 0
    """Episode k has this seed + k."""
    overwrite: bool = False
    """Replace a file that perilune did not write."""
    json: bool = False
    """Print one JSON object, and draw only if --out is given."""

    def __call__(self, changes: Changes) -> None:
        from perilune.runs.run import PREDICTION_SHEET

        out = self.out or (None if self.json else self.run / PREDICTION_SHEET)
        scores = predict(
            self.run, out=out, episodes=self.episodes, seed=self.seed, overwrite=self.overwrite
        )
        print(scores.to_json() if self.json else prediction(scores))
        if out and scores.windows and not self.json:
            print(f"\nPictures: {out} {out.with_suffix('.gif')}")
