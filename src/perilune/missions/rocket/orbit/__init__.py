"""The goal `orbit`: steer and throttle from the pad to a cut-off."""
