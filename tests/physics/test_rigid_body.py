import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from scipy.special import ellipj

from perilune.physics import rigid_body
from perilune.physics.rigid_body import Quaternion, Rotor, attitude_of, to_body, to_world
from perilune.physics.vectors import X_AXIS, ZERO, Vector


def rotor(spin=(0, 0, 0)):
    return Rotor.pack(attitude=(1, 0, 0, 0), spin_rad_s=spin).view(np.recarray)[0]


@given(st.integers(0, 1000))
def test_rotations_match_scipys(seed):
    rotation, vector = Rotation.random(rng=seed), np.random.default_rng(seed).normal(size=3)
    *axis, w = rotation.as_quat()
    attitude = Quaternion(w, Vector(*axis))
    np.testing.assert_allclose(
        to_world(attitude, Vector(*vector)), rotation.apply(vector), atol=1e-12
    )
    np.testing.assert_allclose(
        to_body(attitude, Vector(*vector)), rotation.inv().apply(vector), atol=1e-12
    )


@pytest.mark.parametrize("direction", [(1, 0, 0), (-1, 0, 0), (0, 0.6, -0.8), (-0.6, 0.8, 0)])
def test_facing_points_the_nose_that_way(direction):
    body = rotor()
    rigid_body.set_attitude(body, rigid_body.facing(Vector(*direction)))
    np.testing.assert_allclose(to_world(attitude_of(body), X_AXIS), direction, atol=1e-12)


def test_a_free_tumble_follows_jacobis_solution_and_keeps_its_momentum():
    inertia, body = np.array([1.0, 2.0, 3.0]), rotor((1.0, 0.0, 1.0))
    for _ in range(1000):
        rigid_body.turn(body, Vector(*inertia), ZERO, 0.01)
    sn, cn, dn, _ = ellipj(10.0, 1 / 3)
    np.testing.assert_allclose(body.spin_rad_s, (cn, sn, dn), atol=1e-8)
    momentum = to_world(attitude_of(body), Vector(*inertia * body.spin_rad_s))
    np.testing.assert_allclose(momentum, (1, 0, 3), atol=1e-8)


def test_a_steady_torque_turns_it_by_half_alpha_t_squared():
    body = rotor()
    for _ in range(100):
        rigid_body.turn(body, Vector(1.0, 1.0, 4.0), Vector(0.0, 0.0, 8.0), 0.01)
    np.testing.assert_allclose(
        to_world(attitude_of(body), X_AXIS), (np.cos(1), np.sin(1), 0), atol=1e-8
    )
