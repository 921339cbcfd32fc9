"""Fly a rocket to orbit, to a landing or to an apogee: a rigid body with stages, on a round planet.

`model` holds the physics. Each goal has a folder, with its settings, records, rules and pilot.
"""
