"""Herd ground robots over a line with one drone, as in Mission 7a of the IARC."""

TIME_LIMIT_STEPS = None  # the deadline is a rule of the task
PILOTS = ("idle", "random", "heuristic", "planner")
PILOT_SETTINGS = {"autopilot.actions": "robots"}
