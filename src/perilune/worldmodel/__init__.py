"""A model of a scene's physics, learned from frames."""
