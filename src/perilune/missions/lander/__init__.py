"""Land between the flags: the task of Gymnasium's `LunarLander-v3`, on our own simulator."""

from perilune.sim.blueprint import Folder

FOLDER = Folder(__name__, pilots=("scripted",), time_limit_steps=1000)
