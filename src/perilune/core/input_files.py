"""Files that settings name, such as a thrust curve. A run keeps a copy of each."""

import hashlib
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic_core import PydanticCustomError, core_schema

from perilune.core.errors import InputError

if TYPE_CHECKING:
    from pydantic import BaseModel

MAX_INPUT_BYTES = 50_000_000  # a minute's test at 10 kHz, with eight channels, is 40 MB
COPIES = "inputs"  # the folder of a run that holds them
UNREADABLE = "unreadable_file"  # the type of pydantic's error


class _Located(str):
    """Text from a file. Should it prove to be a path, it starts from that file's folder."""

    folder: Path


def located(value: Any, folder: Path) -> Any:
    """`value`, in which any path, however deep, is relative to `folder`."""
    if isinstance(value, dict):
        return {key: located(part, folder) for key, part in value.items()}
    if isinstance(value, list):
        return [located(part, folder) for part in value]
    if isinstance(value, str):
        value = _Located(value)
        value.folder = folder
    return value


def read_bytes(path: Path, limit_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limit_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    if len(content) > limit_bytes:
        raise InputError(f"{path}: such a file may hold at most {limit_bytes:,} bytes.")
    return content


@dataclass(frozen=True)
class FilePath:
    """A setting that names a file: relative to its TOML file, or else to the current folder.

    The file is read once, when the setting is checked, so the run's copy is what was flown.
    """

    path: Path = field(compare=False)
    content: bytes = field(repr=False)

    @classmethod
    def read(cls, named: str | os.PathLike[str]) -> "FilePath":
        if isinstance(named, FilePath):
            return named
        path = Path(os.path.expanduser(named))  # noqa: PTH111 (pathlib's raises on ~nobody)
        if isinstance(named, _Located):
            if re.search(r"[\0-\x1f]", named):  # as in "motors\thrust.csv"
                raise InputError(
                    f"{str(named)!r}: in TOML a \\ starts an escape. Write / in paths."
                )
            path = named.folder / str(path).replace("\\", "/")  # it may come from Windows
        return cls(path, read_bytes(path, MAX_INPUT_BYTES))

    def __fspath__(self) -> str:
        return str(self.path)

    def __str__(self) -> str:
        return str(self.path)

    @property
    def text(self) -> str:
        # Numbers are ASCII, so a comment in another code page does no harm.
        text = self.content.decode("utf-8-sig", errors="replace")
        if "\0" in text:
            raise InputError(f"{self}: not UTF-8 text. In a spreadsheet, save it as CSV UTF-8.")
        return text

    @property
    def copy_name(self) -> str:
        """Where a run keeps it. The digest parts two files of one name, and shows an edit."""
        digest = hashlib.sha256(self.content.replace(b"\r\n", b"\n"))  # Git may change line ends
        return f"{COPIES}/{digest.hexdigest()[:12]}/{self.path.name}"

    @property
    def is_edited_copy(self) -> bool:
        place = "/".join(self.path.parts[-3:])
        return bool(re.match(f"{COPIES}/[0-9a-f]{{12}}/", place)) and place != self.copy_name

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> core_schema.CoreSchema:
        dump = core_schema.plain_serializer_function_ser_schema(_dump, info_arg=True)
        return core_schema.no_info_plain_validator_function(_validate, serialization=dump)


def files_named(*parts: "BaseModel") -> dict[str, FilePath]:
    """The files that these settings name, by the names of a run's copies."""
    found: dict[str, FilePath] = {}
    for part in parts:
        part.model_dump(mode="json", context=found)
    return found


def _validate(value: Any) -> FilePath:
    if not isinstance(value, str | os.PathLike):
        raise PydanticCustomError("path_type", "Input should be the path of a file")
    try:
        if (file := FilePath.read(value)).is_edited_copy:
            raise InputError(
                f"{file}: this is a run's record of a file, and it has been edited. "
                "Undo the edit, or move the file to a folder of your own and name it there."
            )
        return file
    except ValueError as error:
        raise PydanticCustomError(UNREADABLE, "{error}", {"error": str(error)}) from None


def _dump(value: Any, info: core_schema.SerializationInfo[Any]) -> Any:
    """As JSON it is its copy's name. A dict given as the context collects the copies."""
    if not (isinstance(value, FilePath) and info.mode_is_json()):
        return os.fspath(value) if isinstance(value, FilePath) else value
    if info.context is not None:
        info.context[value.copy_name] = value
    return value.copy_name
