import logging

import pytest

from perilune.core.notices import log
from perilune.formats.motor_file import _read_motor
from perilune.formats.table_file import say_once


@pytest.fixture
def said(monkeypatch):
    """What the readers say in passing, as if no file had been read before."""
    say_once.cache_clear()
    _read_motor.cache_clear()
    notices, handler = [], logging.Handler()
    handler.emit = lambda record: notices.append(record.getMessage())
    monkeypatch.setattr(log, "handlers", [handler])
    return notices
