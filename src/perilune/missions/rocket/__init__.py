"""Fly a rocket to orbit, to a landing or to an apogee: a rigid body with stages, on a round planet.

This folder holds the model. Each goal has a folder of its own, with its task, senses and pilot.
"""
