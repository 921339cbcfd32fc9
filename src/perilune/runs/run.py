"""The run folder."""

import contextlib
import functools
import itertools
import json
import os
import re
import shutil
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from perilune.core import files, shell
from perilune.core.errors import InputError, PeriluneError
from perilune.core.input_files import COPIES, FilePath
from perilune.core.tables import read_toml
from perilune.learners.policies import policy_from_arrays
from perilune.learners.policy import NO_POLICY, Policy
from perilune.runs import migrations, storage
from perilune.runs.config import RunConfig, check_config
from perilune.runs.verdict import Verdict
from perilune.sim.controller import Names

if TYPE_CHECKING:
    from perilune.learners.world_model.scoring import Scores

Result = TypeVar("Result")
CONFIG, POLICY, CHECKPOINT = "config.toml", "policy.safetensors", "checkpoint.safetensors"
METRICS, EVALUATION, LOCK = "metrics.jsonl", "evaluation.json", ".lock"
CURVE, FLIGHT, PATH, TIMELINE = "curve.png", "flight.gif", "path.png", "timeline.png"
PREDICTION = "prediction.json"  # a world model's verdict
PREDICTION_SHEET, PREDICTION_FILM = "prediction.png", "prediction.gif"
PICTURES = CURVE, FLIGHT, PATH, TIMELINE, PREDICTION_SHEET, PREDICTION_FILM
FAILURE = "failure.txt"  # why a sweep's run failed
PRODUCTS = CHECKPOINT, EVALUATION, PREDICTION, POLICY, METRICS, *PICTURES, FAILURE


class Run:
    """A folder that `train` made. It can be used wherever a path can."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()
        if not (self.path / CONFIG).is_file():
            why = f"it has no {CONFIG}" if self.path.is_dir() else "there is no such folder"
            why = "it is a file; give the run's folder" if self.path.is_file() else why
            if inside := runs_inside(self.path):
                why = f"it holds runs, such as {inside[0]}"
            raise InputError(f"{path} is not a run: {why}.")

    def __fspath__(self) -> str:
        return str(self.path)

    __str__ = __fspath__

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r})"

    @classmethod
    def create(
        cls, config: RunConfig, out: str | os.PathLike[str] | None, overwrite: bool
    ) -> "Run":
        config.to_toml()  # first: if it cannot be written, nothing is touched
        try:
            path = _make_folder(config.name, out, overwrite)
            taken = _holds_more_than(path, ())
        except OSError as error:
            raise PeriluneError(f"Cannot make {error.filename}: {error.strerror}.") from None
        if taken and not _is_run(path):
            raise InputError(f"{path} holds files that are not a run. Choose another folder.")
        with locked(path):
            if (path / CONFIG).exists() and not overwrite:
                raise InputError(
                    f"{path} already holds a run. Resume it, choose another folder, "
                    "or replace it with --overwrite."
                )
            for name in PRODUCTS:
                (path / name).unlink(missing_ok=True)
            config.write(path / CONFIG)
            _drop_old_inputs(path, config)
        return cls(path)

    def remove(self) -> None:
        """Where a user has added files, those stay, with the settings that make it a run."""
        with files.naming(self.path):
            with self.locked():
                for name in PRODUCTS:
                    (self.path / name).unlink(missing_ok=True)
            if not _holds_more_than(self.path, [CONFIG]):
                (self.path / CONFIG).unlink()  # first, so that a kill leaves no broken run
                shutil.rmtree(self.path, ignore_errors=True)

    @property
    def resume_command(self) -> str:
        return shell.command("perilune", "resume", self.path)

    def locked(self) -> contextlib.AbstractContextManager[None]:
        """Keeps other processes from training in this folder."""
        return locked(self.path)

    @functools.cached_property
    def config(self) -> RunConfig:
        tables = {"name": self.path.name, **read_toml(self.path / CONFIG)}
        return check_config(tables, str(self.path / CONFIG), stored=True)

    @property
    def policy(self) -> Policy:
        """The best policy so far."""
        if not (self.path / POLICY).exists():
            raise InputError(f"{self.path} has no policy yet. Run: {self.resume_command}")
        return load_policy(self.path / POLICY)

    @property
    def has_policy(self) -> bool:
        """Not before its first checkpoint, nor ever if it trains a world model alone."""
        return self.config.learner.trains_policy and (self.path / POLICY).exists()

    @property
    def names(self) -> Names:
        """What its networks' inputs and outputs mean."""
        for name in (POLICY, CHECKPOINT):
            if (path := self.path / name).exists():
                return _names(path, storage.load(path, path.stem)[1])
        return Names()

    @property
    def is_finished(self) -> bool:
        return (
            self.path / (EVALUATION if self.config.learner.trains_policy else PREDICTION)
        ).exists()

    @property
    def failures(self) -> list[str]:
        """Of its world model, if it has one."""
        return [scores.failure] if (scores := self.prediction) and scores.failure else []

    @property
    def warnings(self) -> list[str]:
        """What a verdict on its policy must say."""
        if self.is_finished:
            return self.failures
        spent = rows[-1]["progress"] if (rows := self.metrics) else 0.0
        return [
            f"The run is unfinished: this is its best policy after {spent:.0%} of its training."
        ]

    def copy_controller(self, folder: Path) -> None:
        """Makes a run there that can fly, in the format that this one is in."""
        for path in [self.path / CONFIG, *self.path.glob(POLICY), *self.path.glob(f"{COPIES}/*/*")]:
            files.write(folder / path.relative_to(self.path), path.read_bytes())

    @property
    def verdict(self) -> Verdict:
        """The evaluation made when training ended."""
        if not (self.path / EVALUATION).exists() and not self.config.learner.trains_policy:
            raise InputError(f"{self.path}: {NO_POLICY}")
        return self._result(EVALUATION, Verdict)

    @property
    def prediction(self) -> "Scores | None":
        """The scores of its world model, once that is trained."""
        if not (self.path / PREDICTION).exists():
            return None
        from perilune.learners.world_model.scoring import Scores

        return self._result(PREDICTION, Scores).judged()

    def _result(self, name: str, kind: Callable[..., Result]) -> Result:
        path = self.path / name
        try:
            return kind(**json.loads(path.read_bytes()))
        except FileNotFoundError:
            raise InputError(f"{self.path} is unfinished. Run: {self.resume_command}") from None
        except (ValueError, TypeError):
            raise InputError(f"{path}: this file is damaged. Run: {self.resume_command}") from None

    @property
    def metrics(self) -> list[dict[str, Any]]:
        """A row for each round of training."""
        path = self.path / METRICS
        lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []  # whole lines only
        try:
            return [json.loads(line) for line in lines]
        except ValueError:
            raise InputError(f"{path}: this file is damaged.") from None

    @property
    def pictures(self) -> list[Path]:
        return [self.path / name for name in PICTURES if (self.path / name).exists()]

    def save_policy(self, policy: Policy, names: Names) -> None:
        storage.save(self.path / POLICY, "policy", policy.to_arrays(), {"names": names._asdict()})

    def save_verdict(self, verdict: Verdict) -> None:
        files.write(self.path / EVALUATION, f"{verdict.to_json()}\n".encode())

    def save_prediction(self, scores: "Scores") -> None:
        files.write(self.path / PREDICTION, f"{scores.to_json()}\n".encode())

    def append_metrics(self, kept_bytes: int, rows: list[dict[str, Any]]) -> int:
        """Add rows after the first `kept_bytes`, and return the file's new size."""
        try:
            with (self.path / METRICS).open("ab") as file:
                file.truncate(min(kept_bytes, file.tell()))
                file.write("".join(f"{json.dumps(row)}\n" for row in rows).encode())
            return (self.path / METRICS).stat().st_size
        except OSError as error:
            raise PeriluneError(f"Cannot write {self.path / METRICS}: {error.strerror}.") from None


