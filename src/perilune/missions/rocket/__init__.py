"""Fly a rocket to orbit: a rigid body with stages, on a round planet."""

TIME_LIMIT_STEPS = None  # the deadline is a rule of the task
PILOTS = ("zem-zev",)
PILOT_SETTINGS = {"flight.observation": "full"}  # the law needs more than the seven basic numbers
NOMINAL_SETTINGS = {"dispersions.enabled": False}
