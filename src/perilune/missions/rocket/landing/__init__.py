"""The goal `landing`: tilt and throttle from a start in flight to rest on a pad."""
