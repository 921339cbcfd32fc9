import itertools
import time

import pytest

from perilune.core.cores import CORES_VARIABLE, in_threads


@pytest.mark.parametrize("cores", ["1", "3"])
def test_threads_keep_the_order_and_read_only_a_little_ahead(cores, monkeypatch):
    monkeypatch.setenv(CORES_VARIABLE, cores)
    numbers = itertools.count()
    results = in_threads(lambda number: time.sleep(0.01 * (number % 2 == 0)) or -number, numbers)
    assert list(itertools.islice(results, 6)) == [0, -1, -2, -3, -4, -5]
    assert next(numbers) <= 6 + int(cores)
