"""Writing files so that a kill or a full disk leaves the old ones whole, and nothing else."""

import contextlib
import io
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO

from perilune.core.errors import PeriluneError

PARTIAL = re.compile(r"\.partial-\d+-((?:old-)?(.+))")  # a file on its way in, or out
ABANDONED_AFTER_S = 3600  # a partial file is in use only while it is copied and renamed


def write(path: Path, content: bytes | IO[bytes]) -> None:
    with _staged({path: content}) as new, naming(path):
        new[path].replace(path)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Yields a file for slow work to fill. It has no name, so it goes with a killed process."""
    with naming(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=path.parent) as draft:
            yield draft
            draft.seek(0)
            write(path, draft)


def write_together(contents: Mapping[Path, bytes], removed: Iterable[Path] = ()) -> None:
    """Either all of this is done, or none.

    The old files all leave before the first new one comes, so that even a kill never mixes them.
    """
    old = {path: _partial(path, "old-") for path in [*contents, *removed] if path.exists()}
    with _staged(contents) as new, contextlib.ExitStack() as undo:
        for path in old:
            with naming(path):
                path.replace(old[path])
            undo.callback(old[path].replace, path)
        for path in new:
            with naming(path):
                new[path].replace(path)
            undo.callback(path.unlink)
        undo.pop_all()
    _remove(old.values())


@contextlib.contextmanager
def _staged(contents: Mapping[Path, bytes | IO[bytes]]) -> Iterator[dict[Path, Path]]:
    """Yields where each file's content lies, whole and on the disk, ready to be renamed."""
    new = {path: _partial(path) for path in contents}
    try:
        for path, content in contents.items():
            source = io.BytesIO(content) if isinstance(content, bytes) else content
            with naming(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                _remove(_abandoned(path))
                with new[path].open("wb") as file:
                    shutil.copyfileobj(source, file)
                    file.flush()
                    os.fsync(file)
        yield new
    finally:
        _remove(new.values())


def _partial(path: Path, role: str = "") -> Path:
    return path.with_name(f".partial-{os.getpid()}-{role}{path.name}")


def _abandoned(path: Path) -> Iterator[Path]:
    """What a kill left of this file, and long ago of any other in its folder."""
    for other in path.parent.glob(".partial-*"):
        with contextlib.suppress(OSError):  # its writer has just renamed it
            age_s, partial = time.time() - other.stat().st_ctime, PARTIAL.fullmatch(other.name)
            if partial and (path.name in partial.groups() or age_s > ABANDONED_AFTER_S):
                yield other


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        with contextlib.suppress(OSError):
            path.unlink()


@contextlib.contextmanager
def naming(path: object) -> Iterator[None]:
    """Turns a fault of the disk into a message about this file."""
    try:
        yield
    except OSError as error:
        raise PeriluneError(f"Cannot write {path}: {error.strerror or error}.") from None
