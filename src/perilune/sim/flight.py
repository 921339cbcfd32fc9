"""The record of one episode."""

from typing import NamedTuple

from perilune.sim.records import Array


class Flight(NamedTuple):
    seed: int
    snapshots: Array  # before each action, and the final one; its scenario knows how to read them
    actions: Array
    outcome: str
