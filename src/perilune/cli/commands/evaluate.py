"""`perilune evaluate`."""

import contextlib
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar, Literal

from tyro import conf

from perilune.api.evaluation import evaluate
from perilune.cli import text
from perilune.cli.arguments import Changes, Count, Name
from perilune.reports import wording


@dataclass
class Evaluate:
    """Fly fresh episodes and give a verdict. The mission's settings can be changed for it."""

    takes_settings: ClassVar = True
    run: Annotated[conf.Positional[str], conf.arg(metavar="RUN")]
    """The run's folder or, with --pilot, a mission."""
    pilot: Name = None
    """A scripted pilot, in place of a learned policy."""
    episodes: Count = None
    """How many to fly: 1,000 unless told, or 100 of a gym:ID."""
    seed: int = 0
    """Episode k has this seed + k."""
    simulator: Literal["perilune", "gymnasium"] = "perilune"
    """Ours, or the Gymnasium environment that the mission mirrors."""
    nominal: bool = False
    """Turn the vehicle's dispersions off."""
    optimum: bool = False
    """Also give the gap to the least propellant."""
    trajectories: Annotated[Path | None, conf.arg(metavar="F.csv")] = None
    """Write every step of every episode here."""
    overwrite: bool = False
    """Replace a file that perilune did not write."""
    ray: Annotated[str | None, conf.arg(metavar="ADDRESS")] = None
    """Share the episodes over this Ray cluster."""
    json: bool = False
    """Print one JSON object."""

    def __call__(self, changes: Changes) -> None:
        with contextlib.redirect_stdout(sys.stderr):  # Ray, or an environment, may print
            verdict = evaluate(
                self.run,
                pilot=self.pilot,
                episodes=self.episodes,
                seed=self.seed,
                simulator=self.simulator,
                settings=changes,
                nominal=self.nominal,
                optimum=self.optimum,
                trajectories=self.trajectories,
                overwrite=self.overwrite,
                ray=self.ray,
            )
        print(verdict.to_json() if self.json else text.verdict(verdict, self._replay(changes)))

    def _replay(self, changes: Changes) -> str | None:
        """The command that repeats these episodes, up to its seed. Only ours can be replayed."""
        if self.simulator == "gymnasium":
            return None
        options = wording.options(changes, self.nominal, self.pilot)
        return f"perilune replay {shlex.quote(self.run)} {options}".rstrip()
