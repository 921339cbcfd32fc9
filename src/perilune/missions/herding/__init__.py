"""Herd ground robots over a line with one drone, as in Mission 7a of the IARC."""

from perilune.sim.blueprint import Folder

FOLDER = Folder(__name__, pilots=("idle", "random", "heuristic", "planner"))
