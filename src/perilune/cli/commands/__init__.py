"""The commands, a file each. Their fields are the arguments, and their docstrings the help."""

from tyro import conf

from perilune.cli.commands.evaluate import Evaluate
from perilune.cli.commands.export import Export
from perilune.cli.commands.list import List
from perilune.cli.commands.motor import Motor
from perilune.cli.commands.optimal import Optimal
from perilune.cli.commands.predict import Predict
from perilune.cli.commands.replay import Replay
from perilune.cli.commands.report import Report
from perilune.cli.commands.resume import Resume
from perilune.cli.commands.sweep import Sweep
from perilune.cli.commands.train import Train
from perilune.cli.commands.tune import Tune

Command = (
    List
    | Train
    | Resume
    | Evaluate
    | Replay
    | Report
    | Export
    | Predict
    | Optimal
    | Motor
    | Sweep
    | Tune
)
STYLE = (conf.FlagCreatePairsOff,)
