import pytest


@pytest.mark.parametrize("mission", ["herding", "spaceship"])
def test_a_mission_is_declared_without_numba_or_matplotlib(python, mission):
    code = f"import sys, perilune.missions.{mission}.mission; print(*sys.modules)"
    assert not {"numba", "matplotlib"} & set(python(code).split())
