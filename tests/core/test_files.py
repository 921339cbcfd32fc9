import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from perilune.core import files
from perilune.core.errors import PeriluneError

OLD = {"a.h": b"old", "a.c": b"old", "a_test.c": b"old"}
WRITE = """
from pathlib import Path
from perilune.core import files
def write():
    files.write_together({Path("a.h"): b"new", Path("a.c"): b"new" * 999}, [Path("a_test.c")])
"""


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.fixture
def old_files():
    for name, content in OLD.items():
        Path(name).write_bytes(content)


def test_a_disk_with_room_for_the_first_file_alone_keeps_all_the_old_ones(old_files, python):
    said = python(f"""{WRITE}
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
try:
    write()
except files.PeriluneError as error:
    print(error)
""")
    assert (said, contents()) == ("Cannot write a.c: File too large.", OLD)


@pytest.mark.parametrize("failing", range(5))
def test_a_rename_that_fails_undoes_the_others_and_none_mixes_old_and_new(
    old_files, monkeypatch, failing
):
    turns, rename = iter(range(99)), Path.replace

    def fail_in_turn(source, target):
        assert len({path.read_bytes() for path in Path().glob("a*")}) <= 1  # what a kill leaves
        if next(turns) == failing:
            raise PermissionError(13, "In use")
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", fail_in_turn)
    with pytest.raises(PeriluneError, match="In use"):
        files.write_together({Path("a.h"): b"new", Path("a.c"): b"new"}, [Path("a_test.c")])
    assert contents() == OLD


def test_a_kill_in_the_slow_work_leaves_nothing(old_files):
    program = f"""{WRITE}
import os
with files.replacing(Path("a.c")) as file:
    file.write(bytes(100_000))
    os.kill(os.getpid(), {signal.SIGKILL:d})
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == -signal.SIGKILL
    assert contents() == OLD


def test_what_a_kill_left_goes_with_the_next_write_and_work_under_way_stays(monkeypatch):
    for name in (".partial-1-a.c", ".partial-1-old-a.c", ".partial-1-b.c", ".partial-notes"):
        Path(name).touch()
    files.write(Path("a.c"), b"new")
    assert set(contents()) == {"a.c", ".partial-1-b.c", ".partial-notes"}
    monkeypatch.setattr(time, "time", lambda now=time.time(): now + 2 * 3600)  # noqa: B008
    files.write(Path("a.c"), b"new")
    assert set(contents()) == {"a.c", ".partial-notes"}
