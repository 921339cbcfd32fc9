"""The missions, a folder each, and the bridges to and from Gymnasium.

A mission's `__init__.py` stays light, since importing perilune reads it. Its `config.py` has
`MissionSettings`, and its `mission.py` has `build(settings)`, which returns a `Mission`.
"""
