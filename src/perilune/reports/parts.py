"""Pictures and pages run a user's code and others' renderers, which may raise anything."""

import contextlib
from collections.abc import Iterator

from perilune.core.errors import PeriluneError, blame
from perilune.core.notices import log


@contextlib.contextmanager
def needed(lacking: str) -> Iterator[None]:
    """A part that cannot be made gives one message."""
    try:
        yield
    except PeriluneError:
        raise
    except (Exception, SystemExit) as error:
        raise PeriluneError(f"{lacking} {blame(error)}") from error


@contextlib.contextmanager
def optional(lacking: str, notes: list[str] | None = None) -> Iterator[None]:
    """A part that cannot be made is left out. The log says why, and so do the `notes`."""
    try:
        yield
    except (Exception, SystemExit) as error:
        note = f"{lacking} {error if isinstance(error, PeriluneError) else blame(error)}"
        if note not in (notes or ()):
            log.warning("%s", note)
        if notes is not None:
            notes.append(note)
