"""The exported C, under the flags and the names that people give it."""

import re
from pathlib import Path

import numpy as np
import pytest
from exported import Compiled
from exported import run as run_program
from gymnasium.spaces import Box

import perilune
from perilune.core.errors import InputError
from perilune.exports.c_names import check_members, check_stem
from perilune.runs.config import configure

FAST = "-O3", "-ffast-math"


@pytest.fixture
def brakes(run_of, random_network):
    return run_of(random_network(*configure("air-brakes", {}).scenario.spaces), "air-brakes")


def test_with_fast_math_a_reading_that_is_not_finite_still_changes_nothing(compiler, brakes):
    program = Compiled(perilune.export(brakes), *FAST)
    assert program.call("self_test") == 0
    for name, _ in program.struct("sensors").contents._fields_:
        for value in (np.nan, -np.nan, np.inf, -np.inf):
            sensors, action = program.struct("sensors", **{name: value}), np.zeros(1, np.float32)
            kept = program.struct("memory"), program.struct("commands")
            assert program.call("decide", sensors, kept[0], action, kept[1]) == 1
            assert not any(b"".join([action, *(bytes(each.contents) for each in kept)]))


def test_the_self_test_notices_a_guard_that_fast_math_has_removed(compiler, brakes):
    files = perilune.export(brakes)
    naive = re.sub(r"size_bits\(&(\S+)\) < INFINITY_BITS", r"isfinite(\1)", files[1].read_text())
    files[1].write_text(naive)
    assert Compiled(files).call("self_test") == 0
    assert Compiled(files, *FAST).call("self_test") > 0


@pytest.mark.parametrize("activation", ["tanh", "relu"])
def test_fast_math_does_not_change_what_a_nan_gives(compiler, run_of, random_network, activation):
    policy = random_network(Box(-1, 1, (64,)), Box(2, 3, (4,)), activation=activation)
    files = perilune.export(run_of(policy))
    rows = np.random.default_rng(0).choice([np.nan, np.inf, -np.inf, 0.5], (50, 64))
    actions = Compiled(files, *FAST, "-march=native")(rows)  # vectors swap the sides of a clip
    assert ((actions >= 2) & (actions <= 3)).all()
    np.testing.assert_allclose(actions, Compiled(files)(rows), atol=1e-4)


def test_no_export_can_hide_a_header_that_it_needs(compiler, brakes):
    files = perilune.export(brakes)
    needed = run_program("cc", "-M", "-DPOLICY_TEST_MAIN", *files[1:])
    names = set(re.findall(r"/include/([\w-]+)\.h", needed))
    assert "math" in names
    for name in names | {"Math", "time"}:
        with pytest.raises(InputError, match="would hide C's own"):
            check_stem(Path("c", name))
    with pytest.raises(InputError, match=r"<math\.h>"):
        perilune.export(brakes, "math.c")


def test_an_export_spares_another_that_is_named_like_its_test_vectors(brakes, lander_run):
    other = perilune.export(lander_run, "a_test")
    before = other[1].read_text()
    perilune.export(lander_run, "a")
    with pytest.raises(InputError, match=r"a_test\.c is another export"):
        perilune.export(brakes, "a")
    assert other[1].read_text() == before


def test_a_field_or_a_trigger_whose_name_is_taken_is_refused():
    check_members(["time_s", "act"], ["cut_off", "switch"])
    for fields, functions in ((["switch"], []), (["new"], []), ([], ["decide"])):
        with pytest.raises(InputError, match=(fields + functions)[0]):
            check_members(fields, functions)
