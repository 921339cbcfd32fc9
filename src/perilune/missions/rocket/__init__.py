"""Fly a rocket to orbit, to a landing or to an apogee: a rigid body with stages, on a round planet.

This folder holds the model. Each goal has a folder of its own, with its task, senses and pilot.
"""

TIME_LIMIT_STEPS = None  # the deadline is a rule of the task
PILOTS = ("zem-zev", "predictor", "coast")  # the settings say which suit their goal
PILOT_SETTINGS = {"flight.observation": "full"}  # the law needs more than the seven basic numbers
NOMINAL_SETTINGS = {"dispersions.enabled": False}
