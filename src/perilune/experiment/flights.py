"""Whole flights of our own missions, step by step: for replays and trajectory files."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from perilune.core import files
from perilune.core.driver import Driver
from perilune.core.kernels import REST
from perilune.core.mission import Mission
from perilune.core.records import Array
from perilune.experiment.evaluation import Act, fly_batch

SLOTS = 64  # flights held in memory at once


class Flight(NamedTuple):
    states: Any  # one more than the actions: the last is the final state
    actions: Array
    outcome: str


def record(mission: Mission, act: Act, episodes: int, seed: int) -> Iterator[Flight]:
    driver = Driver(mission, min(episodes, SLOTS), REST)
    for first in range(0, episodes, SLOTS):
        yield from _record_batch(driver, act, min(SLOTS, episodes - first), seed + first)


def _record_batch(driver: Driver, act: Act, episodes: int, seed: int) -> Iterator[Flight]:
    taken: list[tuple[Array, Array, Array]] = []
    raw = driver.states().view(np.ndarray).view(f"V{driver.mission.state.dtype.itemsize}")

    def watch(flying: Array, actions: Array) -> None:
        taken.append((flying, raw[flying], actions[flying]))

    fly_batch(driver, act, episodes, seed, watch)
    slots, states, actions = (np.concatenate(part) for part in zip(*taken, strict=True))
    for slot in range(episodes):
        whole = np.concatenate([states[slots == slot], raw[slot : slot + 1]])
        whole = whole.view(driver.mission.state.dtype).view(np.recarray)
        yield Flight(whole, actions[slots == slot], driver.outcome_name(slot))


def write_trajectories(path: Path, mission: Mission, act: Act, episodes: int, seed: int) -> None:
    """A row a step: the state, and the action taken in it. The final state's row has no action."""
    discrete = isinstance(mission.action_space, spaces.Discrete)
    action_names = ["action"] if discrete else [f"action_{name}" for name in mission.action_names]
    with files.replacing(path) as partial, partial.open("w", newline="") as file:
        table = csv.writer(file)
        for episode, flight in enumerate(record(mission, act, episodes, seed)):
            columns = mission.columns(flight.states, mission.values)
            if episode == 0:
                table.writerow(["episode", *columns, *action_names])
            states = zip(
                *(np.round(column, 9).tolist() for column in columns.values()), strict=True
            )
            actions = flight.actions.reshape(len(flight.actions), -1).tolist()
            actions.append([""] * len(action_names))
            table.writerows(
                (episode, *state, *action) for state, action in zip(states, actions, strict=True)
            )
