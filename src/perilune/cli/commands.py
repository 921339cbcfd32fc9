"""The commands. Their fields are the arguments, and their docstrings the help."""

from dataclasses import dataclass
from json import dumps
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from tyro import conf

from perilune import api
from perilune.cli import text
from perilune.cli.progress import progress_bar

Changes = dict[str, Any]
Name = Annotated[str | None, conf.arg(metavar="NAME")]
Count = Annotated[int | None, conf.arg(metavar="N")]


@dataclass
class List:
    """Show the missions, their scripted pilots, and the learners."""

    takes_settings: ClassVar = False

    def __call__(self, changes: Changes) -> None:
        print(text.catalogue())


@dataclass
class Train:
    """Learn to fly a mission. Change any setting by its dotted name, as --learner.width 64."""

    takes_settings: ClassVar = True
    mission: Annotated[conf.Positional[str], conf.arg(metavar="MISSION")]
    """A preset's name, a TOML file, or gym:ID for a Gymnasium environment."""
    learner: Name = None
    """In place of the mission's own."""
    seed: Count = None
    """Of the training; 0 unless the file gives one."""
    steps: Count = None
    """Train for this many decisions, summed over the slots."""
    episodes: Count = None
    """Train for this many episodes."""
    out: Annotated[Path | None, conf.arg(metavar="RUN")] = None
    """The run's folder; otherwise a new one under runs/."""
    overwrite: bool = False
    """Replace the run that is in that folder."""
    no_pictures: bool = False
    """Draw no learning curve and no flight."""

    def __call__(self, changes: Changes) -> None:
        with progress_bar() as progress:
            run = api.train(
                self.mission,
                learner=self.learner,
                seed=self.seed,
                steps=self.steps,
                episodes=self.episodes,
                settings=changes,
                out=self.out,
                overwrite=self.overwrite,
                pictures=not self.no_pictures,
                progress=progress,
            )
        print(text.finished(run))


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
            run = api.resume(self.run, pictures=not self.no_pictures, progress=progress)
        print(text.finished(run))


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
    json: bool = False
    """Print one JSON object."""

    def __call__(self, changes: Changes) -> None:
        verdict = api.evaluate(
            self.run,
            pilot=self.pilot,
            episodes=self.episodes,
            seed=self.seed,
            simulator=self.simulator,
            settings=changes,
            nominal=self.nominal,
            optimum=self.optimum,
            trajectories=self.trajectories,
        )
        print(verdict.to_json() if self.json else text.verdict(verdict))


@dataclass
class Replay:
    """Draw one episode, as a film or as a picture of its path."""

    takes_settings: ClassVar = True
    run: Annotated[conf.Positional[str], conf.arg(metavar="RUN")]
    """The run's folder or, with --pilot, a mission."""
    out: Annotated[Path, conf.arg(metavar="F.gif|F.mp4|F.png")]
    """The file to write."""
    pilot: Name = None
    """A scripted pilot, in place of a learned policy."""
    seed: int = 0
    """Of the episode, as in evaluate."""

    def __call__(self, changes: Changes) -> None:
        outcome = api.replay(self.run, self.out, pilot=self.pilot, seed=self.seed, settings=changes)
        print(f"{self.out}: seed {self.seed}, {outcome}")


@dataclass
class Optimal:
    """Find the least-propellant flight of a rocket, as a point mass."""

    takes_settings: ClassVar = True
    mission: Annotated[conf.Positional[str], conf.arg(metavar="MISSION")]
    """A preset's name, a vehicle file, or a run's folder."""
    json: bool = False
    """Print one JSON object."""

    def __call__(self, changes: Changes) -> None:
        figures = api.optimum(self.mission, settings=changes)
        print(dumps(figures, indent=2) if self.json else text.figures(figures))


Command = List | Train | Resume | Evaluate | Replay | Optimal
STYLE = (conf.FlagCreatePairsOff,)
