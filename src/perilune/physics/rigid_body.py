"""The attitude of a rigid body, as a unit quaternion, and its spin about its principal axes."""

from typing import Annotated, Any, NamedTuple

import numpy as np

from perilune.physics.vectors import Stored, Vector, cross, dot, read
from perilune.sim.compiling import compiled
from perilune.sim.records import Record


class Quaternion(NamedTuple):
    w: float
    v: Vector


class Rotor(Record):
    attitude: Annotated[Any, float, 4]  # w, x, y, z; turns body axes into world axes
    spin_rad_s: Stored  # in body axes


@compiled
def attitude_of(rotor: Rotor) -> Quaternion:
    stored = rotor.attitude
    return Quaternion(stored[0], Vector(stored[1], stored[2], stored[3]))


@compiled
def set_attitude(rotor: Rotor, attitude: Quaternion) -> None:
    """Stores it at unit length."""
    w, v = normalised(attitude)
    rotor.attitude = w, v.x, v.y, v.z


@compiled
def normalised(turn: Quaternion) -> Quaternion:
    scale = 1 / np.sqrt(turn.w**2 + dot(turn.v, turn.v))
    return Quaternion(turn.w * scale, turn.v * scale)


@compiled
def composed(outer: Quaternion, inner: Quaternion) -> Quaternion:
    """The turn that does `inner`, then `outer`."""
    vector = inner.v * outer.w + outer.v * inner.w + cross(outer.v, inner.v)
    return Quaternion(outer.w * inner.w - dot(outer.v, inner.v), vector)


@compiled
def facing(direction: Vector) -> Quaternion:
    """The shortest turn, not yet of unit length, that takes the x axis to a unit vector."""
    backward = 1.0 * (direction.x < -1 + 1e-12)  # then any half turn will do
    return Quaternion(1 + direction.x, Vector(0.0, -direction.z, direction.y + backward))


@compiled
def to_world(attitude: Quaternion, vector: Vector) -> Vector:
    swept = cross(attitude.v, vector) * 2.0
    return vector + swept * attitude.w + cross(attitude.v, swept)


@compiled
def to_body(attitude: Quaternion, vector: Vector) -> Vector:
    return to_world(Quaternion(-attitude.w, attitude.v), vector)


@compiled
def attitude_rate(attitude: Quaternion, spin_rad_s: Vector) -> Quaternion:
    vector_rate = spin_rad_s * attitude.w + cross(attitude.v, spin_rad_s)
    return Quaternion(-0.5 * dot(attitude.v, spin_rad_s), vector_rate * 0.5)


@compiled
def spin_rate(inertia: Vector, spin_rad_s: Vector, torque: Vector) -> Vector:
    """Euler's equations, for the principal moments of inertia."""
    momentum = Vector(inertia.x * spin_rad_s.x, inertia.y * spin_rad_s.y, inertia.z * spin_rad_s.z)
    net = torque - cross(spin_rad_s, momentum)
    return Vector(net.x / inertia.x, net.y / inertia.y, net.z / inertia.z)


@compiled
def moved(attitude: Quaternion, rate: Quaternion, time_s: float) -> Quaternion:
    return Quaternion(attitude.w + rate.w * time_s, attitude.v + rate.v * time_s)


# Classical Runge-Kutta: how far into the step the next slope is taken, and this one's weight.
RUNGE_KUTTA = ((0.5, 1 / 6), (0.5, 1 / 3), (1.0, 1 / 3), (0.0, 1 / 6))


@compiled
def turn(rotor: Rotor, inertia: Vector, torque: Vector, step_s: float) -> None:
    """One step under a constant torque in body axes."""
    attitude = trial_attitude = new_attitude = attitude_of(rotor)
    spin = trial_spin = new_spin = read(rotor.spin_rad_s)
    for reach, weight in RUNGE_KUTTA:
        turning = attitude_rate(trial_attitude, trial_spin)
        speeding = spin_rate(inertia, trial_spin, torque)
        new_attitude = moved(new_attitude, turning, weight * step_s)
        new_spin = new_spin + speeding * (weight * step_s)
        trial_attitude = moved(attitude, turning, reach * step_s)
        trial_spin = spin + speeding * (reach * step_s)
    set_attitude(rotor, new_attitude)
    rotor.spin_rad_s = new_spin
