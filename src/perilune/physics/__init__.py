"""Vectors, gravity, air and a rigid body."""