def runs_inside(folder: Path) -> list[Path]:
    """Up to two levels down, as in a sweep's folder, and in the order of their numbers."""
    configs = [*folder.glob(f"*/{CONFIG}"), *folder.glob(f"*/*/{CONFIG}")]
    return sorted((config.parent for config in configs), key=_by_number)


def _by_number(path: Path) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path))


def load_policy(path: Path) -> Policy:
    """Of a run's folder, or of its file."""
    if not path.is_file():
        return Run(path).policy
    arrays, notes = storage.load(path, "policy")
    policy = policy_from_arrays(arrays)
    policy.names = _names(path, notes)
    return policy


def _names(path: Path, notes: dict[str, Any]) -> Names:
    names = notes.get("names") or migrations.names(path.with_name(CONFIG))
    return Names(**{role: tuple(values) for role, values in names.items()})


def usual_folder(name: str) -> Path:
    return Path("runs", re.sub(r"[^\w-]+", "-", name).strip("-") or "run")


def _make_folder(name: str, out: str | os.PathLike[str] | None, overwrite: bool) -> Path:
    """`out`, or else the first free one of runs/NAME, runs/NAME-2, and so on."""
    usual = usual_folder(name)
    path = usual if out is None else Path(out).expanduser()
    if out is not None or overwrite:
        path.mkdir(parents=True, exist_ok=True)
        return path
    for number in itertools.count(2):
        with contextlib.suppress(FileExistsError):
            path.mkdir(parents=True)
            break
        path = Path(f"{usual}-{number}")
    return path


def _drop_old_inputs(path: Path, config: RunConfig) -> None:
    """An earlier run's copies go, unless someone has edited them."""
    inputs = config.input_files()
    for old in sorted(path.glob(f"{COPIES}/*/*")):
        with contextlib.suppress(OSError):
            if old.relative_to(path).as_posix() not in inputs and _is_copy(old):
                old.unlink()
                old.parent.rmdir()


def _is_copy(path: Path) -> bool:
    try:
        return FilePath.read(path).copy_name == "/".join(path.parts[-3:])
    except InputError:
        return False


def _holds_more_than(folder: Path, names: Collection[str]) -> bool:
    """Apart from what a run that was stopped as it was made can leave."""

    def is_leftover(path: Path) -> bool:
        place = path.relative_to(folder).parts
        if path.is_dir():
            return place[0] == COPIES and len(place) < 3 and all(map(is_leftover, path.iterdir()))
        return place == (LOCK,) or bool(files.PARTIAL.fullmatch(path.name)) or _is_copy(path)

    return not all(path.name in names or is_leftover(path) for path in folder.iterdir())


def _is_run(path: Path) -> bool:
    return (path / CONFIG).is_file() and {"format", "mission"} <= read_toml(path / CONFIG).keys()


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keeps other processes from training in this folder."""
    import filelock  # slow to import, and only training needs it

    lock = filelock.FileLock(path / LOCK, blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"Another process is training in {path}.") from None
    except OSError as error:
        raise PeriluneError(f"Cannot write in {path}: {error.strerror}.") from None
    try:
        for file in path.iterdir():
            if files.PARTIAL.fullmatch(file.name):  # left by a kill in mid-write
                file.unlink()
        yield
    finally:
        lock.release()
