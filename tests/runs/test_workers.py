import os
import threading

import pytest

from perilune.core.cores import usable_cores
from perilune.runs.workers import Job, JobError, hire


def test_a_worker_outlives_a_jobs_error_and_keeps_to_its_share_of_the_cores(tmp_path):
    def state(folder, tell):
        return os.getpid(), usable_cores(), folder

    with hire(None, None) as workers:
        before = workers.submit(Job(state, tmp_path)).result()
        with pytest.raises(JobError, match="ZeroDivisionError") as raised:
            workers.submit(Job(lambda *_: 1 / 0, tmp_path)).result()
        assert workers.submit(Job(state, tmp_path)).result() == before
    assert before[1:] == (1, tmp_path)
    assert "in <lambda>" in raised.value.__notes__[0]
    with pytest.raises(ProcessLookupError):
        os.kill(before[0], 0)


def test_a_job_that_cannot_be_sent_says_so(tmp_path):
    lock = threading.Lock()
    with hire(1, None) as workers, pytest.raises(JobError, match="cannot be sent"):
        workers.submit(Job(lambda *_: lock, tmp_path)).result()


def test_a_workers_standard_input_is_not_the_pipe_that_it_waits_on(tmp_path):
    """On Windows that hangs the loading of a DLL, and anywhere it hangs a job that reads it."""
    with hire(1, None) as workers:
        assert workers.submit(Job(lambda *_: os.read(0, 1), tmp_path)).result(120) == b""
