"""Vectors, gravity, air and a rigid body, and the motor and drag files that feed them."""
