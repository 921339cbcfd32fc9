"""Cross a field of bodies that attract the ship and each other. Units are the field's own."""

from perilune.sim.blueprint import Folder

FOLDER = Folder(__name__, pilots=("coast", "homing"))
