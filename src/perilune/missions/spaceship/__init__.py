"""Cross a field of bodies that attract the ship and each other. Units are the field's own."""

TIME_LIMIT_STEPS = None  # the deadline is a rule of the task
PILOTS = ("coast", "homing")
