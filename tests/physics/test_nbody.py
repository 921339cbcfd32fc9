import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perilune.physics import nbody
from perilune.physics.vectors import ZERO, Vector
from perilune.sim.compiling import kernel
from perilune.sim.records import Fields


@kernel
def evolve(systems, steps, step):
    system = systems[0]
    nbody.update_gravity(system)
    for _ in range(steps):
        left = step
        while left > 0:
            time = nbody.substep_time(system, left)
            nbody.substep(system, ZERO, time)
            nbody.merge_touching(system)
            left -= time


def evolved(members, steps, step):
    """`members` are (gm, radius, position, velocity). Returns the bodies that are left."""
    systems = nbody.System.pack()
    for gm, radius, position, velocity in members:
        nbody.add_body(Fields(systems[0]), gm, radius, Vector(*position), Vector(*velocity))
    evolve(systems, steps, step)
    return systems["bodies"][0, : systems["count"][0]]


def figure_eight_error(steps):
    place, speed = np.array([0.97000436, -0.24308753, 0]), np.array([-0.93240737, -0.86473146, 0])
    members = [(1, 0, place, -speed / 2), (1, 0, -place, -speed / 2), (1, 0, 0 * place, speed)]
    return np.abs(
        evolved(members, steps, 6.32591398 / steps)["position"] - [place, -place, 0 * place]
    ).max()


def test_the_figure_eight_closes():
    assert figure_eight_error(2000) < 2e-7


def test_the_error_falls_with_the_fourth_power_of_the_step():
    circling = [(0, 0, (1, 0, 0), (0, 1, 0)), (1, 0, (0, 0, 0), (0, 0, 0))]
    errors = [
        np.abs(evolved(circling, n, 2 * math.pi / n)[0]["position"] - (1, 0, 0)).max()
        for n in (400, 800)
    ]
    assert math.log2(errors[0] / errors[1]) == pytest.approx(4, abs=0.3)


@pytest.mark.parametrize("aim", [1.0, 0.3, 0.05])
def test_a_close_pass_keeps_its_energy(aim):
    """At the last aim, the ship passes 0.0008 from the centre at sixty times its speed."""
    ship, _ = evolved(
        [(0, 0, (-10, aim, 0), (5, 0, 0)), (39.3, 0, (0, 0, 0), (0, 0, 0))], 400, 0.01
    )
    energy = ship["velocity"] @ ship["velocity"] / 2 - 39.3 / np.linalg.norm(ship["position"])
    assert energy == pytest.approx(
        12.5 - 39.3 / math.hypot(10, aim), rel=2e-3 if aim < 0.1 else 1e-4
    )


def test_bodies_that_touch_merge_and_keep_their_momentum_and_volume():
    far_ship = (0, 0, (0, 1e6, 0), (0, 0, 0))
    _, merged = evolved(
        [far_ship, (10, 1, (0, 0, 0), (0, 1, 0)), (30, 2, (8, 0, 0), (-2, 1, 0))], 300, 0.01
    )
    assert (merged["gm"], merged["radius"] ** 3) == pytest.approx((40, 9))
    np.testing.assert_allclose(merged["velocity"], (-1.5, 1, 0), atol=1e-9)
    np.testing.assert_allclose(merged["position"], (6 - 4.5, 3, 0), atol=1e-9)


@given(st.integers(0, 10_000))
def test_entry_is_found_where_sampling_the_segment_finds_it(seed):
    start, end = np.random.default_rng(seed).normal(0, 1.5, (2, 3))
    shares = np.linspace(0, 1, 20_001)
    inside = shares[np.linalg.norm(start + shares[:, None] * (end - start), axis=1) <= 1.5]
    got = nbody.entry_share(Vector(*start), Vector(*end), 1.5)
    assert got == pytest.approx(inside[0] if len(inside) else math.inf, abs=1e-4)
